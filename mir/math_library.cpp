#include "mir/math_library.h"

#include "support/error.h"

namespace lathe::mir {

std::string mathFunctionName(const Module& module, std::string_view stem, Type type) {
  const Machine& machine = module.machine();
  if (type == s32 || type == s64)
    return concat(stem == "exp10" ? machine.exp10Name : stem, type == s32 ? "f" : "");
  const unsigned longDoubleBits =
      module.library == CLibrary::Android ? 128 : machine.longDoubleBits;
  if (type.bits() == longDoubleBits) return concat(stem, 'l');
  // The name for `long double` would link too, and then misread its argument.
  if (type == s128 && module.library == CLibrary::Gnu) return concat(stem, "f128");
  fail("this system's C library has no '", stem, "' for a float of ", type.bits(), " bits");
}

}  // namespace lathe::mir
