#include "jit/llvm/import/importer.h"

#include <map>

#include <llvm/IR/Module.h>

#include "jit/llvm/import/body.h"
#include "jit/llvm/translate/attributes.h"
#include "jit/llvm/translate/data.h"
#include "jit/llvm/translate/module_settings.h"

namespace lathe::jit::llvm_mir {
namespace {

class ProgramImporter {
 public:
  ProgramImporter(const llvm::Module& source, mir::Module& module)
      : module_(module), names_(source) {
    context_.beginModule(source, module);
    attributes_.begin(source, module.machine().arch);
    translate::translateData(source, context_.layouts, context_.symbols, module);
    translate::translateSettings(source, /*forJit=*/false, context_.symbols, module);
  }

  std::unique_ptr<mir::Function> import(const llvm::Function& source,
                                        const FunctionDocument& document) {
    if (document.hasFailed) fail("LLVM could not translate it, and marked it 'failedISel'");
    if (document.isLowered) fail("it is no longer generic; use '-stop-after=irtranslator'");
    mir::FunctionAttributes attributes = attributes_.settingsOf(source).attributes;
    // LLVM has put its canary into the body already.
    attributes.stackProtector = mir::StackProtector::None;
    attributes.callsReturnsTwice =
        document.callsReturnsTwice || source.callsFunctionThatReturnsTwice();
    auto function = std::make_unique<mir::Function>();
    Scope scope(context_, names_, source, document);
    importBody(scope, attributes, module_, *function);
    return function;
  }

 private:
  mir::Module& module_;
  Names names_;
  translate::Context context_;
  translate::AttributeReader attributes_;
};

}  // namespace

mir::Program importProgram(const llvm::Module& source, std::span<const FunctionDocument> functions,
                           const mir::Machine& machine) {
  if (machine.arch != Arch::X86_64 && machine.arch != Arch::AArch64) {
    fail("LLVM's MIR is supported only for x86-64 and AArch64 Linux");
  }
  if (!Text(source.getModuleInlineAsm()).trim().empty()) {
    fail("module-level asm in LLVM's MIR is not supported");
  }
  // Functions without a name share the empty one, and their bodies come in their order.
  std::multimap<std::string_view, const llvm::Function*> awaited;
  for (const llvm::Function& function : source) {
    if (translate::isEmitted(function)) awaited.emplace(function.getName(), &function);
  }
  mir::Program program{std::make_unique<mir::Module>(machine)};
  ProgramImporter importer(source, *program.module);
  for (const FunctionDocument& document : functions) {
    try {
      const auto found = awaited.lower_bound(document.name);
      if (found == awaited.end() || found->first != document.name) {
        fail("the IR module does not define it, or it has two bodies");
      }
      program.functions.push_back(importer.import(*awaited.extract(found).mapped(), document));
    } catch (const Error& error) {
      throw Error(concat("in function '", document.name, "': ", error.message()),
                  error.position().value_or(document.position));
    }
  }
  if (!awaited.empty()) fail("the function '", awaited.begin()->first, "' has no MIR body");
  return program;
}

}  // namespace lathe::jit::llvm_mir
