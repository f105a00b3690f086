#include "isel/amdgpu/machine.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "isel/amdgpu/intrinsics.h"

namespace lathe::amdgpu {
namespace {

using namespace mir;

constexpr Encoding encoding(Format format, std::string_view letters,
                            std::array<uint16_t, kGpuIsaCount> numbers) {
  const size_t sign = letters.find('=');
  return {format, letters.substr(0, sign), letters.substr(sign + 1), numbers};
}

#define _ Encoding::kAbsent  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
constexpr auto kEncodings = std::to_array<Encoding>({
#define INSTRUCTION(name, format, letters, gcn3, cdna2, cdna3, cdna4, rdna2, rdna3, rdna4, traits) \
  encoding(Format::format, letters, {gcn3, cdna2, cdna3, cdna4, rdna2, rdna3, rdna4}),
#include "isel/amdgpu/instructions.def"
#undef INSTRUCTION
});
#undef _

constexpr auto kInstructions = std::to_array<OpcodeInfo>({
#define INSTRUCTION(name, format, letters, gcn3, cdna2, cdna3, cdna4, rdna2, rdna3, rdna4, traits) \
  {#name, Shape::Selected, traits},
#include "isel/amdgpu/instructions.def"
#undef INSTRUCTION
});

using Numeral = std::array<char, 5>;

constexpr auto kNumberedNames = [] {
  std::array<Numeral, kMaxRegisters> names{};
  for (unsigned at = 0; at < names.size(); ++at) {
    const unsigned number = indexOf(static_cast<Reg>(at));
    char* next = names[at].data();
    *next++ = isVector(static_cast<Reg>(at)) ? 'v' : 's';
    for (unsigned power = 100; power > 0; power /= 10) {
      if (number >= power || power == 1) *next++ = static_cast<char>('0' + number / power % 10);
    }
  }
  return names;
}();

constexpr auto kRegisterNames = [] {
  std::array<std::string_view, kMaxRegisters> names;
  for (size_t at = 0; at < names.size(); ++at) names[at] = kNumberedNames[at].data();
  names[numberOf(vcc)] = "vcc";
  names[numberOf(vcc + 1)] = "vcc_hi";
  names[numberOf(sharedBase)] = "src_shared_base";
  names[numberOf(privateBase)] = "src_private_base";
  names[numberOf(groupIdX)] = "ttmp9";
  names[numberOf(groupIdsYZ)] = "ttmp7";
  names[numberOf(m0)] = "m0";
  names[numberOf(exec)] = "exec";
  return names;
}();

/// Numbered as they are encoded: a bit each for less, equal, greater and unordered.
constexpr auto kConditionNames =
    std::to_array<std::string_view>({"f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge",
                                     "nlg", "ngt", "nle", "neq", "nlt", "tru"});

/// As in LLVM's convention: mostly runs of eight, so that any budget of registers has both kinds.
constexpr RegSet kCalleeSaved = [] {
  RegSet saved = RegSet::range(sgpr(35), sgpr(39));
  for (unsigned at = 48; at < kScalarCount; ++at) {
    if (at % 16 < 8) saved.insert(sgpr(at));
  }
  for (unsigned at = 40; at < kVectorCount; ++at) {
    if (at % 16 >= 8) saved.insert(vgpr(at));
  }
  return saved;
}();

constexpr RegSet kScalars = RegSet::range(sgpr(0), sgpr(kScalarCount - 1)) -
                            RegSet{farOffset, stackPointer, framePointer, basePointer};
constexpr RegSet kVectors = RegSet::range(vgpr(0), vgpr(kVectorCount - 1));
constexpr std::array kClobberSets = {ClobberSet{"amdgpu", (kScalars | kVectors) - kCalleeSaved}};

Machine describe(const Gpu& gpu) {
  const RegSet descriptor = RegSet::range(scratchDescriptor, scratchDescriptor + 3);
  const RegSet scalars = gpu.hasScratchBuffer() ? kScalars - descriptor : kScalars;
  return {.arch = gpu.arch,
          .registerNames = kRegisterNames,
          .banks = {BankInfo{}, BankInfo{scalars, 32, 4}, BankInfo{kVectors, 32, 2}},
          .calleeSaved = kCalleeSaved,
          .framePointer = framePointer,
          .clobberSets = kClobberSets,
          .keywords = kConditionNames,
          .instructions = kInstructions,
          .jump = Jump,
          .laneCount = gpu.waveSize,
          .stackPointer = p5,
          .largestSlotAlign = Align(1024),
          .intrinsics = intrinsicNames()};
}

}  // namespace

const Encoding* const kEncodingOfRow = kEncodings.data();

unsigned inlineCodeOf(char letter, int32_t bits) {
  constexpr unsigned kZero = 128;
  constexpr unsigned kHalf = 240;
  if (bits == 0) return kZero;
  if (letter == 'h' || letter == 'p' || letter == 'g') return 0;
  if (letter != 'd' && bits >= -16 && bits <= 64) return kZero + (bits > 0 ? bits : 64 - bits);
  if (letter != 'd' && letter != 'f' && letter != 'w') return 0;

  constexpr std::array kFloats = {0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0};
  const auto* found = std::ranges::find(kFloats, bits, [&](double number) {
    return letter == 'd' ? static_cast<int32_t>(std::bit_cast<int64_t>(number) >> 32)
                         : std::bit_cast<int32_t>(static_cast<float>(number));
  });
  return found == kFloats.end() ? 0 : kHalf + (found - kFloats.begin());
}

const MaskRows& maskRowsOf(const Gpu& gpu) {
  static constexpr MaskRows kNarrow = {s32,           s_mov_b32,          s_and_b32,
                                       s_or_b32,      s_xor_b32,          s_andn2_b32,
                                       s_cselect_b32, s_and_saveexec_b32, s_or_saveexec_b32};
  static constexpr MaskRows kWide = {s64,           s_mov_b64,          s_and_b64,
                                     s_or_b64,      s_xor_b64,          s_andn2_b64,
                                     s_cselect_b64, s_and_saveexec_b64, s_or_saveexec_b64};
  return gpu.waveSize == 32 ? kNarrow : kWide;
}

const Machine& machine(Arch arch) {
  static const std::vector<Machine> kMachines = [] {
    std::vector<Machine> machines;
    std::ranges::transform(allGpus(), std::back_inserter(machines), describe);
    return machines;
  }();
  return kMachines[gpuOf(arch) - allGpus().data()];
}

}  // namespace lathe::amdgpu
