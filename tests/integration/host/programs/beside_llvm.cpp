// A host that uses LLVM too. "debugger" has both tell gdb of code at once, and "memory" compiles a
// huge module for ORC.

#include <malloc.h>

#include <bit>
#include <cstdio>
#include <string>
#include <thread>

#include <lathe/jit.h>
#include <lathe/orc.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/MCJIT.h>
#include <llvm/ExecutionEngine/Orc/TargetProcess/JITLoaderGDB.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

extern "C" jit_descriptor llvmsDescriptor __asm__("__jit_debug_descriptor");

namespace {

std::unique_ptr<llvm::Module> parse(const std::string& text, llvm::LLVMContext& context) {
  llvm::SMDiagnostic fault;
  return llvm::parseAssemblyString(text, fault, context);
}

lathe::Code constant(const lathe::Jit& jit, const char* name) {
  lathe::Module module = jit.createModule();
  module.define<int()>(name).ret(41);
  return *module.compile();
}

/// MCJIT tells gdb of every object. Its list must hold that one and nothing else.
bool callFromLlvm(int (*callee)()) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::ExecutionEngine> engine(
      llvm::EngineBuilder(parse("define i32 @fromLlvm(ptr %callee) uwtable {"
                                "  %result = call i32 %callee()"
                                "  %sum = add i32 %result, 1"
                                "  ret i32 %sum }",
                                context))
          .create());
  const auto relay = std::bit_cast<int (*)(int (*)())>(engine->getFunctionAddress("fromLlvm"));
  const jit_code_entry* const first = llvmsDescriptor.first_entry;
  return relay(callee) == 42 && first && !first->next_entry && !first->prev_entry;
}

bool keepsOutOfLlvmsList() {
  const lathe::Jit jit;
  const lathe::Code lasting = constant(jit, "fromLathe");
  const auto callee = *lasting.function<int()>("fromLathe");
  if (!callFromLlvm(callee)) return false;
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) constant(jit, "other");
  });
  for (int round = 0; round < 100; ++round) {
    if (!callFromLlvm(callee)) return false;
  }
  return llvmsDescriptor.first_entry == nullptr;
}

bool compiles(lathe::IRCompiler& compiler, int instructions) {
  std::string text = "define i64 @f(i64 %v0) {\n";
  for (int at = 0; at < instructions; ++at) {
    const std::string last = "%v" + std::to_string(at);
    text.append("%v").append(std::to_string(at + 1)).append(at % 2 == 0 ? " = mul" : " = add");
    text.append(" i64 %v0, ").append(last).append("\n");
  }
  text += "ret i64 %v" + std::to_string(instructions) + " }";
  llvm::LLVMContext context;
  return llvm::expectedToOptional(compiler(*parse(text, context))).has_value();
}

bool givesMemoryBack() {
  const auto heapBytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  lathe::IRCompiler compiler(llvm::cantFail(llvm::orc::JITTargetMachineBuilder::detectHost()));
  if (!compiles(compiler, 10)) return false;
  const size_t before = heapBytes();
  return compiles(compiler, 100'000) && heapBytes() < before + (1 << 20);
}

}  // namespace

int main(int argc, char** argv) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  if (argc != 2) return 2;
  return (std::string_view(argv[1]) == "memory" ? givesMemoryBack() : keepsOutOfLlvmsList()) ? 0
                                                                                             : 1;
}
