#include "tests/integration/simulator/assembly.h"

#include <algorithm>
#include <numeric>

#include "bench/kernels/harness/harness.h"
#include "support/error.h"
#include "tools/common/process.h"

namespace lathe::tools::gpu {
namespace {

namespace hsa = runtime::hsa;

constexpr std::string_view kStart = R"(
.text
.globl run
.protected run
.p2align 8
.type run,@function
run:
  s_load_dwordx2 s[4:5], s[0:1], 0
  s_waitcnt lgkmcnt(0)
)";

constexpr std::string_view kMetadata = R"(
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: run, .symbol: run.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
     .sgpr_count: 16, .vgpr_count: 8, .max_flat_workgroup_size: 256,
     .args: [{.offset: 0, .size: 8, .value_kind: global_buffer}]}
.end_amdgpu_metadata
)";

}  // namespace

std::string Assembly::codeObject() const {
  std::map<std::string, unsigned> all = directives;
  all.insert({{"next_free_vgpr", 8}, {"next_free_sgpr", 16}, {"user_sgpr_kernarg_segment_ptr", 1}});
  all.emplace(gpu == "gfx1100" ? std::pair("wavefront_size32", 1) : std::pair("accum_offset", 8));
  std::string text = concat(kStart, body, ";s_endpgm;.rodata;.p2align 6;.amdhsa_kernel run;");
  for (const auto& [name, value] : all) text += concat(".amdhsa_", name, ' ', value, ';');
  text += concat(".end_amdhsa_kernel;.amdgpu_metadata;amdhsa.target: amdgcn-amd-amdhsa--", gpu,
                 kMetadata);
  std::ranges::replace(text, ';', '\n');
  const ProcessResult result = runProcess(
      {LATHE_LLVM_TOOLS "/llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=" + gpu, "-filetype=obj"},
      text);
  if (result.status != 0) fail(result.errors);
  return bench::kernels::link(result.output);
}

std::vector<uint32_t> Assembly::run() const {
  std::vector<uint32_t> words(256);
  std::iota(words.begin(), words.end(), 0);
  const std::string bytes = codeObject();
  constexpr uint64_t kMostInstructions = 1'000'000;
  simulate(hsa::readCodeObject(bytes), "run",
           {.grid = {grid, 1, 1}, .group = {group, 1, 1}, .arguments = {inOut(words)}},
           kMostInstructions);
  return words;
}

std::string Assembly::fault() const {
  const auto result = guarded([&] { return run(); });
  return result ? "" : result.error().message();
}

std::string codeObjectOf(std::string_view ir, std::string_view gpu) {
  return bench::kernels::compileWithLlvm(concat("target triple = \"amdgcn-amd-amdhsa\"\n", ir), gpu,
                                         "-O2");
}

hsa::Buffer inOut(std::vector<uint32_t>& words) {
  char* bytes = reinterpret_cast<char*>(words.data());
  return {{bytes, 4 * words.size()}, bytes};
}

}  // namespace lathe::tools::gpu
