// Turns LLVM's x86 intrinsics into rows, and checks the operands of the intrinsics that name rows.
#include <algorithm>

#include "isel/legalize/vector/packer.h"
#include "isel/x86/legalize/vector_unit.h"

namespace lathe::x86 {

using namespace mir;
using isel::Packer;
using isel::registerType;

namespace {

enum class Handling : uint8_t {
  /// The row has the same operands.
  Direct,
  /// The row takes the one input twice.
  InPlace,
  /// The row takes the two inputs in the other order.
  Swapped,
  /// The count is an i32, which need not be a constant.
  ShiftByNumber,
  /// The sign of each lane of the third input chooses between the first two.
  BlendBySign,
  FullFence,
  MaskedLoad,
  MaskedStore,
  PlainLoad,
  /// It only speeds up later SSE code, which the selector sees to by itself.
  Nothing,
  /// These give a flag that the row sets. `NeitherFlag` is for neither zero nor carry.
  ZeroFlag,
  CarryFlag,
  NeitherFlag,
  OverflowFlag,
  SignFlag,
  /// These compare the first lanes, and give an i32.
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
};

struct Intrinsic {
  Handling handling;
  Opcode row;
};

/// These follow the rows among the machine's intrinsics.
constexpr auto kIntrinsics = std::to_array<Intrinsic>({
#define INTRINSIC(name, handling, row) {Handling::handling, row},
#include "isel/x86/vector_intrinsics.def"
#undef INTRINSIC
});

bool isRegister(Type type, unsigned bits) {
  return Packer::holds(type) && type.element().isScalar() && !Packer::isMask(type) &&
         type.bits() == bits;
}

bool fitsLetter(const Function& function, Letter letter, Value value, unsigned widest) {
  const Type type = function.typeOf(value);
  const std::optional<int64_t> number = function.constantOf(value);
  switch (letter) {
    case Letter::NoResult: return false;
    case Letter::Narrow:
    case Letter::InXmm0:
    case Letter::LowHalf: return isRegister(type, 128);
    case Letter::Integer: return type == s64 || type == s32 || type == s16 || type == s8;
    case Letter::Flag:
    case Letter::InEax:
    case Letter::InEcx:
    case Letter::InEdx: return type == s32;
    case Letter::Condition:
    case Letter::Immediate: return number.has_value();
    case Letter::Count: return number || isRegister(type, 128);
    case Letter::Base:
    case Letter::Address:
    case Letter::AddressInRdi: return type == p0;
    default: return isRegister(type, widest);
  }
}

unsigned widestOperandOf(const Function& function, Inst inst) {
  const auto isWide = [&](Operand each) {
    return each.isValue() && function.typeOf(each.value()).bits() > 128;
  };
  return std::ranges::any_of(inst.operands(), isWide) ? 256 : 128;
}

bool operandsFit(const Function& function, const VectorRow& row, Inst inst) {
  const unsigned widest = widestOperandOf(function, inst);
  if (inst.inputs().size() != row.inputCount() + 1) return false;
  if (inst.defCount != (row.result() == Letter::NoResult ? 0 : 1)) return false;
  const Letter result = row.result() == Letter::Gathered ? row.input(0) : row.result();
  if (inst.defCount == 1 && !fitsLetter(function, result, inst.def(), widest)) return false;
  for (size_t at = 0; at < row.inputCount(); ++at) {
    if (!fitsLetter(function, row.input(at), inst.use(at + 1), widest)) return false;
  }
  return !row.hasEffect() || inst.opcode == G_INTRINSIC_W_SIDE_EFFECTS;
}

}  // namespace

bool isSelectableIntrinsic(Features features, const Function& function, Inst inst) {
  const IntrinsicId intrinsic = inst.input(0).intrinsic();
  if (intrinsic.index() >= kFirstVectorIntrinsic + kVectorRows.size()) return false;
  const Opcode opcode = kVectorTable.opcodeOf(intrinsic);
  const VectorRow& row = kVectorTable[opcode];
  if (!row.isThere(features, widestOperandOf(function, inst)) ||
      !operandsFit(function, row, inst)) {
    return false;
  }
  // SSE reads only three bits of a compare's condition.
  const bool compares = opcode == Cmpps || opcode == Cmppd || opcode == Cmpss || opcode == Cmpsd;
  return !compares || features.contains(Feature::Avx) ||
         (*function.constantOf(inst.use(3)) & ~7) == 0;
}

/// A load takes a pointer, a mask and what the other lanes get; a store a vector, a pointer and a
/// mask.
Value VectorUnit::lowerMasked(Inst inst, bool isLoad) {
  if (inst.inputs().size() != 4 || inst.defCount != (isLoad ? 1 : 0)) r.refuse();
  const Value data = inst.use(isLoad ? 3 : 1);
  const Value pointer = inst.use(isLoad ? 1 : 2);
  const Value mask = inst.use(isLoad ? 2 : 3);
  const Type type = typeOf(data);
  const unsigned bits = type.elementBits();
  if (!has(Level::Avx) || !Packer::holds(type) || bits < 32 || typeOf(pointer) != p0 ||
      typeOf(mask) != type.withElement(s1) || (isLoad && typeOf(inst.def()) != type)) {
    r.refuse();
  }
  Packer packer(r);
  const Packer::Registers registers = packer.registersOf(data);
  const Packer::Registers masks = packer.registersOf(mask, bits);
  const Type each = typeOf(registers[0]);
  for (size_t at = 0; at < registers.size(); ++at) {
    const unsigned lanes = type.lanes() - at * each.lanes();
    Value active = masks[at];
    if (lanes < each.lanes()) {
      active = apply(G_AND, active,
                     constantByLane(each, [&](unsigned lane) { return -(lane < lanes); }));
    }
    const Value address = r.pointerAdd(pointer, static_cast<int64_t>(at * each.bytes()));
    if (!isLoad) {
      op(bits == 32 ? MaskedStorePs : MaskedStorePd, Type(), {address, active, registers[at]});
      continue;
    }
    const Value loaded = op(bits == 32 ? MaskedLoadPs : MaskedLoadPd, each, {active, address});
    const std::optional<isel::VectorBits> others = bitsOf(registers[at]);
    registers[at] = others && others->isZero() ? loaded : blend(active, loaded, registers[at]);
  }
  return isLoad ? packer.assemble(type, registers) : Value();
}

Value VectorUnit::lowerIntrinsic(Inst inst) {
  const size_t index = inst.input(0).intrinsic().index() - kFirstVectorIntrinsic;
  const std::string_view unfit = "the CPU's features lack it, or its operands do not fit it";
  if (index < kVectorRows.size() || inst.defCount > 1) r.refuse(unfit);
  const auto [handling, row] = kIntrinsics[index - kVectorRows.size()];
  if (handling == Handling::MaskedLoad || handling == Handling::MaskedStore) {
    return lowerMasked(inst, handling == Handling::MaskedLoad);
  }
  const Type type = inst.defCount == 1 ? typeOf(inst.def()) : Type();
  std::vector<Value> inputs;
  for (const Operand input : inst.inputs().subspan(1)) inputs.push_back(input.value());
  const auto takesRegisters = [&](size_t count) {
    return inputs.size() == count && std::ranges::all_of(inputs, [&](Value input) {
             return typeOf(input) == typeOf(inputs[0]) &&
                    r.rules().vectors.isRegister(typeOf(input));
           });
  };

  if (handling == Handling::Nothing && !type) return {};
  if (handling == Handling::PlainLoad) {
    if (!type || inputs.size() != 1 || typeOf(inputs[0]) != p0) r.refuse(unfit);
    return r.load(type, inputs[0], {});
  }
  if (handling == Handling::FullFence) {
    const Operand access = Access{.ordering = Ordering::SeqCst};
    if (type) r.refuse(unfit);
    r.emit(G_FENCE, 0, {&access, 1});
    return {};
  }
  if (handling == Handling::BlendBySign) {
    if (!takesRegisters(3) || type != typeOf(inputs[0])) r.refuse(unfit);
    return blend(isGreater(zeroLike(inputs[2]), inputs[2]), inputs[1], inputs[0]);
  }
  if (handling >= Handling::Equal) {
    constexpr std::array kPredicates = {Predicate::FOeq, Predicate::FUne, Predicate::FOlt,
                                        Predicate::FOle, Predicate::FOgt, Predicate::FOge};
    if (!takesRegisters(2) || type != s32) r.refuse(unfit);
    const auto firstLane = [&](Value value) {
      return extract(as(row == Cmpss ? 32 : 64, value), 0);
    };
    const Value lhs = firstLane(inputs[0]);
    const Predicate predicate =
        kPredicates[static_cast<size_t>(handling) - static_cast<size_t>(Handling::Equal)];
    return r.resize(G_ZEXT, s32, r.compare(predicate, lhs, firstLane(inputs[1])));
  }
  if (handling >= Handling::ZeroFlag) {
    constexpr std::array kConditions = {Condition::Equal, Condition::Below, Condition::Above,
                                        Condition::Overflow, Condition::Sign};
    inputs.push_back(number(static_cast<int>(
        kConditions[static_cast<size_t>(handling) - static_cast<size_t>(Handling::ZeroFlag)])));
  }
  if (handling == Handling::Swapped) std::ranges::reverse(inputs);
  if (handling == Handling::InPlace && inputs.size() == 1) inputs.push_back(inputs[0]);
  if (handling == Handling::ShiftByNumber && inputs.size() == 2 && typeOf(inputs[1]) == s32) {
    const std::optional<int64_t> known = r.function().constantOf(inputs[1]);
    inputs[1] = known ? number(std::min<uint32_t>(*known, 255))
                      : build(registerType(128, 64), std::array{r.resize(G_ZEXT, s64, inputs[1])});
  }

  std::vector<Operand> operands;
  if (type) operands.emplace_back(r.function().addValue(type));
  operands.emplace_back(kVectorTable.intrinsicOf(row));
  operands.insert(operands.end(), inputs.begin(), inputs.end());
  r.emit(kVectorTable[row].hasEffect() ? G_INTRINSIC_W_SIDE_EFFECTS : G_INTRINSIC, inst.defCount,
         operands);
  return type ? operands[0].value() : Value();
}

}  // namespace lathe::x86
