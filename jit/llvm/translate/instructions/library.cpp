// Calls that the translator itself makes to the C library and its kin.

#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

#include "jit/llvm/translate/instructions/instructions.h"
#include "mir/math_library.h"

namespace lathe::jit::translate {

Value callLibrary(Context& context, std::string_view name, Type result,
                  std::initializer_list<Value> arguments) {
  mir::Function& function = context.function();
  if (function.machine().isGpu()) fail("this needs '", name, "', and a GPU has no such library");
  mir::Signature signature;
  for (const Value argument : arguments)
    signature.parameters.push_back({function.typeOf(argument)});
  if (result) signature.results.push_back({result});

  mir::Module& module = context.module();
  const Value callee = function.addressOf(module.librarySymbol(name));
  Value returned;
  context.builder.call(module.addSignature(signature), callee, arguments,
                       {&returned, signature.results.size()});
  return returned;
}

Value callMath(Context& context, std::string_view stem, std::initializer_list<Value> arguments) {
  mir::Function& function = context.function();
  const Type real = function.typeOf(*arguments.begin());
  mir::Signature signature = {.results = {{real, true}}};
  for (const Value argument : arguments) {
    const Type type = function.typeOf(argument);
    signature.parameters.push_back({type, type == real});
  }
  mir::Module& module = context.module();
  const SymbolId callee = module.librarySymbol(mir::mathFunctionName(module, stem, real));
  Value returned;
  context.builder.call(module.addSignature(signature), function.addressOf(callee), arguments,
                       {&returned, 1});
  context.builder.latest().addFlags(mir::kNoBuiltin | mir::kNoUnwind);
  return returned;
}

mir::CLibrary libraryOf(const llvm::Module& source) {
  using enum mir::CLibrary;
  // As a triple is often written without its vendor, its parts are not where LLVM looks for them.
  const std::string triple = llvm::Triple(source.getTargetTriple()).str();
  const auto names = [&](std::string_view part) { return triple.find(part) != std::string::npos; };
  if (names("android")) return Android;
  if (names("bsd") || names("dragonfly")) return Bsd;
  return names("musl") || names("ohos") || names("fuchsia") ? Other : Gnu;
}

}  // namespace lathe::jit::translate
