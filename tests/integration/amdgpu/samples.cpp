#include "tests/integration/amdgpu/samples.h"

#include <bit>

namespace lathe::amdgpu {
namespace {

using mir::Opcode;
using mir::Operand;
using mir::Reg;

bool isFloat(char letter) { return letter == 'h' || letter == 'f' || letter == 'd'; }

/// The two gfx9 GPUs differ in these, which the table does not tell.
bool isForOtherCaches(Opcode opcode, const Gpu& gpu) {
  if (opcode == buffer_inv) return gpu.caches != Gpu::Caches::Gfx942;
  return (opcode == buffer_invl2 || opcode == buffer_wbinvl1_vol) &&
         gpu.caches != Gpu::Caches::Gfx90a;
}

std::vector<Operand> inlineConstantsFor(char letter) {
  if (letter == 'h') return {imm(0)};
  if (letter == 'd') return {imm(0), imm(0x3fe0'0000), imm(0xc010'0000)};
  std::vector<Operand> constants = {imm(0), imm(64), imm(-1), imm(-16)};
  if (letter == 'f' || letter == 'w') {
    for (const float number : {0.5F, 1.0F, -2.0F, -4.0F})
      constants.push_back(imm(std::bit_cast<int32_t>(number)));
  }
  return constants;
}

std::vector<Operand> literalsFor(char letter) {
  if (letter == 'h') return {imm(0x4248)};
  if (letter == 'd') return {imm(0x4009'21fb)};
  return {imm(65), imm(letter == 'q' ? 0x1234'5678 : -17)};
}

class Sampler {
 public:
  Sampler(Opcode opcode, const Gpu& gpu) : opcode_(opcode), gpu_(gpu), row_(encodingOf(opcode)) {}

  std::vector<Op> run() && {
    for (const bool isHigh : {false, true}) {
      nextScalar_ = sgpr(isHigh ? 76 : 4);
      nextVector_ = vgpr(isHigh ? 232 : 0);
      sample(inRegisters());
    }
    return std::move(samples_);
  }

 private:
  void sample(Op op) {
    switch (row_.format) {
      case Format::Sopk: return addWithNumbers(op, {0, 63});
      case Format::Sopp:
        if (opcode_ == s_endpgm || opcode_ == s_barrier) return add(op);
        return addWithNumbers(op, {0, 3, 0x0f9f});
      case Format::Smem: op.base = scalar(); return addWithNumbers(op, {0, 4, 0xf'fffc});
      case Format::Ds: op.index = vector(); return addWithNumbers(op, {0, 0x123, 0xffff});
      case Format::Cache:
        return gpu_.caches == Gpu::Caches::Gfx942 ? addWithCacheBits(op) : add(op);
      case Format::Memory: return sampleMemory(op);
      case Format::Vopc: return sampleCompare(op);
      default: return sampleArithmetic(op);
    }
  }

  /// Runs of four suit every width and alignment.
  Reg scalar() { return std::exchange(nextScalar_, nextScalar_ + 4); }
  Reg vector() { return std::exchange(nextVector_, nextVector_ + 4); }

  Op inRegisters() {
    const bool isScalar = row_.format < Format::Vop1 || row_.format == Format::Smem;
    const auto regFor = [&](char letter) {
      return isScalar || letter == 's' || letter == 'm' ? scalar() : vector();
    };
    Op op = {opcode_};
    for (size_t at = 0; at < row_.results.size(); ++at) op.results[at] = regFor(row_.results[at]);
    // One scalar register is all that a vector instruction can read on gfx9.
    for (size_t at = 0; at < row_.inputs.size(); ++at)
      op.inputs[at] = row_.inputs[at] == 's' ? imm(7 + at) : regFor(row_.inputs[at]);
    return op;
  }

  void sampleCompare(Op op) {
    if (opcode_ == v_cmp_class_f32 || opcode_ == v_cmp_class_f64) return sampleArithmetic(op);
    const int last = isFloat(row_.inputs[0]) ? 14 : 6;
    for (op.number = 1; op.number < last; ++op.number) add(op);
    sampleArithmetic(op);
  }

  void sampleArithmetic(const Op& op) {
    add(op);
    for (size_t at = 0; at < row_.inputs.size(); ++at) {
      for (const Operand input : othersFor(at)) add(op, [&](Op& next) { next.inputs[at] = input; });
      if (!isFloat(row_.inputs[at])) continue;
      add(op, [&](Op& next) { next.variant = kNegated << at; });
      // A second result takes the place of these bits.
      if (row_.results.size() == 1) add(op, [&](Op& next) { next.variant = kAbsolute << at; });
    }
    for (size_t at = 0; at < row_.results.size(); ++at) {
      const Reg reg = op.results[at].reg();
      const bool isSingle = unitsOf(row_.results[at], gpu_) == 1;
      if (isSingle) add(op, [&](Op& next) { next.results[at] = reg + 3; });
      if (!isVector(reg)) add(op, [&](Op& next) { next.results[at] = vcc; });
    }
    if (opcode_ == s_mov_b64) add(op, [](Op& next) { next.inputs[0] = sharedBase; });
    if (opcode_ == s_mov_b64) add(op, [](Op& next) { next.inputs[0] = privateBase; });
    if (opcode_ == s_add_u32 && gpu_.hasScratchBuffer)
      add(op, [](Op& next) { next.results[0] = flatScratch; });
  }

  /// What else the input can be.
  std::vector<Operand> othersFor(size_t input) const {
    const char letter = row_.inputs[input];
    if (letter == 'v') return {vgpr(255)};
    if (letter == 'm' || opcode_ == s_setpc_b64 || opcode_ == s_swappc_b64) return {vcc};
    // The assembler takes the distance of these for 16 bits wide.
    if (input == 2 && (opcode_ == v_alignbit_b32 || opcode_ == v_alignbyte_b32))
      return {imm(0), imm(31), sgpr(101)};
    std::vector<Operand> others = inlineConstantsFor(letter);
    const bool readsMask =
        row_.inputs.ends_with('m') || opcode_ == v_div_fmas_f32 || opcode_ == v_div_fmas_f64;
    if (readsMask && !gpu_.isGfx11()) return others;
    others.insert(others.end(), {sgpr(unitsOf(letter, gpu_) == 1 ? 101 : 100), vcc, exec});
    if (!takesLiteral(input)) return others;
    for (const Operand literal : literalsFor(letter)) others.push_back(literal);
    return others;
  }

  bool takesLiteral(size_t input) const {
    if (row_.inputs[input] == 's') return false;
    if (!isVectorAlu(row_.format) || gpu_.isGfx11()) return true;
    return row_.format < Format::Vopc &&
           (input == 0 || machine(gpu_.arch).info(opcode_).has(mir::kCommutative));
  }

  void sampleMemory(const Op& op) {
    const Operand base = scalar();
    const Operand index = vector();
    const bool isAtomic = !row_.results.empty() && !row_.inputs.empty();
    const auto addIn = [&](Segment segment, Operand scalarPart, Operand vectorPart) {
      Op access = op;
      access.variant = static_cast<uint8_t>(segment);
      access.base = scalarPart;
      access.index = vectorPart;
      addWithCacheBits(access);
      if (isAtomic) access.variant |= kFirstCacheBit;
      addWithNumbers(access, {4, 4095});
      if (segment == Segment::Global) addWithNumbers(access, {-4, -4096});
    };
    addIn(Segment::Flat, {}, index);
    addIn(Segment::Global, {}, index);
    addIn(Segment::Global, base, index);
    if (isAtomic) return;
    for (const Operand scalarPart : {Operand(), base}) {
      for (const Operand vectorPart : {Operand(), index})
        addIn(Segment::Private, scalarPart, vectorPart);
    }
  }

  void addWithCacheBits(const Op& op) {
    for (const uint8_t second : {uint8_t{0}, kSecondCacheBit}) {
      if (second != 0 && gpu_.caches == Gpu::Caches::Gfx90a) continue;
      add(op, [&](Op& next) { next.variant |= second | kFirstCacheBit; });
      add(op, [&](Op& next) {
        next.variant |= second;
        // Without the first bit, an atomic update has no result.
        if (!row_.inputs.empty()) next.results[0] = {};
      });
    }
  }

  void addWithNumbers(const Op& op, std::initializer_list<int32_t> numbers) {
    for (const int32_t number : numbers) add(op, [&](Op& next) { next.number = number; });
  }

  void add(const Op& op) { samples_.push_back(op); }
  void add(const Op& op, auto change) { change(samples_.emplace_back(op)); }

  Opcode opcode_;
  const Gpu& gpu_;
  const Encoding& row_;
  Reg nextScalar_ = sgpr(0);
  Reg nextVector_ = vgpr(0);
  std::vector<Op> samples_;
};

}  // namespace

std::vector<Opcode> realOpcodes() {
  std::vector<Opcode> opcodes = {
#define INSTRUCTION(name, ...) name,
#include "isel/amdgpu/instructions.def"
#undef INSTRUCTION
  };
  std::erase_if(opcodes, [](Opcode opcode) { return encodingOf(opcode).format == Format::Pseudo; });
  return opcodes;
}

std::vector<Op> samplesOf(Opcode opcode, const Gpu& gpu) {
  if (encodingOf(opcode).numberOn(gpu) == Encoding::kAbsent || isForOtherCaches(opcode, gpu))
    return {};
  return Sampler(opcode, gpu).run();
}

}  // namespace lathe::amdgpu
