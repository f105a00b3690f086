#include "tests/integration/amdgpu/samples.h"

#include <algorithm>
#include <bit>

#include "isel/amdgpu/generation.h"

namespace lathe::amdgpu {
namespace {

using mir::Opcode;
using mir::Operand;
using mir::Reg;

bool isFloat(char letter) { return letter == 'h' || letter == 'f' || letter == 'd'; }

std::vector<Operand> inlineConstantsFor(char letter) {
  if (letter == 'h' || letter == 'p' || letter == 'g') return {imm(0)};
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
  if (letter == 'p') return {imm(0x4248'1234)};
  if (letter == 'd') return {imm(0x4009'21fb)};
  return {imm(65), imm(letter == 'q' ? 0x1234'5678 : -17)};
}

class Sampler {
 public:
  Sampler(Opcode opcode, const Gpu& gpu) : opcode_(opcode), gpu_(gpu), row_(encodingOf(opcode)) {}

  std::vector<Op> run() && {
    for (const bool isHigh : {false, true}) {
      nextScalar_ = sgpr(isHigh ? 76 : 4);
      nextVector_ = vgpr(isHigh ? 200 : 0);
      sample(inRegisters());
    }
    return std::move(samples_);
  }

 private:
  void sample(Op op) {
    switch (row_.format) {
      case Format::Sopk:
        if (opcode_ == s_setreg_b32) op.inputs[0] = scalar();
        return addWithNumbers(op, {1, 0xf801});
      case Format::Sopp:
        if (opcode_ == s_endpgm || opcode_ == s_barrier) return add(op);
        return addWithNumbers(op, {0, 3, 0x0f9f});
      case Format::Sop1:
        if (opcode_ == s_barrier_signal) return add(op, [](Op& next) { next.inputs[0] = imm(-1); });
        if (row_.inputs.empty() && opcode_ != s_getpc_b64) return addWithNumbers(op, {128, 131});
        return sampleArithmetic(op);
      case Format::Clock: return add(op);
      case Format::Dpp: return addWithNumbers(op, {0xff'01'11, 0x5a'09'41, 0xf3'00'1b});
      case Format::Mfma:
      case Format::Wmma:
        if (row_.format == Format::Wmma) op.number = kLanesInOrder;
        add(op, [](Op& next) { next.variant = kStartsAtZero; });
        return add(op);
      case Format::Dot:
      case Format::Packed:
        op.number = kLanesInOrder;
        add(op, [](Op& next) { next.number |= kSaturates; });
        if (row_.format == Format::Packed)
          addWithNumbers(op, {laneChoices(1, 6), laneChoices(2, 5)});
        return sampleArithmetic(op);
      case Format::Smem: op.base = scalar(); return addWithNumbers(op, {0, 4, 0xf'fffc});
      case Format::Ds: op.index = vector(); return addWithNumbers(op, {0, 0x123, 0xffff});
      case Format::Cache:
        return gpu_.isa == GpuIsa::Cdna2 || !hasScopes() ? add(op) : addWithScopes(op);
      case Format::Memory: return sampleMemory(op);
      case Format::Vopc: return sampleCompare(op);
      default: return sampleArithmetic(op);
    }
  }

  /// Runs of four suit every width and alignment.
  Reg scalar() { return std::exchange(nextScalar_, nextScalar_ + 4); }
  Reg vector(unsigned units = 4) {
    return std::exchange(nextVector_, nextVector_ + std::max(units, 4U));
  }
  bool hasScopes() const { return generationOf(gpu_).memory.system.store != 0; }
  bool hasWideBus() const { return gpu_.has(GpuTrait::WideConstantBus); }

  Op inRegisters() {
    const bool isScalar =
        row_.format < Format::Vop1 || row_.format == Format::Smem || row_.format == Format::Clock;
    const auto regFor = [&](char letter) {
      return isScalar || letter == 's' || letter == 'm' ? scalar() : vector(unitsOf(letter, gpu_));
    };
    Op op = {opcode_};
    for (size_t at = 0; at < row_.results.size(); ++at) op.results[at] = regFor(row_.results[at]);
    // One scalar register is all that a vector instruction can read on gfx9.
    for (size_t at = 0; at < row_.inputs.size(); ++at)
      op.inputs[at] = row_.inputs[at] == 's' ? imm(7 + at) : regFor(row_.inputs[at]);
    return op;
  }

  void sampleCompare(Op op) {
    if (opcode_ >= v_cmp_class_f16) return sampleArithmetic(op);
    const int last = isFloat(row_.inputs[0]) ? 14 : 6;
    for (op.number = 1; op.number < last; ++op.number) add(op);
    sampleArithmetic(op);
  }

  void sampleArithmetic(const Op& op) {
    add(op);
    for (size_t at = 0; at < row_.inputs.size(); ++at) {
      for (const Operand input : othersFor(at)) add(op, [&](Op& next) { next.inputs[at] = input; });
      if (!isFloat(row_.inputs[at]) || opcode_ == v_dot2_bf16_bf16) continue;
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
    if (opcode_ == s_mov_b64 && gpu_.has(GpuTrait::ApertureRegisters)) {
      for (const Reg base : {sharedBase, privateBase})
        add(op, [&](Op& next) { next.inputs[0] = base; });
    }
    if (opcode_ == s_mov_b32) add(op, [](Op& next) { next.results[0] = m0; });
    if (opcode_ == s_add_u32 && gpu_.flatScratch <= FlatScratch::Registers)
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
    if (input == 1 && opcode_ == v_cmp_class_f16) return {imm(3), sgpr(101)};
    std::vector<Operand> others = inlineConstantsFor(letter);
    const bool readsMask =
        row_.inputs.ends_with('m') || opcode_ == v_div_fmas_f32 || opcode_ == v_div_fmas_f64;
    if (readsMask && !hasWideBus()) return others;
    if (letter == 'g') return {imm(0), sgpr(100)};
    others.insert(others.end(), {sgpr(unitsOf(letter, gpu_) == 1 ? 101 : 100), vcc, exec});
    if (!takesLiteral(input)) return others;
    for (const Operand literal : literalsFor(letter)) others.push_back(literal);
    return others;
  }

  bool takesLiteral(size_t input) const {
    if (row_.inputs[input] == 's') return false;
    if (!isVectorAlu(row_.format) || hasWideBus()) return true;
    return row_.format < Format::Vopc &&
           (input == 0 || machine(gpu_.arch).info(opcode_).has(mir::kCommutative));
  }

  void sampleMemory(const Op& op) {
    const Generation& generation = generationOf(gpu_);
    const Operand base = scalar();
    const Operand index = vector();
    const bool isAtomic = !row_.results.empty() && !row_.inputs.empty();
    const auto addIn = [&](Segment segment, Operand scalarPart, Operand vectorPart,
                           OffsetRange reach) {
      Op access = op;
      access.variant = accessVariant(segment, isAtomic ? kReturnsOldValue : 0);
      access.base = scalarPart;
      access.index = vectorPart;
      if (segment == Segment::Buffer) access.descriptor = sgpr(12);
      if (segment == Segment::Buffer && isAtomic) access.results[0] = access.inputs[0];
      addWithScopes(access);
      addWithNumbers(access, {reach.least, reach.most});
      access.variant = accessVariant(segment);
      if (isAtomic) add(access, [](Op& next) { next.results[0] = {}; });
    };
    const bool lacksFlatForm = gpu_.has(GpuTrait::EarlyFloatAtomics) &&
                               (opcode_ == atomic_add_f32 || opcode_ == atomic_pk_add_f16);
    if (!lacksFlatForm) addIn(Segment::Flat, {}, index, generation.flatOffsets);
    for (const Operand scalarPart : {Operand(), base}) {
      if (gpu_.has(GpuTrait::GlobalAccesses))
        addIn(Segment::Global, scalarPart, index, generation.globalOffsets);
      for (const Operand vectorPart : {Operand(), index}) {
        addIn(Segment::Buffer, scalarPart, vectorPart, kBufferOffsets);
        if (!isAtomic) addIn(Segment::Private, scalarPart, vectorPart, kBufferOffsets);
      }
    }
  }

  /// With each policy that the memory model has for such an instruction.
  void addWithScopes(const Op& op) {
    const MemoryModel& model = generationOf(gpu_).memory;
    const bool loads = row_.inputs.empty();
    const bool stores = !loads && row_.results.empty();
    const auto addWith = [&](CachePolicy policy) {
      add(op, [&](Op& next) { next.variant |= accessVariant({}, policy); });
    };
    for (const ScopeRules& rules : {model.workgroup, model.agent, model.system})
      addWith(loads ? rules.load : stores ? rules.store : rules.update);
    if (loads || stores) addWith(loads ? model.volatileLoad : model.volatileStore);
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
  if (!hasRow(gpu, opcode)) return {};
  return Sampler(opcode, gpu).run();
}

}  // namespace lathe::amdgpu
