// Modules of LLVM IR, in shapes that tempt a back end to take more than linear time.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lathe::bench::growth {

struct Shape {
  std::string_view name;
  /// What a size counts.
  std::string_view unit;
  unsigned fullSize = 0;
  std::string (*text)(unsigned size) = nullptr;
};

std::span<const Shape> allShapes();

}  // namespace lathe::bench::growth
