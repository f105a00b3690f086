// The name and version that objects and tools announce. The build reads the version from here.
#pragma once

#include <string_view>

namespace lathe {

inline constexpr std::string_view kProducer = "Lathe 0.2.0";

}  // namespace lathe
