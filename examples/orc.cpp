// The code of docs/orc.md.

#include <cstdio>

#include <lathe/orc.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

namespace {

llvm::orc::ThreadSafeModule parse(const char* ir) {
  auto context = std::make_unique<llvm::LLVMContext>();
  llvm::SMDiagnostic fault;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(ir, fault, *context);
  return {std::move(module), std::move(context)};
}

void withFallback(const llvm::ExitOnError& orExit) {
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  lathe::Options options;
  options.fallback = [](std::string_view module, std::string_view reason) {
    llvm::errs() << "LLVM compiles " << module << ": " << reason << '\n';
  };
  llvm::orc::LLJITBuilder builder;
  lathe::configure(builder, options);

  const auto jit = orExit(builder.create());
  orExit(jit->addIRModule(parse("define ghccc void @special() { ret void }")));
  orExit(jit->lookup("special"));
}

}  // namespace

int main() {
  const llvm::ExitOnError orExit;
  llvm::InitializeNativeTarget();

  llvm::orc::LLJITBuilder builder;
  lathe::configure(builder);
  const auto jit = orExit(builder.create());

  orExit(jit->addIRModule(parse("define i32 @answer() { ret i32 42 }")));
  std::printf("%d\n", orExit(jit->lookup("answer")).toPtr<int()>()());

  const auto machine = orExit(llvm::orc::JITTargetMachineBuilder::detectHost());
  lathe::LinkGraphLayer layer(jit->getObjLinkingLayer(), machine);
  orExit(layer.add(jit->getMainJITDylib(), parse("define i32 @small() { ret i32 7 }")));
  std::printf("%d\n", orExit(jit->lookup("small")).toPtr<int()>()());

  withFallback(orExit);
}
