#include "mir/math_library.h"

#include "support/error.h"

namespace lathe::mir {
namespace {

unsigned longDoubleBits(const Module& module) {
  switch (module.machine().arch) {
    case Arch::X86_64: return module.library == CLibrary::Android ? 128 : 80;
    case Arch::AArch64: return 128;
    default: return 64;
  }
}

}  // namespace

std::string mathFunctionName(const Module& module, std::string_view stem, Type type) {
  const bool isApple = module.machine().arch == Arch::AppleArm64;
  if (type == s32 || type == s64) {
    return concat(isApple && stem == "exp10" ? "__" : "", stem, type == s32 ? "f" : "");
  }
  if (type.bits() == longDoubleBits(module)) return concat(stem, 'l');
  // The name for `long double` would link too, and then misread its argument.
  if (type == s128 && module.library == CLibrary::Gnu) return concat(stem, "f128");
  fail("this system's C library has no '", stem, "' for a float of ", type.bits(), " bits");
}

}  // namespace lathe::mir
