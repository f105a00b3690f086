#include "isel/amdgpu/select/addresses.h"

#include "isel/amdgpu/generation.h"
#include "isel/amdgpu/select/select.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

struct Displaced {
  Value pointer;
  int32_t offset = 0;
};

/// Takes a constant in `range` off the pointer, if it ends in one. The hardware tells the kind of
/// memory by a flat address without its offset, so there both must be into one object.
Displaced withoutOffset(const Selector& s, Value pointer, OffsetRange range) {
  const std::optional<Inst> sum = open(s, pointer, G_PTR_ADD);
  const std::optional<int64_t> offset = sum ? s.constantOf(sum->use(1)) : std::nullopt;
  if (!offset || !range.contains(*offset) || (s.typeOf(pointer) == p0 && !sum->has(kInBounds)))
    return {pointer};
  return {sum->use(0), static_cast<int32_t>(*offset)};
}

Operand inVector(Selector& s, Value value) { return inBank(s, Bank::Vector, sourceOf(s, value)); }

/// The offset in a vector register, if it is known to fit one.
std::optional<Operand> asShortOffset(Selector& s, Value offset) {
  const std::optional<Product> product = asProduct(s, offset);
  if (!product || product->other) return std::nullopt;
  const unsigned shift = std::countr_zero(static_cast<uint64_t>(product->scale));
  if (activeBitsOf(s, product->factor) + shift > (product->isSigned ? 31 : 32)) return std::nullopt;
  if (shift == 0) return inVector(s, product->factor);
  return compute(s, v_lshlrev_b32, {Source::constant(shift), sourceOf(s, product->factor)}).place;
}

Address globalAddressOf(Selector& s, Value whole) {
  const auto [pointer, offset] = withoutOffset(s, whole, generationOf(gpuOf(s)).globalOffsets);
  if (!isVector(s, pointer)) {
    const Operand base = inBank(s, Bank::Scalar, sourceOf(s, pointer));
    return {base, inBank(s, Bank::Vector, Source::constant(0)), offset};
  }
  const std::optional<Inst> sum = open(s, pointer, G_PTR_ADD);
  if (sum && !isVector(s, sum->use(0)) && s.isInCurrentLoop(sum->def())) {
    if (const std::optional<Operand> index = asShortOffset(s, sum->use(1))) {
      return {inBank(s, Bank::Scalar, sourceOf(s, sum->use(0))), *index, offset};
    }
  }
  return {{}, inVector(s, pointer), offset};
}

/// A variable's address is known only once the module is, and then goes into the offset field.
Address sharedAddressOf(Selector& s, Value whole) {
  constexpr int32_t kHalfTheField = 0x7fff;
  const auto [pointer, offset] = withoutOffset(s, whole, {0, kHalfTheField});
  const std::optional<Inst> sum = open(s, pointer, G_PTR_ADD);
  const std::optional<Inst> variable = s.match(sum ? sum->use(0) : pointer, G_GLOBAL_VALUE);
  const int64_t within = variable ? int64_t{variable->input(1).imm()} + offset : -1;
  if (within < 0 || within > kHalfTheField || gpuOf(s).sharedBytes > 1 << 16)
    return {{}, inVector(s, pointer), offset};
  const Operand index =
      sum ? inVector(s, sum->use(1)) : inBank(s, Bank::Vector, Source::constant(0));
  return {variable->input(0), index, static_cast<int32_t>(within)};
}

/// The hardware takes each part of a private address as unsigned, so only a slot has an offset.
Address privateAddressOf(Selector& s, Value pointer) {
  const std::optional<Inst> slot = s.match(pointer, G_FRAME_INDEX);
  if (slot && slot->input(1).imm() >= 0) return {slot->input(0), {}, slot->input(1).imm()};
  return {{}, inVector(s, pointer)};
}

}  // namespace

Address addressOf(Selector& s, Value pointer) {
  const Type type = s.typeOf(pointer);
  if (type == p3) return sharedAddressOf(s, pointer);
  if (type == p5) return privateAddressOf(s, pointer);
  if (segmentFor(s, type) == Segment::Global) return globalAddressOf(s, pointer);
  const auto [base, offset] = withoutOffset(s, pointer, generationOf(gpuOf(s)).flatOffsets);
  return {{}, inVector(s, base), offset};
}

Segment segmentFor(const Selector& s, Type pointer) {
  if (pointer == p5) return Segment::Private;
  return pointer == p0 || !gpuOf(s).has(GpuTrait::GlobalAccesses) ? Segment::Flat : Segment::Global;
}

// The range is checked on the lane's offset and the instruction's together, whose sum must not
// wrap.
Address bufferAddressOf(Selector& s, Inst inst) {
  const Value common = inst.use(descriptorIndexOf(inst) + 2);
  Value own = inst.use(descriptorIndexOf(inst) + 1);
  Address address;
  if (s.constantOf(common) != 0) address.base = inBank(s, Bank::Scalar, sourceOf(s, common));
  if (kBufferOffsets.contains(s.constantOf(own).value_or(-1))) {
    address.offset = static_cast<int32_t>(*s.constantOf(own));
    return address;
  }
  const std::optional<Inst> sum = open(s, own, G_ADD);
  if (sum && kBufferOffsets.contains(s.constantOf(sum->use(1)).value_or(-1)) &&
      (sum->has(kNoUnsignedWrap) || activeBitsOf(s, sum->use(0)) < 32)) {
    own = sum->use(0);
    address.offset = static_cast<int32_t>(*s.constantOf(sum->use(1)));
  }
  address.index = inVector(s, own);
  return address;
}

Address scalarAddressOf(Selector& s, Value whole) {
  // Half the field, since the arguments before the hidden ones may take the other.
  Displaced displaced = withoutOffset(s, whole, {0, (1 << 19) - 1});
  if (displaced.offset % 4 != 0) displaced = {whole};
  if (intrinsicOf(s.function(), displaced.pointer) == Intrinsic::HiddenArguments) {
    return {implicitInput(s, GpuInput::HiddenArguments),
            {},
            displaced.offset + static_cast<int32_t>(hiddenOffsetOf(s))};
  }
  return {inBank(s, Bank::Scalar, sourceOf(s, displaced.pointer)), {}, displaced.offset};
}

}  // namespace lathe::amdgpu
