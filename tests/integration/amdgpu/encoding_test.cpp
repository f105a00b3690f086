// The encoder gives the bytes that LLVM's assembler gives, for every row of instructions.def.

#include <sstream>

#include <gtest/gtest.h>

#include "isel/amdgpu/emit/encoder.h"
#include "support/error.h"
#include "tests/integration/amdgpu/samples.h"
#include "tests/integration/amdgpu/spelling.h"
#include "tools/common/process.h"

namespace lathe::amdgpu {
namespace {

/// As llvm-mc shows them.
std::string bytesOf(const Op& op, const Gpu& gpu) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  Listing listing;
  listing.add({.ops = {op}});
  Encoder encoder;
  encoder.run(gpu, listing);
  std::string text;
  for (const std::byte byte : std::as_bytes(encoder.words())) {
    const auto bits = static_cast<unsigned>(byte);
    text += concat(text.empty() ? "[0x" : ",0x", kDigits[bits / 16], kDigits[bits % 16]);
  }
  return text + ']';
}

/// Halves are named by their whole registers.
std::string runAssembler(std::string_view text, Arch gpu, const char* option) {
  const tools::ProcessResult result =
      tools::runProcess({concat(LATHE_LLVM_TOOLS, "/llvm-mc"), "-triple=amdgcn-amd-amdhsa",
                         concat("-mcpu=", nameOf(gpu)), "-mattr=-real-true16", option},
                        text);
  EXPECT_EQ(result.errors, "");
  return result.output;
}

/// The bytes of each instruction.
std::vector<std::string> assemble(std::string_view text, Arch gpu) {
  constexpr std::string_view kMark = "; encoding: ";
  std::vector<std::string> encodings;
  std::istringstream lines(runAssembler(text, gpu, "-show-encoding"));
  for (std::string line; std::getline(lines, line);) {
    if (const size_t at = line.find(kMark); at != std::string::npos)
      encodings.push_back(line.substr(at + kMark.size()));
  }
  return encodings;
}

class Encodings : public testing::TestWithParam<Arch> {};

TEST_P(Encodings, AreThoseOfLlvmsAssembler) {
  const Gpu& gpu = *gpuOf(GetParam());
  std::vector<Op> ops;
  std::string text;
  for (const mir::Opcode opcode : realOpcodes()) {
    for (const Op& op : samplesOf(opcode, gpu)) text += spell(ops.emplace_back(op), gpu) + '\n';
  }
  const std::vector<std::string> expected = assemble(text, gpu.arch);
  ASSERT_EQ(expected.size(), ops.size());
  for (size_t at = 0; at < ops.size(); ++at)
    EXPECT_EQ(bytesOf(ops[at], gpu), expected[at]) << spell(ops[at], gpu);
}

/// Checks a branch forward over `count` nops, and then a jump back to it.
void expectBranches(Arch gpu, unsigned count, std::string_view forward, std::string_view back) {
  Listing listing;
  listing.add({.ops = {{.opcode = s_cbranch_execz, .target = LabelId(2)}}});
  listing.add({.ops = Vector<Op>(count)});
  listing.add({.ops = {{.opcode = s_branch, .target = LabelId(0)}}});
  Encoder encoder;
  encoder.run(*gpuOf(gpu), listing);
  const std::string_view code(reinterpret_cast<const char*>(encoder.words().data()),
                              encoder.words().size_bytes());
  const std::string text =
      concat("start: ", forward, "\nnops: .fill ", count, ", 4, 0xbf800000\nend: ", back, '\n');
  EXPECT_NE(runAssembler(text, gpu, "-filetype=obj").find(code), std::string::npos);
}

constexpr unsigned kMostNopsInReach = 32766;

TEST_P(Encodings, OfBranchesAreShortAsFarAsTheyReach) {
  expectBranches(GetParam(), kMostNopsInReach, "s_cbranch_execz end", "s_branch start");
}

TEST_P(Encodings, OfBranchesGoThroughARegisterBeyondThat) {
  const char* const wait = GetParam() == Arch::Gfx1201 ? "s_wait_alu 0xff9e\n" : "";
  const auto jump = [&](std::string_view label, std::string_view upperHalf) {
    return concat("s_getpc_b64 vcc\nto_", label, ": ", wait, "s_add_u32 vcc_lo, vcc_lo, ", label,
                  " - to_", label, '\n', wait, "s_addc_u32 vcc_hi, vcc_hi, lit(", upperHalf, ")\n",
                  wait, "s_setpc_b64 vcc");
  };
  expectBranches(GetParam(), kMostNopsInReach + 1, "s_cbranch_execnz nops\n" + jump("end", "0"),
                 jump("start", "-1"));
}

INSTANTIATE_TEST_SUITE_P(Gpus, Encodings, testing::ValuesIn(kGpus),
                         [](const auto& info) { return std::string(nameOf(info.param)); });

TEST(Rows, AreEachSampledOnSomeGpu) {
  for (const mir::Opcode opcode : realOpcodes()) {
    size_t count = 0;
    for (const Arch gpu : kGpus) count += samplesOf(opcode, *gpuOf(gpu)).size();
    EXPECT_GT(count, 0) << machine(kGpus[0]).info(opcode).name;
  }
}

}  // namespace
}  // namespace lathe::amdgpu
