#include "isel/amdgpu/legalize/rewrite_intrinsic.h"

#include <vector>

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/generation.h"
#include "isel/amdgpu/intrinsics.h"
#include "mir/limits.h"

namespace lathe::amdgpu {

using namespace mir;

namespace {

constexpr unsigned kWidestPiece = 128;

class IntrinsicRewriter {
 public:
  IntrinsicRewriter(Editor& editor, Inst inst)
      : editor_(editor),
        function_(editor.function()),
        inst_(inst),
        row_(rowFor(intrinsicOf(inst))) {}

  bool run() {
    const auto isOversize = [&](Operand each) {
      return each.isValue() && editor_.typeOf(each.value()).bits() > kMaxIntegerBits;
    };
    if (std::ranges::any_of(inst_.operands(), isOversize)) refuse();
    if (row_.kind == IntrinsicRow::Kind::Buffer) {
      rewriteBufferAccess();
      return true;
    }
    if (row_.letters.starts_with('v') && inst_.defCount == 1 && resultType() != s32) {
      editor_.replace(inst_.def(), moveWordByWord());
      return true;
    }
    const auto isVector = [&](Operand each) {
      return each.isValue() && editor_.typeOf(each.value()).isVector();
    };
    if (row_.kind != IntrinsicRow::Kind::Special && inst_.defCount == 1 &&
        std::ranges::any_of(inst_.operands(), isVector)) {
      // Its size would choose the instruction for one wider float.
      if (row_.isBySize) refuse();
      editor_.replace(inst_.def(), computeOnBits());
      return true;
    }
    checkIntrinsic(function_, inst_);
    const Value result = expand();
    if (result) editor_.replace(inst_.def(), result);
    return static_cast<bool>(result);
  }

 private:
  [[noreturn]] void refuse() const { refuseOperands(function_, inst_); }
  Type resultType() const { return editor_.typeOf(inst_.def()); }
  Value word(int64_t number) { return editor_.constant(s32, number); }
  Value asBits(Value value) {
    return editor_.castBits(Type::scalar(editor_.typeOf(value).bits()), value);
  }
  Value call(Opcode opcode, Type type, std::initializer_list<Operand> inputs) {
    return editor_.emit(opcode, type, inputs);
  }
  /// The same intrinsic on other operands.
  void repeat(size_t defCount, std::span<const Operand> operands) {
    editor_.emitInst(inst_.opcode, defCount, operands);
    checkIntrinsic(function_, editor_.latest());
  }

  Value moveWordByWord() {
    const size_t dataCount = std::ranges::count(row_.letters, 'v') - 1;
    if (inst_.inputs().size() <= dataCount) refuse();
    std::vector<std::vector<Value>> data;
    for (size_t at = 1; at <= dataCount; ++at) {
      if (editor_.typeOf(inst_.use(at)) != resultType()) refuse();
      data.push_back(buildWords(editor_, inst_.use(at)));
    }
    std::vector<Operand> operands(inst_.operands().begin(), inst_.operands().end());
    std::vector<Value> results;
    for (size_t word = 0; word < data[0].size(); ++word) {
      operands[0] = results.emplace_back(function_.addValue(s32));
      for (size_t at = 0; at < dataCount; ++at) operands[2 + at] = data[at][word];
      repeat(1, operands);
    }
    return buildFromWords(editor_, resultType(), results);
  }

  static Type pieceOf(Type type) {
    return Type::scalar(type.bits() % kWidestPiece == 0 ? kWidestPiece : type.bits());
  }

  Value computeOnBits() {
    const Type piece = pieceOf(resultType());
    std::vector<Value> results(resultType().bits() / piece.bits());
    for (Value& result : results) result = function_.addValue(piece);
    std::vector<Operand> operands(results.begin(), results.end());
    operands.push_back(inst_.input(0));
    for (const Operand input : inst_.inputs().subspan(1)) {
      const Type type = editor_.typeOf(input.value());
      std::vector<Value> pieces(type.bits() / pieceOf(type).bits());
      editor_.unmerge(editor_.castBits(Type::vector(pieces.size(), pieceOf(type)), input.value()),
                      pieces);
      operands.insert(operands.end(), pieces.begin(), pieces.end());
    }
    repeat(results.size(), operands);
    return editor_.castBits(resultType(),
                            editor_.merge(Type::vector(results.size(), piece), results));
  }

  void rewriteBufferAccess() {
    const size_t dataCount =
        std::ranges::count(row_.letters, '*') - (row_.access == G_STORE ? 0 : 1);
    if (inst_.inputs().size() != dataCount + 5 ||
        inst_.defCount != (row_.access == G_STORE ? 0 : 1))
      refuse();
    std::vector<Operand> operands(inst_.operands().begin(), inst_.operands().end());
    for (Operand& input : std::span(operands).subspan(inst_.defCount + 1))
      input = asBits(input.value());
    if (row_.access == G_LOAD || row_.access == G_STORE) return transferInPieces(operands);

    if (row_.access == G_SUB) {
      operands[1] = operandFor(Intrinsic::BufferAdd);
      operands[2] = editor_.binary(G_SUB, editor_.constant(editor_.typeOf(operands[2].value()), 0),
                                   operands[2].value());
    } else if (resultType().isVector()) {
      if (row_.access != G_ATOMICRMW_FADD || resultType() != Type::vector(2, s16)) refuse();
      operands[1] = operandFor(Intrinsic::BufferAddHalves);
    }
    operands[0] = function_.addValue(Type::scalar(resultType().bits()));
    repeat(1, operands);
    editor_.replace(inst_.def(), editor_.castBits(resultType(), operands[0].value()));
  }

  /// The hardware checks the range word by word, so pieces behave as the whole would.
  void transferInPieces(std::vector<Operand>& operands) {
    const bool loads = row_.access == G_LOAD;
    Operand& data = operands[loads ? 0 : 1];
    Operand& offset = operands[operands.size() - 3];
    const Value start = offset.value();
    const Type whole = Type::scalar(editor_.typeOf(data.value()).bits());
    if (whole.bits() % 8 != 0 || editor_.typeOf(start) != s32) refuse();
    // Every piece is a whole number of these.
    const Type unit = Type::scalar(std::min(1U << std::countr_zero(whole.bits()), kWidestPiece));
    std::vector<Value> units(whole.bits() / unit.bits());
    if (units.size() > Type::kMaxLanes) refuse();
    if (!loads)
      editor_.unmerge(editor_.castBits(Type::vector(units.size(), unit), data.value()), units);
    for (size_t done = 0; done < units.size();) {
      const size_t count =
          std::bit_floor(std::min<size_t>(units.size() - done, kWidestPiece / unit.bits()));
      const std::span<Value> piece = std::span(units).subspan(done, count);
      const Type type = Type::scalar(count * unit.bits());
      data = loads ? function_.addValue(type) : editor_.merge(type, piece);
      offset = editor_.binary(G_ADD, start, static_cast<int64_t>(done * unit.bytes()));
      repeat(inst_.defCount, operands);
      if (loads) editor_.unmerge(data.value(), piece);
      done += count;
    }
    if (loads)
      editor_.replace(
          inst_.def(),
          editor_.castBits(resultType(), editor_.merge(Type::vector(units.size(), unit), units)));
  }

  /// None for an intrinsic that stays.
  Value expand() {
    switch (intrinsicOf(inst_)) {
      case Intrinsic::Ballot: return ballot(inst_.use(1));
      case Intrinsic::CompareBallot:
      case Intrinsic::FloatCompareBallot: return ballot(compare());
      case Intrinsic::WaveSize: return word(function_.machine().laneCount);
      case Intrinsic::IsShared: return isInAperture(Intrinsic::SharedBase);
      case Intrinsic::IsPrivate: return isInAperture(Intrinsic::PrivateBase);
      case Intrinsic::WriteLane: return writeLane();
      case Intrinsic::MakeDescriptor: return makeDescriptor();
      case Intrinsic::CycleCounter: return readCycleCounter();
      case Intrinsic::SteadyCounter: return readSteadyCounter();
      case Intrinsic::ItemX:
      case Intrinsic::ItemY:
      case Intrinsic::ItemZ:
        return possibleInItemId(function_, *asInput(intrinsicOf(inst_))) == 0 ? word(0) : Value();
      default: return {};
    }
  }

  Value ballot(Value flag) {
    if (!resultType().isScalar()) refuse();
    return editor_.resize(G_ZEXT, resultType(), buildBallot(editor_, flag));
  }

  Value compare() {
    using enum Predicate;
    // LLVM numbers the predicates of floats as MIR does, and those of integers from 32.
    constexpr std::array kOfIntegers = {Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle};
    constexpr uint64_t kFloatCount = 16;
    const auto number = static_cast<uint64_t>(*function_.constantOf(inst_.use(3)));
    const Type type = editor_.typeOf(inst_.use(1));
    const bool onFloats = intrinsicOf(inst_) == Intrinsic::FloatCompareBallot;
    const bool exists = onFloats
                            ? number < kFloatCount && (type == s16 || type == s32 || type == s64)
                            : number - 32 < kOfIntegers.size();
    if (!exists || type.isVector() || type != editor_.typeOf(inst_.use(2))) refuse();
    return editor_.compare(onFloats ? static_cast<Predicate>(number) : kOfIntegers[number - 32],
                           inst_.use(1), inst_.use(2));
  }

  Value isInAperture(Intrinsic base) {
    if (editor_.typeOf(inst_.use(1)) != p0) refuse();
    const Value high = buildWords(editor_, inst_.use(1))[1];
    return editor_.compare(Predicate::Eq, high, call(G_INTRINSIC, s32, {operandFor(base)}));
  }

  /// `v_writelane` would write a lane that is turned off, where the register may hold another
  /// value.
  Value writeLane() {
    if (editor_.typeOf(inst_.use(1)) != resultType() ||
        editor_.typeOf(inst_.use(3)) != resultType())
      refuse();
    const unsigned lanes = function_.machine().laneCount;
    Value own = call(G_INTRINSIC, s32, {operandFor(Intrinsic::CountBelowLow), word(-1), word(0)});
    if (lanes > 32)
      own = call(G_INTRINSIC, s32, {operandFor(Intrinsic::CountBelowHigh), word(-1), own});
    const Value chosen = editor_.binary(G_AND, inst_.use(2), lanes - 1);
    return editor_.select(editor_.compare(Predicate::Eq, own, chosen), inst_.use(1), inst_.use(3));
  }

  Value makeDescriptor() {
    if (resultType() != p8 || !editor_.typeOf(inst_.use(3)).isScalar()) refuse();
    const std::vector<Value> address = buildWords(editor_, inst_.use(1));
    const Value stride = editor_.binary(G_SHL, editor_.resize(G_ZEXT, s32, inst_.use(2)), 16);
    const Value high = editor_.binary(G_OR, editor_.binary(G_AND, address[1], 0xffff), stride);
    const Value size = editor_.resize(G_ZEXT, s32, inst_.use(3));
    return editor_.castBits(
        p8, call(G_INTRINSIC, s128,
                 {operandFor(Intrinsic::Descriptor), address[0], high, size, inst_.use(4)}));
  }

  Value readCycleCounter() {
    const Generation& generation = generationOf(gpuOf(function_));
    if (generation.cyclesLow == 0)
      return call(G_INTRINSIC_W_SIDE_EFFECTS, s64, {operandFor(Intrinsic::MemoryTime)});
    const auto read = [&](unsigned which, unsigned bits) {
      return call(G_INTRINSIC_W_SIDE_EFFECTS, s32,
                  {operandFor(Intrinsic::ReadRegister), word((bits - 1) << 11 | which)});
    };
    constexpr unsigned kShortCounterBits = 20;
    if (generation.cyclesHigh == 0)
      return editor_.resize(G_ZEXT, s64, read(generation.cyclesLow, kShortCounterBits));
    // If the upper half has moved on meanwhile, the moment at which it did is as good as any.
    const Value before = read(generation.cyclesHigh, 32);
    const Value low = read(generation.cyclesLow, 32);
    const Value high = read(generation.cyclesHigh, 32);
    const Value isSteady = editor_.compare(Predicate::Eq, before, high);
    return editor_.merge(s64, std::array{editor_.select(isSteady, low, word(0)), high});
  }

  Value readSteadyCounter() {
    constexpr int kGetRealTime = 131;
    if (hasRow(gpuOf(function_), s_memrealtime))
      return call(G_INTRINSIC_W_SIDE_EFFECTS, s64, {operandFor(Intrinsic::RealTime)});
    return call(G_INTRINSIC_W_SIDE_EFFECTS, s64,
                {operandFor(Intrinsic::AskMessage), word(kGetRealTime)});
  }

  Editor& editor_;
  Function& function_;
  Inst inst_;
  const IntrinsicRow& row_;
};

}  // namespace

bool rewriteIntrinsic(Editor& editor, Inst inst) { return IntrinsicRewriter(editor, inst).run(); }

}  // namespace lathe::amdgpu
