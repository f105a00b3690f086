// Chooses the rules for an instruction, and has those for casts, addresses and lanes.
#include "opt/simplify/folder.h"

namespace lathe::opt {

using namespace mir;

Value Folder::fold(Inst inst) {
  const OpcodeInfo& info = infoOf(inst.opcode);
  if (info.has(kFloat)) return foldFloat(inst);
  switch (info.shape) {
    case Shape::Unary: return foldUnary(inst);
    case Shape::Binary: return foldBinary(inst);
    case Shape::Compare: return foldCompare(inst);
    case Shape::Select: return foldSelect(inst);
    case Shape::Widen:
    case Shape::Narrow:
    case Shape::Reinterpret: return foldCast(inst);
    case Shape::PointerOffset:
      return inst.opcode == G_PTR_ADD ? foldPointerAdd(inst.use(0), inst.use(1)) : Value();
    case Shape::ExtractElement: return foldExtract(inst);
    default: return {};
  }
}

Value Folder::foldCast(Inst inst) {
  const Type type = typeOf(inst.def());
  const Value input = inst.use(0);
  const Opcode producer = opcodeOf(input);
  const bool isReinterpreted = infoOf(inst.opcode).shape == Shape::Reinterpret;
  // The Builder folds these.
  if (b_.isUndefined(input) || (function().isConstant(input) && !type.isVector()))
    return b_.cast(inst.opcode, type, input);
  if (isReinterpreted) {
    if (infoOf(producer).shape != Shape::Reinterpret) return {};
    const Value source = function().defOf(input).use(0);
    return typeOf(source) == type ? source : Value();
  }
  const bool followsExtension = producer == G_ZEXT || producer == G_SEXT;
  if (inst.opcode == G_TRUNC ? followsExtension || producer == G_TRUNC
                             : producer == G_ZEXT || producer == inst.opcode) {
    return b_.cast(inst.opcode, type, input);
  }
  if (inst.opcode == G_TRUNC) return foldTruncation(type, input);
  return isWord(type) && inst.opcode != G_ANYEXT ? foldExtension(inst.opcode, type, input)
                                                 : Value();
}

Value Folder::foldTruncation(Type type, Value input) {
  if (!isWord(typeOf(input))) return {};
  const uint64_t demanded = lowBits(type.bits());
  if ((bits_.possibleIn(input) & demanded) == 0) return b_.constant(type, 0);
  if (const Value simpler = withoutBitsOutside(input, demanded))
    return b_.cast(G_TRUNC, type, simpler);
  if (opcodeOf(input) == G_SELECT && hasOneUse(input)) {
    const Inst choice = function().defOf(input);
    if (function().isConstant(choice.use(1)) || function().isConstant(choice.use(2))) {
      const Value ifTrue = b_.cast(G_TRUNC, type, choice.use(1));
      return b_.select(choice.use(0), ifTrue, b_.cast(G_TRUNC, type, choice.use(2)));
    }
  }
  return {};
}

Value Folder::foldExtension(Opcode opcode, Type type, Value input) {
  if (opcode == G_SEXT && bits_.isNonNegative(input)) return b_.cast(G_ZEXT, type, input);
  if (const Value whole = inputOf(G_TRUNC, input);
      whole && opcode == G_ZEXT && isWord(typeOf(whole))) {
    const bool losesNothing = (bits_.possibleIn(whole) & ~lowBits(typeOf(input).bits())) == 0;
    if (losesNothing) return b_.resize(G_ZEXT, type, whole);
    const bool isMask = typeOf(whole) == type && typeOf(input).bits() < 32 && typeOf(input) != s1;
    return isMask ? b_.binary(G_AND, whole, static_cast<int64_t>(lowBits(typeOf(input).bits())))
                  : Value();
  }
  // a[i + 1] and a[i] then share an extension, and the constant goes into the address.
  const WithConstant sum = match(G_ADD, input);
  const unsigned needed = opcode == G_SEXT ? kNoSignedWrap : kNoUnsignedWrap;
  if (!sum || (sum.flags & needed) == 0 || type != s64 || !hasOneUse(input)) return {};
  const Value wide = b_.cast(opcode, type, sum.input);
  return b_.binaryWithFlags(G_ADD, wide, b_.cast(opcode, type, function().defOf(input).use(1)),
                            needed);
}

/// Constant offsets go last, where an address can hold them and alias analysis sees them.
Value Folder::foldPointerAdd(Value pointer, Value offset) {
  if (typeOf(pointer).isVector()) return {};
  if (const std::optional<int64_t> number = constantOf(offset)) {
    // On a GPU a slot's flat address is a cast, which would hide its parts.
    const Value slot = inputOf(G_ADDRSPACE_CAST, pointer);
    if (slot && opcodeOf(slot) == G_FRAME_INDEX && *number > 0 && fitsSigned(*number, 24))
      return b_.cast(G_ADDRSPACE_CAST, typeOf(pointer), b_.pointerAdd(slot, *number));
    return b_.foldPointerAdd(pointer, *number);
  }
  // A GPU checks an address before it adds the offset, so the base must stay within its object.
  if (function().machine().isGpu()) return {};
  if (const WithConstant sum = match(G_ADD, offset); sum && fitsInt32(sum.number))
    return b_.pointerAdd(b_.pointerAdd(pointer, sum.input), sum.number);
  for (const Opcode opcode : {G_SHL, G_MUL}) {
    const WithConstant scaled = match(opcode, offset);
    const WithConstant sum = scaled ? match(G_ADD, scaled.input) : WithConstant();
    if (!sum || !fitsSigned(sum.number, 12) || scaled.number < 0 ||
        scaled.number > (opcode == G_SHL ? 16 : 1 << 16))
      continue;
    const Value element = b_.pointerAdd(pointer, b_.binary(opcode, sum.input, scaled.number));
    return b_.pointerAdd(
        element, opcode == G_SHL ? sum.number << scaled.number : sum.number * scaled.number);
  }
  if (const WithConstant inner = match(G_PTR_ADD, pointer))
    return b_.pointerAdd(b_.pointerAdd(inner.input, offset), inner.number);
  return {};
}

Value Folder::foldExtract(Inst inst) {
  constexpr int kMostInserts = 4;
  Value vector = inst.use(0);
  const auto lane = static_cast<uint64_t>(constantOf(inst.use(1)).value_or(-1));
  if (lane >= typeOf(vector).lanes()) return {};
  for (int step = 0; step < kMostInserts && opcodeOf(vector) == G_INSERT_VECTOR_ELT; ++step) {
    const Inst insert = function().defOf(vector);
    if (!function().isConstant(insert.use(2))) return {};
    if (isSame(insert.use(2), inst.use(1))) return insert.use(1);
    vector = insert.use(0);
  }
  return opcodeOf(vector) == G_BUILD_VECTOR ? function().defOf(vector).use(lane) : Value();
}

}  // namespace lathe::opt
