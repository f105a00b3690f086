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
  void* const found = image->find(name);
  if (!found) fail("the code has no external symbol '", name, "'");
  return found;
}

namespace {

const Code::Function& functionNamed(const Code& code, const std::string& name) {
  const auto found = code.functions.find(name);
  if (found == code.functions.end()) fail("'", name, "' is not a function with a known signature");
  return found->second;
}

}  // namespace

void* Code::function(const std::string& name, const Prototype& wanted) const {
  void* const found = address(name);
  requireSignature(name, functionNamed(*this, name).signature, wanted);
  return found;
}

std::string_view Code::bytes(const std::string& name) const {
  const auto* const start = static_cast<const char*>(address(name));
  return {start, functionNamed(*this, name).size};
}

}  // namespace lathe::api
