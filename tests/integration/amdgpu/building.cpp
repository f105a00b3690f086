#include "tests/integration/amdgpu/building.h"

#include "bench/kernels/harness/harness.h"
#include "jit/llvm/module_compiler.h"
#include "support/error.h"
#include "tools/common/input.h"
#include "tools/common/process.h"

namespace lathe::amdgpu {

std::string buildWithLathe(std::string_view ir, Arch gpu, GpuAbi abi) {
  const tools::Input input({std::string(ir), tools::InputFormat::IrText}, gpu, abi);
  return jit::toElf(
      jit::ModuleCompiler(gpu).compile(*input.ir(), {.pipeline = {.verify = true}}).object,
      nullptr);
}

std::string buildWithLlc(std::string_view ir, Arch gpu, GpuAbi abi) {
  tools::ProcessResult result =
      tools::runProcess({concat(LATHE_LLVM_TOOLS, "/llc"), concat("-mtriple=", tripleOf(abi)),
                         concat("-mcpu=", nameOf(gpu)), "-filetype=obj"},
                        ir);
  if (result.status != 0) fail("llc: ", result.errors.substr(0, 600));
  return abi == GpuAbi::Hsa ? bench::kernels::link(result.output) : std::move(result.output);
}

std::string filledIn(std::string text, std::string_view mark, std::string_view by) {
  for (size_t at = 0; (at = text.find(mark, at)) != std::string::npos; at += by.size())
    text.replace(at, mark.size(), by);
  return text;
}

}  // namespace lathe::amdgpu
