#include "isel/amdgpu/emit/encoder.h"

#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

constexpr uint32_t kLiteralCode = 255;
constexpr uint32_t kFirstVectorCode = 256;

bool isVector(Operand operand) {
  return operand.is(OperandKind::Reg) && amdgpu::isVector(operand.reg());
}
/// A register's number in a field that takes one kind only; 0 for none.
uint32_t field(Operand operand) {
  return operand.is(OperandKind::Reg) ? indexOf(operand.reg()) : 0;
}
uint32_t bitIf(bool isSet, unsigned position) { return isSet ? uint32_t{1} << position : 0; }

Opcode opposite(Opcode branch) {
  switch (rowOf(branch)) {
    case Row::s_cbranch_scc0: return s_cbranch_scc1;
    case Row::s_cbranch_scc1: return s_cbranch_scc0;
    case Row::s_cbranch_execz: return s_cbranch_execnz;
    default: return s_cbranch_execz;
  }
}

}  // namespace

void Encoder::run(const Gpu& gpu, const Listing& listing) {
  gpu_ = &gpu;
  for (const bool isFar : {false, true}) {
    isFar_ = isFar;
    encodeAll(listing);
    if (resolveBranches()) return;
  }
}

void Encoder::encodeAll(const Listing& listing) {
  words_.clear();
  references_.clear();
  branches_.clear();
  starts_.clear();
  for (const ListingBlock& block : listing) {
    starts_.add(words_.size());
    for (const Op& op : block.ops) op.target ? encodeBranch(op) : encode(op);
  }
}

/// False if one does not reach.
bool Encoder::resolveBranches() {
  for (const auto [word, target] : branches_) {
    const int64_t distance = int64_t{starts_[target]} - word;
    if (isFar_) {
      // The program counter that was read is that of the word before the first literal.
      words_[word] = static_cast<uint32_t>(4 * (distance + 1));
      words_[word + 2] = distance + 1 < 0 ? UINT32_MAX : 0;
    } else if (fitsSigned(distance - 1, 16)) {
      words_[word] |= static_cast<uint16_t>(distance - 1);
    } else {
      return false;
    }
  }
  return true;
}

void Encoder::encodeBranch(const Op& op) {
  if (!isFar_) {
    branches_.push_back({static_cast<uint32_t>(words_.size()), op.target});
    return encode(op);
  }
  constexpr int32_t kLongJumpWords = 6;
  const Operand placeholder = imm(INT32_MAX);
  if (op.opcode != s_branch) encode({.opcode = opposite(op.opcode), .number = kLongJumpWords});
  encode({s_getpc_b64, {vcc}});
  encode({s_add_u32, {vcc}, {vcc, placeholder}});
  branches_.push_back({static_cast<uint32_t>(words_.size() - 1), op.target});
  encode({s_addc_u32, {vcc + 1}, {vcc + 1, placeholder}});
  encode({s_setpc_b64, {}, {vcc}});
}

void Encoder::encode(const Op& op) {
  const uint32_t opcode = encodingOf(op.opcode).numberOn(*gpu_);
  if (opcode == Encoding::kAbsent) {
    fail(nameOf(gpu_->arch), " has no ", machine(gpu_->arch).info(op.opcode).name);
  }
  const bool isNew = gpu_->isGfx11();
  literal_.reset();
  switch (op.format()) {
    case Format::Smem: {
      constexpr uint32_t kNoScalarOffset = 0x7cU << 25;
      words_.push_back((isNew ? 0xf400'0000 : 0xc002'0000) | opcode << 18 |
                       field(op.results[0]) << 6 | field(op.base) / 2);
      return words_.push_back(op.number | (isNew ? kNoScalarOffset : 0));
    }
    case Format::Ds:
      if (op.symbol) refer(op, op.number);
      words_.push_back(0xd800'0000 | opcode << (isNew ? 18 : 17) | (op.symbol ? 0 : op.number));
      return words_.push_back(field(op.results[0]) << 24 | field(op.inputs[1]) << 16 |
                              field(op.inputs[0]) << 8 | field(op.index));
    case Format::Cache: return encodeBuffer(op, opcode);
    case Format::Memory:
      return op.isIn(Segment::Private) && gpu_->hasScratchBuffer ? encodeBuffer(op, opcode)
                                                                 : encodeFlat(op, opcode);
    default: isVectorAlu(op.format()) ? encodeVector(op, opcode) : encodeScalar(op, opcode);
  }
  if (!literal_) return;
  if (op.symbol) refer(op, *literal_);
  words_.push_back(*literal_);
}

void Encoder::refer(const Op& op, int32_t addend) {
  references_.push_back(
      {.offset = 4 * words_.size(), .addend = addend, .symbol = op.symbol, .kind = op.reference});
}

uint32_t Encoder::sourceCode(const Op& op, size_t input) {
  constexpr uint32_t kSharedBaseCode = 235;
  const Operand operand = op.inputs[input];
  if (input >= encodingOf(op.opcode).inputs.size()) return 0;
  if (isVector(operand)) return kFirstVectorCode + field(operand);
  if (operand.is(OperandKind::Reg)) {
    const bool isAperture = operand.reg() == sharedBase || operand.reg() == privateBase;
    return field(operand) + (isAperture ? kSharedBaseCode - indexOf(sharedBase) : 0);
  }
  const uint32_t code =
      op.symbol ? 0 : inlineCodeOf(encodingOf(op.opcode).inputs[input], operand.imm());
  if (code != 0) return code;
  if (literal_.value_or(operand.imm()) != operand.imm()) fail("an instruction has two literals");
  literal_ = operand.imm();
  return kLiteralCode;
}

void Encoder::encodeScalar(const Op& op, uint32_t opcode) {
  constexpr uint32_t kNull = 0x7c;
  const uint32_t result = field(op.results[0]) << 16;
  const uint32_t sources = sourceCode(op, 1) << 8 | sourceCode(op, 0);
  const auto number = static_cast<uint16_t>(op.number);
  switch (op.format()) {
    case Format::Sop1: return words_.push_back(0xbe80'0000 | result | opcode << 8 | sources);
    case Format::Sop2: return words_.push_back(0x8000'0000 | opcode << 23 | result | sources);
    case Format::Sopc: return words_.push_back(0xbf00'0000 | opcode << 16 | sources);
    case Format::Sopk: return words_.push_back(0xb000'0000 | opcode << 23 | kNull << 16 | number);
    default: return words_.push_back(0xbf80'0000 | opcode << 16 | number);
  }
}

void Encoder::encodeVector(const Op& op, uint32_t opcode) {
  const Encoding& encoding = encodingOf(op.opcode);
  // In gfx11's short forms, the top bit of a half's register picks the register's upper half.
  const bool namesHalves =
      gpu_->isGfx11() && (encoding.results[0] == 'h' || encoding.inputs[0] == 'h');
  const bool mayBeShort = op.variant == 0 && !namesHalves;
  const uint32_t result = field(op.results[0]) << 17;
  switch (encoding.format) {
    case Format::Vop1:
    case Format::Transcendental:
      if (!mayBeShort) return encodeLongVector(op, opcode + (gpu_->isGfx11() ? 0x180 : 0x140));
      return words_.push_back(0x7e00'0000 | result | opcode << 9 | sourceCode(op, 0));
    case Format::Vop2: {
      const bool swaps =
          !isVector(op.inputs[1]) && machine(gpu_->arch).info(op.opcode).has(kCommutative);
      const Operand second = op.inputs[swaps ? 0 : 1];
      if (!mayBeShort || !isVector(second) || encoding.inputs.size() > 2)
        return encodeLongVector(op, opcode + 0x100);
      return words_.push_back(opcode << 25 | result | field(second) << 9 |
                              sourceCode(op, swaps ? 1 : 0));
    }
    default: return encodeLongVector(op, opcode + op.number);
  }
}

void Encoder::encodeLongVector(const Op& op, uint32_t opcode) {
  const bool hasCarry = encodingOf(op.opcode).results.size() == 2;
  const uint32_t middle = hasCarry ? field(op.results[1]) : op.variant / kAbsolute;
  const uint32_t negations = op.variant % kAbsolute;
  words_.push_back((gpu_->isGfx11() ? 0xd400'0000 : 0xd000'0000) | opcode << 16 | middle << 8 |
                   field(op.results[0]));
  words_.push_back(negations << 29 | sourceCode(op, 2) << 18 | sourceCode(op, 1) << 9 |
                   sourceCode(op, 0));
  if (literal_ && !gpu_->isGfx11())
    fail("on gfx9, a long vector instruction cannot have a literal");
}

void Encoder::encodeFlat(const Op& op, uint32_t opcode) {
  const auto segment = static_cast<uint32_t>(segmentOf(op.variant));
  const bool first = (op.variant & kFirstCacheBit) != 0;
  const bool second = (op.variant & kSecondCacheBit) != 0;
  const bool indexesScratch = op.isIn(Segment::Private) && op.index.is(OperandKind::Reg);
  uint32_t head = 0xdc00'0000 | opcode << 18 | (op.number & 0x1fff);
  uint32_t base = field(op.base);
  if (gpu_->isGfx11()) {
    head |= segment << 16 | bitIf(first, 14) | bitIf(second, 13);
    base = (op.base.is(OperandKind::Reg) ? base : 0x7c) | bitIf(indexesScratch, 7);
  } else {
    head |= segment << 14 | bitIf(first, 16) | bitIf(second, 25) | bitIf(indexesScratch, 13);
    if (!op.base.is(OperandKind::Reg) && !op.isIn(Segment::Flat)) base = 0x7f;
  }
  words_.push_back(head);
  words_.push_back(field(op.results[0]) << 24 | base << 16 | field(op.inputs[0]) << 8 |
                   field(op.index));
}

void Encoder::encodeBuffer(const Op& op, uint32_t opcode) {
  words_.push_back(0xe000'0000 | opcode << 18 | bitIf((op.variant & kSecondCacheBit) != 0, 15) |
                   bitIf((op.variant & kFirstCacheBit) != 0, 14) |
                   bitIf(op.index.is(OperandKind::Reg), 12) | op.number);
  if (op.format() == Format::Cache) return words_.push_back(0);
  const uint32_t base = op.base.is(OperandKind::Reg) ? field(op.base) : inlineCodeOf('w', 0);
  const uint32_t data = field(op.results[0]) | field(op.inputs[0]);
  words_.push_back(base << 24 | indexOf(scratchDescriptor) / 4 << 16 | data << 8 | field(op.index));
}

}  // namespace lathe::amdgpu
