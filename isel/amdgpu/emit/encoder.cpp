#include "isel/amdgpu/emit/encoder.h"

#include "isel/amdgpu/emit/dependencies.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;
using runtime::GpuReference;

namespace {

constexpr uint32_t kLiteralCode = 255;
constexpr uint32_t kFirstVectorCode = 256;
constexpr uint32_t kVop1Bits = 0x7e00'0000;

bool isVector(Operand operand) {
  return operand.is(OperandKind::Reg) && amdgpu::isVector(operand.reg());
}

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
  fields_ = &generationOf(gpu).fields;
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
  for (const auto [word, origin, target] : branches_) {
    const int64_t distance = int64_t{starts_[target]} - origin;
    if (isFar_) {
      words_[word] = static_cast<uint32_t>(4 * distance);
      words_[word + (gpu_->has(GpuTrait::StaleScalars) ? 3 : 2)] = distance < 0 ? UINT32_MAX : 0;
    } else if (fitsSigned(distance, 16)) {
      words_[word] |= static_cast<uint16_t>(distance);
    } else {
      return false;
    }
  }
  return true;
}

void Encoder::encodeBranch(const Op& op) {
  const auto start = static_cast<uint32_t>(words_.size());
  if (!isFar_) {
    branches_.push_back({start, start + 1, op.target});
    return encode(op);
  }
  if (op.opcode == s_branch) return encodeFarJump(op.target);
  encode({opposite(op.opcode)});
  encodeFarJump(op.target);
  words_[start] |= words_.size() - start - 1;
}

void Encoder::encodeFarJump(LabelId target) {
  const Operand placeholder = imm(INT32_MAX);
  const auto awaitResults = [&] {
    if (gpu_->has(GpuTrait::StaleScalars)) encode(waitForScalarResults());
  };
  encode({s_getpc_b64, {vcc}});
  awaitResults();
  encode({s_add_u32, {vcc}, {vcc, placeholder}});
  branches_.push_back({static_cast<uint32_t>(words_.size() - 1), pcRead_, target});
  awaitResults();
  encode({s_addc_u32, {vcc + 1}, {vcc + 1, placeholder}});
  awaitResults();
  encode({s_setpc_b64, {}, {vcc}});
}

void Encoder::encode(const Op& op) {
  const uint32_t opcode = encodingOf(op.opcode).numberOn(*gpu_);
  if (opcode == Encoding::kAbsent) {
    fail(nameOf(gpu_->arch), " has no ", machine(gpu_->arch).info(op.opcode).name);
  }
  literal_.reset();
  switch (op.format()) {
    case Format::Clock:
    case Format::Smem: return encodeScalarLoad(op, opcode);
    case Format::Ds:
      if (op.symbol) refer(op, op.number);
      words_.push_back(0xd800'0000 | opcode << fields_->sharedOpcode | (op.symbol ? 0 : op.number));
      return words_.push_back(field(op.results[0]) << 24 | field(op.inputs[1]) << 16 |
                              field(op.inputs[0]) << 8 | field(op.index));
    case Format::Cache:
    case Format::Memory: return encodeAccess(op, opcode);
    default: isVectorAlu(op.format()) ? encodeVector(op, opcode) : encodeScalar(op, opcode);
  }
  if (op.opcode == s_getpc_b64) pcRead_ = words_.size();
  if (!literal_) return;
  if (op.symbol) refer(op, *literal_);
  words_.push_back(*literal_);
}

/// A distance is added to what `s_getpc` gave, and a linker counts it from the field itself.
void Encoder::refer(const Op& op, int32_t addend) {
  const bool isDistance = op.reference <= GpuReference::Kind::DistanceHigh;
  const int64_t sum = int64_t{addend} + (isDistance ? 4 * (words_.size() - pcRead_) : 0);
  if (!fitsInt32(sum)) fail("an offset of ", addend, " from a symbol is too large");
  references_.push_back({.offset = 4 * words_.size(),
                         .addend = static_cast<int32_t>(sum),
                         .symbol = op.symbol,
                         .kind = op.reference});
}

/// A register's number in a field that takes one kind only; 0 for none.
uint32_t Encoder::field(Operand operand) const {
  if (!operand.is(OperandKind::Reg)) return 0;
  return operand.reg() == m0 ? fields_->m0 : indexOf(operand.reg());
}

uint32_t Encoder::sourceCode(const Op& op, size_t input) {
  constexpr uint32_t kSharedBaseCode = 235;
  const Operand operand = op.inputs[input];
  if (input == 2 && isMatrixProduct(op.format()))
    return op.readsResult() ? kFirstVectorCode + field(op.results[0]) : inlineCodeOf('w', 0);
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
  const uint32_t result = field(op.results[0]) << 16;
  const uint32_t sources = sourceCode(op, 1) << 8 | sourceCode(op, 0);
  const auto number = static_cast<uint16_t>(op.number);
  switch (op.format()) {
    case Format::Sop1:
      return words_.push_back(0xbe80'0000 | result | opcode << 8 | sources | (number & 0xff));
    case Format::Sop2: return words_.push_back(0x8000'0000 | opcode << 23 | result | sources);
    case Format::Sopc: return words_.push_back(0xbf00'0000 | opcode << 16 | sources);
    case Format::Sopk: {
      const uint32_t reg = op.opcode == s_waitcnt_vscnt ? fields_->null : sources;
      return words_.push_back(0xb000'0000 | opcode << 23 | result | reg << 16 | number);
    }
    default: return words_.push_back(0xbf80'0000 | opcode << 16 | number);
  }
}

void Encoder::encodeVector(const Op& op, uint32_t opcode) {
  constexpr uint32_t kDppCode = 0xfa;
  constexpr uint32_t kDpp8Code = 0xe9;
  const Encoding& encoding = encodingOf(op.opcode);
  const bool namesHalves = gpu_->has(GpuTrait::NamesHalves) &&
                           (encoding.results.starts_with('h') || encoding.inputs.starts_with('h'));
  const bool mayBeShort = op.variant == 0 && !namesHalves;
  const uint32_t result = field(op.results[0]) << 17;
  switch (encoding.format) {
    case Format::Vop1:
    case Format::Transcendental:
      if (!mayBeShort) return encodeLongVector(op, opcode + fields_->longVop1);
      // A swap names the two registers of its pair.
      return words_.push_back(
          kVop1Bits | result | opcode << 9 |
          (op.readsResult() ? kFirstVectorCode + field(op.results[0]) + 1 : sourceCode(op, 0)));
    case Format::Dpp:
      words_.push_back(kVop1Bits | result | opcode << 9 |
                       (op.opcode == v_mov_b32_dpp ? kDppCode : kDpp8Code));
      return words_.push_back(static_cast<uint32_t>(op.number) << 8 | field(op.inputs[0]));
    case Format::Vop2: {
      const bool swaps =
          !isVector(op.inputs[1]) && machine(gpu_->arch).info(op.opcode).has(kCommutative);
      const Operand second = op.inputs[swaps ? 0 : 1];
      if (!mayBeShort || !isVector(second) || encoding.inputs.size() > 2)
        return encodeLongVector(op, opcode + 0x100);
      return words_.push_back(opcode << 25 | result | field(second) << 9 |
                              sourceCode(op, swaps ? 1 : 0));
    }
    default: return encodeLongVector(op, opcode);
  }
}

void Encoder::encodeLongVector(const Op& op, uint32_t opcode) {
  const bool compares = op.format() == Format::Vopc;
  constexpr int32_t kUnordered = 8;
  if (op.opcode == v_cmp_f16 && op.number >= kUnordered) opcode += fields_->unorderedHalves;
  const uint32_t choices = compares ? 0 : op.number;
  const bool hasCarry = encodingOf(op.opcode).results.size() == 2;
  const uint32_t middle = hasCarry ? field(op.results[1]) : op.variant / kAbsolute % kAbsolute;
  const uint32_t negations = op.variant % kAbsolute;
  words_.push_back((op.format() > Format::Vop3 ? fields_->packedBits : fields_->longVectorBits) |
                   (opcode + (compares ? op.number : 0)) << 16 | (choices & 31) << 11 |
                   middle << 8 | field(op.results[0]));
  words_.push_back(negations << 29 | (choices >> 5 & 3) << 27 | sourceCode(op, 2) << 18 |
                   sourceCode(op, 1) << 9 | sourceCode(op, 0));
  if (literal_ && !gpu_->has(GpuTrait::WideConstantBus))
    fail("on ", nameOf(gpu_->arch), ", a long vector instruction cannot have a literal");
}

void Encoder::encodeScalarLoad(const Op& op, uint32_t opcode) {
  const uint64_t more = op.format() == Format::Smem ? fields_->scalarOffsetBits : 0;
  words_.push_back(fields_->scalarLoadBits | static_cast<uint32_t>(more) |
                   opcode << fields_->scalarLoadOpcode | field(op.results[0]) << 6 |
                   field(op.base) / 2);
  words_.push_back(op.number | static_cast<uint32_t>(more >> 32));
}

void Encoder::encodeAccess(const Op& op, uint32_t opcode) {
  const bool isCacheControl = op.format() == Format::Cache;
  const bool isGlobalControl = op.opcode == global_inv || op.opcode == global_wb;
  const bool isBuffer = isCacheControl ? !isGlobalControl : op.isInBuffer(*gpu_);
  const AccessFields& fields = isBuffer ? fields_->buffer : fields_->flat;
  std::array<uint32_t, 3> words = {static_cast<uint32_t>(fields.fixedBits),
                                   static_cast<uint32_t>(fields.fixedBits >> 32)};
  const auto put = [&](uint8_t position, uint32_t bits) {
    if (position != AccessFields::kNowhere) words[position / 32] |= bits << position % 32;
  };
  const Segment segment = isGlobalControl ? Segment::Global : segmentOf(op.variant);
  put(fields.opcode, opcode);
  put(fields.segment, static_cast<uint32_t>(segment));
  for (size_t bit = 0; bit < fields.policy.size(); ++bit)
    put(fields.policy[bit], policyOf(op.variant) >> bit & 1);
  if (!isCacheControl || isGlobalControl) {
    const uint32_t noBase = segment == Segment::Flat ? fields.noFlatBase : fields.noBase;
    put(fields.base, op.base.is(OperandKind::Reg) ? field(op.base) : noBase);
    put(fields.offset, op.number & lowBits(fields.offsetBits));
    put(fields.index, field(op.index));
    put(fields.hasIndex,
        (isBuffer || segment == Segment::Private) && op.index.is(OperandKind::Reg));
    put(fields.data, field(op.inputs[0]));
    put(fields.result, field(op.results[0]));
    put(fields.descriptor, indexOf(op.descriptor));
  }
  words_.insert(words_.end(), words.begin(), words.begin() + fields.words);
}

}  // namespace lathe::amdgpu
