// Turns LLVM's NEON intrinsics into rows. Those work on whole registers, so a scalar or a vector of
// 64 bits goes in the low lanes of one, and the other lanes compute junk.
#include <algorithm>
#include <vector>

#include "isel/aarch64/legalize/vector_unit.h"
#include "isel/aarch64/vector_rows.h"
#include "isel/legalize/vector/packer.h"

namespace lathe::aarch64 {

using namespace mir;
using isel::Packer;
using isel::Pattern;
using isel::registerType;

namespace {

enum class Handling : uint8_t {
  /// The row has the same operands.
  Direct,
  /// The second input has one constant in every lane, which the row takes as an immediate.
  ByConstant,
  /// The third input picks the lane of the second that all lanes of the first meet.
  ByLane,
  /// The integers may be wider or narrower than the floats.
  ToSigned,
  ToUnsigned,
  /// The row combines neighbours, in the two inputs laid end to end.
  Pairwise,
  /// The row is pairwise, and is repeated until one lane is left. That may be extended.
  Fold,
  SignedFold,
  LongSum,
  /// The indices come last, after the registers of the table.
  Table,
};

struct Intrinsic {
  Handling handling;
  Opcode row;
};

/// These follow the rows among the machine's intrinsics.
constexpr auto kIntrinsics = std::to_array<Intrinsic>({
#define INTRINSIC(name, handling, row) {Handling::handling, row},
#include "isel/aarch64/vector_intrinsics.def"
#undef INTRINSIC
});

class Lowering {
 public:
  Lowering(isel::Rewriter& rewriter, Inst inst)
      : r_(rewriter), packer_(rewriter), unit_(packer_.unit) {
    require(inst.defCount == 1 && inst.inputs().size() > 1);
    type_ = r_.typeOf(inst.def());
    require(fitsRegister(type_));
    for (const Operand input : inst.inputs().subspan(1)) inputs_.push_back(input.value());
  }

  Value lower(Handling handling, Opcode row) {
    switch (handling) {
      case Handling::Direct: return direct(row);
      case Handling::ByConstant: return byConstant(row);
      case Handling::ByLane: return byLane(row);
      case Handling::ToSigned: return toInteger(row, VSqxtn);
      case Handling::ToUnsigned: return toInteger(row, VUqxtn);
      case Handling::Pairwise: return pairwise(row);
      case Handling::Fold: return fold(row, G_ZEXT);
      case Handling::SignedFold: return fold(row, G_SEXT);
      case Handling::LongSum: return longSum(row);
      case Handling::Table: return lookUp(row);
    }
    return {};
  }

 private:
  void require(bool holds) const {
    if (!holds) r_.refuse("its operands do not fit it");
  }

  static bool fitsRegister(Type type) {
    const unsigned bits = type.elementBits();
    return type.element().isScalar() && std::has_single_bit(bits) && bits >= 8 && bits <= 64 &&
           (!type.isVector() || type.bits() == 64 || type.bits() == 128);
  }

  Value inRegister(Value value) {
    const Type type = r_.typeOf(value);
    require(fitsRegister(type));
    if (type.isVector()) return packer_.registersOf(value)[0];
    return unit_.build(registerType(128, type.bits()), {&value, 1});
  }

  Value resultFrom(Value whole) {
    return type_.isVector() ? packer_.assemble(type_, {&whole, 1}) : unit_.extract(whole, 0);
  }

  /// The legalizer refuses it if the row has no such lanes.
  Value op(Opcode row, unsigned laneBits, std::span<const Value> inputs) {
    const Value result = r_.function().addValue(registerType(128, laneBits));
    std::vector<Operand> operands = {result, kVectorTable.intrinsicOf(row)};
    operands.insert(operands.end(), inputs.begin(), inputs.end());
    r_.emit(G_INTRINSIC, 1, operands);
    return result;
  }
  Value op(Opcode row, unsigned laneBits, std::initializer_list<Value> inputs) {
    return op(row, laneBits, std::span(inputs));
  }

  Value lowHalves(Value first, Value second) {
    return unit_.as(unit_.laneBitsOf(first),
                    op(VZip1, 64, {unit_.as(64, first), unit_.as(64, second)}));
  }

  /// An overloaded intrinsic may have types for which the row would do something else.
  void checkLanes(const VectorRow& row) const {
    unsigned narrowest = 0;
    const auto check = [&](char letter, Type type) {
      if (letter != 'V' && letter != 'L' && letter != 'W' && letter != '.') return;
      const unsigned bits = type.elementBits() / (letter == 'W' ? 2 : 1);
      require((narrowest == 0 || bits == narrowest) && (letter != 'L' || type.bits() <= 64) &&
              (letter != '.' || !type.isVector()));
      narrowest = bits;
    };
    require(inputs_.size() + 1 == row.letters.size());
    check(row.letters[0], type_);
    for (size_t at = 0; at < inputs_.size(); ++at)
      check(row.letters[at + 1], r_.typeOf(inputs_[at]));
  }

  Value direct(Opcode row) {
    checkLanes(kVectorTable[row]);
    for (size_t at = 0; at < inputs_.size(); ++at) {
      if (!kVectorTable[row].takesImmediate(at)) inputs_[at] = inRegister(inputs_[at]);
    }
    return resultFrom(op(row, type_.elementBits(), inputs_));
  }

  Value byConstant(Opcode row) {
    const std::span<const Value> lanes = r_.lanesOf(inputs_.back());
    const std::optional<int64_t> count = r_.function().constantOf(lanes[0]);
    require(count && std::ranges::all_of(lanes, [&](Value lane) {
              return r_.isUndefined(lane) || r_.function().constantOf(lane) == count;
            }));
    inputs_.back() = r_.constant(s32, *count);
    return direct(row);
  }

  Value byLane(Opcode row) {
    require(inputs_.size() == 3);
    const int64_t lane = r_.function().constantOf(inputs_[2]).value_or(-1);
    require(lane >= 0 && lane < r_.typeOf(inputs_[1]).lanes());
    const Value source = inRegister(inputs_[1]);
    const int lanes = static_cast<int>(r_.typeOf(source).lanes());
    inputs_[1] = unit_.shuffle(source, source,
                               Pattern(lanes, [&](int /*at*/) { return static_cast<int>(lane); }));
    inputs_.pop_back();
    return direct(row);
  }

  Value toInteger(Opcode row, Opcode saturate) {
    const Type from = r_.typeOf(inputs_[0]);
    if (from == s32 && type_ == s64) inputs_[0] = r_.cast(G_FPEXT, s64, inputs_[0]);
    if (from != s64 || type_ != s32) return direct(row);
    return resultFrom(op(saturate, 32, {op(row, 64, {inRegister(inputs_[0])})}));
  }

  Value pairwise(Opcode row) {
    require(inputs_.size() == 2 && type_.isVector());
    if (type_.bits() == 128) return direct(row);
    checkLanes(kVectorTable[row]);
    const Value first = inRegister(inputs_[0]);
    const Value both = lowHalves(first, inRegister(inputs_[1]));
    return resultFrom(op(row, type_.elementBits(), {both, both}));
  }

  Value fold(Opcode row, Opcode extension) {
    require(!type_.isVector());
    const Type from = r_.typeOf(inputs_[0]);
    Value rest = inRegister(inputs_[0]);
    for (unsigned lanes = from.lanes(); lanes > 1; lanes /= 2)
      rest = op(row, from.elementBits(), {rest, rest});
    return r_.resize(extension, type_, unit_.extract(rest, 0));
  }

  Value longSum(Opcode row) {
    const Type from = r_.typeOf(inputs_[0]);
    require(!type_.isVector() && from.isVector() && from.elementBits() < 64);
    Value lanes = inRegister(inputs_[0]);
    if (from.bits() == 64) lanes = lowHalves(lanes, unit_.constant(r_.typeOf(lanes), 0));
    const Value sum = unit_.extract(op(row, 2 * from.elementBits(), {lanes}), 0);
    return r_.resize(row == VSaddlv ? G_SEXT : G_ZEXT, type_, sum);
  }

  /// One register of the table at a time, since the allocator has no runs of registers. An index
  /// into an earlier one wraps round to far past the end, and `tbx` leaves its byte alone.
  Value lookUp(Opcode row) {
    require(type_.isVector() && type_.elementBits() == 8 && inputs_.size() > (row == VTbx ? 2 : 1));
    for (Value& input : inputs_) input = inRegister(input);
    std::span<const Value> tables = std::span(inputs_).first(inputs_.size() - 1);
    Value found;
    if (row == VTbx) {
      found = tables[0];
      tables = tables.subspan(1);
    }
    for (int64_t at = 0; at < std::ssize(tables); ++at) {
      const Value indices = at == 0 ? inputs_.back() : unit_.apply(G_SUB, inputs_.back(), 16 * at);
      found =
          found ? op(VTbx, 8, {found, tables[at], indices}) : op(VTbl, 8, {tables[at], indices});
    }
    return resultFrom(found);
  }

  isel::Rewriter& r_;
  Packer packer_;
  isel::VectorUnit& unit_;
  Type type_;
  std::vector<Value> inputs_;
};

}  // namespace

Value lowerNeonIntrinsic(isel::Rewriter& r, Inst inst) {
  const size_t index = inst.input(0).intrinsic().index() - kFirstVectorIntrinsic;
  if (index < kVectorRows.size()) r.refuse("its operands do not fit it");
  const auto [handling, row] = kIntrinsics[index - kVectorRows.size()];
  return Lowering(r, inst).lower(handling, row);
}

}  // namespace lathe::aarch64
