// Makes one self-contained web page that shows functions after each stage, side by side.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/view/history.h"

namespace lathe::tools {

std::string htmlPage(std::string_view title, const mir::Machine& machine,
                     std::span<const History> histories);

}  // namespace lathe::tools
