// What must hold of any program that a parser accepts.
#pragma once

#include <functional>

#include "mir/text/text.h"

namespace lathe::fuzz {

/// Its text must read back, and it must compile or be refused. It is a fault if only the checks
/// after each stage refuse it, since users go without those. `read` may fail.
void checkProgram(const std::function<mir::Program()>& read);

}  // namespace lathe::fuzz
