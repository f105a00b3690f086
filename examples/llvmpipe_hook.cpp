// Preloaded into a program that draws with Mesa's llvmpipe, this makes Lathe compile its shaders.
// Build it with the headers of the LLVM that Mesa uses, and link it with liblathe-ir.so.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include <lathe/compile_ir.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/ExecutionEngine/ExecutionEngine.h>
#include <llvm/ExecutionEngine/ObjectCache.h>
#include <llvm/Support/MemoryBuffer.h>

namespace {

class Cache final : public llvm::ObjectCache {
 public:
  explicit Cache(const llvm::TargetMachine& machine)
      : cpu_(machine.getTargetCPU()), features_(machine.getTargetFeatureString()) {}

  void notifyObjectCompiled(const llvm::Module* /*module*/,
                            llvm::MemoryBufferRef /*object*/) override {}

  std::unique_ptr<llvm::MemoryBuffer> getObject(const llvm::Module* module) override {
    std::string bitcode;
    llvm::raw_string_ostream stream(bitcode);
    llvm::WriteBitcodeToFile(*module, stream);
    char* output = nullptr;
    size_t size = 0;
    std::unique_ptr<llvm::MemoryBuffer> object;
    if (latheCompileIr(bitcode.data(), bitcode.size(), nullptr, cpu_.c_str(), features_.c_str(), 2,
                       &output, &size) == 0) {
      object = llvm::MemoryBuffer::getMemBufferCopy({output, size});
    } else {
      std::fprintf(stderr, "Lathe refused a shader, so LLVM compiles it: %.*s\n",
                   static_cast<int>(size), output);
    }
    std::free(output);
    return object;
  }

 private:
  std::string cpu_;
  std::string features_;
};

}  // namespace

/// llvmpipe makes an MCJIT engine for each shader, which compiles when it is first asked this.
// NOLINTNEXTLINE(readability-identifier-naming): the names are LLVM's.
void* LLVMGetPointerToGlobal(LLVMExecutionEngineRef EE, LLVMValueRef Global) {
  static auto* const next = reinterpret_cast<decltype(&LLVMGetPointerToGlobal)>(
      dlsym(RTLD_NEXT, "LLVMGetPointerToGlobal"));
  llvm::ExecutionEngine& engine = *llvm::unwrap(EE);
  Cache cache(*engine.getTargetMachine());
  engine.setObjectCache(&cache);
  void* const address = next(EE, Global);
  engine.setObjectCache(nullptr);
  return address;
}
