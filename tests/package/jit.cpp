#include <lathe/orc.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

int compileAndCall(const char* ir, const char* function) {
  const llvm::ExitOnError orExit;
  llvm::InitializeNativeTarget();
  llvm::orc::LLJITBuilder builder;
  lathe::configure(builder);
  const std::unique_ptr<llvm::orc::LLJIT> jit = orExit(builder.create());

  auto context = std::make_unique<llvm::LLVMContext>();
  llvm::SMDiagnostic fault;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(ir, fault, *context);
  orExit(jit->addIRModule({std::move(module), std::move(context)}));
  return orExit(jit->lookup(function)).toPtr<int()>()();
}
