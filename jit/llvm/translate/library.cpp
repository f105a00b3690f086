// Calls that the translator itself makes to the C library and its kin.

#include "jit/llvm/translate/instructions.h"

namespace lathe::jit::translate {

Value callLibrary(Context& context, std::string_view name, Type result,
                  std::initializer_list<Value> arguments) {
  mir::Function& function = context.function();
  if (function.machine().isGpu()) fail("this needs '", name, "', and a GPU has no such library");
  mir::Signature signature;
  for (const Value argument : arguments)
    signature.parameters.push_back({function.typeOf(argument)});
  if (result) signature.results.push_back({result});

  mir::Module& module = function.module();
  const Value callee = function.addressOf(module.libraryFunction(name));
  Value returned;
  context.builder.call(module.addSignature(signature), callee, arguments,
                       {&returned, signature.results.size()});
  return returned;
}

}  // namespace lathe::jit::translate
