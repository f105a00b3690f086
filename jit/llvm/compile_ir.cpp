#include <cstdlib>
#include <cstring>

#include <lathe/compile_ir.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "jit/llvm/large_stack.h"
#include "jit/llvm/module_compiler.h"
#include "jit/llvm/reader.h"
#include "jit/llvm/versions.h"
#include "jit/pipeline/pool.h"
#include "runtime/loader/asmjit_hooks.h"

namespace lathe::jit {
namespace {

struct Request {
  std::string_view input;
  std::string_view triple;
  CpuSpec cpu;
  int level = 0;
};

/// They are never destroyed, since other threads may still be compiling when the host exits.
Pool<ModuleCompiler>& compilersFor(Arch arch) {
  static auto& pools =
      *new std::array<Pool<ModuleCompiler>, static_cast<size_t>(Arch::Gfx1201) + 1>;
  return pools[static_cast<size_t>(arch)];
}

std::string objectFor(const Request& request) {
  if (request.level < 0 || request.level > 2) fail("the level is 0, 1 or 2");
  std::optional<Arch> target;
  if (!request.triple.empty()) target = parseTarget(request.triple, request.cpu.cpu);
  llvm::LLVMContext context;
  const auto [module, arch] = readIr(std::string(request.input), context, target);
  if (target && isGpu(arch) && parseGpuAbi(request.triple))
    module->setTargetTriple(TripleArgument(std::string(request.triple)));
  subtargetOf(arch, request.cpu);
  const CompileOptions options = {.pipeline = {.level = static_cast<OptLevel>(request.level),
                                               .forJit = !isGpu(arch),
                                               .keepsLinkOnce = true},
                                  .machine = {request.cpu},
                                  .hasOverriddenBodies = true};
  return toElf(compileWithOneOf(compilersFor(arch), arch, *module, options).object, nullptr);
}

std::string_view orEmpty(const char* text) { return text != nullptr ? text : ""; }

}  // namespace
}  // namespace lathe::jit

int latheCompileIr(const void* input, size_t size, const char* triple, const char* cpu,
                   const char* features, int level, char** output, size_t* outputSize) {
  using namespace lathe;
  if (output == nullptr || outputSize == nullptr) return 1;
  runtime::keepAsmjitHooks();
  *output = nullptr;
  *outputSize = 0;
  const auto give = [&](const std::string& bytes) {
    *output = static_cast<char*>(std::malloc(bytes.size() + 1));
    if (*output == nullptr) throw std::bad_alloc();
    std::memcpy(*output, bytes.c_str(), bytes.size() + 1);
    *outputSize = bytes.size();
  };
  const Status status = guarded([&] {
    if (input == nullptr) fail("the input is null");
    const jit::Request request = {{static_cast<const char*>(input), size},
                                  jit::orEmpty(triple),
                                  {jit::orEmpty(cpu), jit::orEmpty(features)},
                                  level};
    jit::onLargeStack([&] { give(jit::objectFor(request)); });
  });
  if (status) return 0;
  std::ignore = guarded([&] {
    const Error& error = status.error();
    give(error.position()
             ? concat(error.position()->line, ':', error.position()->column, ": ", error.message())
             : error.message());
  });
  return 1;
}
