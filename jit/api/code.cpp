#include "jit/api/code.h"

#include "support/error.h"

namespace lathe::api {

void requireSignature(std::string_view name, const KnownSignature& actual,
                      const Prototype& wanted) {
  const Prototype* const built = std::get_if<Prototype>(&actual);
  if (built ? *built == wanted : wanted.fits(std::get<mir::Signature>(actual))) return;
  fail("function '", name, "' has the signature ",
       built ? concat(*built) : describe(std::get<mir::Signature>(actual)), ", not ", wanted);
}

void* Code::address(const std::string& name) const {
  void* const found = image.find(name);
  if (!found) fail("the code has no external symbol '", name, "'");
  return found;
}

void* Code::function(const std::string& name, const Prototype& wanted) const {
  void* const found = address(name);
  const auto signature = signatures.find(name);
  if (signature == signatures.end()) fail("'", name, "' is not a function with a known signature");
  requireSignature(name, signature->second, wanted);
  return found;
}

}  // namespace lathe::api
