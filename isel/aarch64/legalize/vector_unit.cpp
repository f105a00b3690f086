#include "isel/aarch64/legalize/vector_unit.h"

#include <algorithm>

#include "isel/aarch64/vector_rows.h"
#include "isel/legalize/vector/unit.h"

namespace lathe::aarch64 {

using namespace mir;
using isel::Pattern;
using isel::registerType;
using isel::Resize;
using isel::VectorBits;

namespace {

/// The form that takes the high half follows the one that takes the low.
Opcode forHalf(Opcode low, bool isHigh) { return static_cast<Opcode>(low + (isHigh ? 1 : 0)); }

class Neon final : public isel::VectorUnit {
 public:
  using VectorUnit::VectorUnit;

  Value compare(Predicate predicate, Value lhs, Value rhs) override {
    using enum Predicate;
    switch (predicate) {
      case Eq: return op(VCmeq, {lhs, rhs});
      case Sgt: return op(VCmgt, {lhs, rhs});
      case Sge: return op(VCmge, {lhs, rhs});
      case Ugt: return op(VCmhi, {lhs, rhs});
      case Uge: return op(VCmhs, {lhs, rhs});
      case FOeq: return op(VFcmeq, {lhs, rhs});
      case FOgt: return op(VFcmgt, {lhs, rhs});
      case FOge: return op(VFcmge, {lhs, rhs});
      case FOne:
      case FOrd: {
        const Value above = compare(predicate == FOne ? FOgt : FOge, lhs, rhs);
        return apply(G_OR, above, compare(FOgt, rhs, lhs));
      }
      default: break;
    }
    if (predicate == Ne || (isFloat(predicate) && holdsFor(predicate, outcome::kUnordered))) {
      return invert(compare(inverted(predicate), lhs, rhs));
    }
    return compare(swapped(predicate), rhs, lhs);
  }

  Value widen(Resize resize, Value value, bool isHigh) override {
    const Opcode row = resize == Resize::Float      ? VFcvtl
                       : resize == Resize::Unsigned ? VUxtl
                                                    : VSxtl;
    const Value wide = op(forHalf(row, isHigh), doubled(value), {value});
    return resize == Resize::IntegerAndDouble ? apply(G_SITOFP, wide) : wide;
  }

  Value narrow(Resize resize, Value low, Value high) override {
    const bool hasHigh = !r.isUndefined(high);
    if (resize == Resize::Float) {
      const Value first = op(VFcvtn, registerType(128, 32), {low});
      return hasHigh ? op(VFcvtn2, {first, high}) : first;
    }
    if (resize == Resize::IntegerAndDouble) {
      low = apply(G_FPTOSI, low);
      if (hasHigh) high = apply(G_FPTOSI, high);
    }
    return VectorUnit::narrow(resize, low, high);
  }

  /// Each lane keeps its own bit, and their sum has them all. A byte has room for only eight.
  Value bitsOfMask(Value mask) override {
    Value bits =
        apply(G_AND, mask, constantByLane(typeOf(mask), [](unsigned at) { return 1 << at % 8; }));
    if (laneBitsOf(bits) == 8) {
      bits = as(16, shuffle(bits, bits, Pattern(16, [](int at) { return at / 2 + at % 2 * 8; })));
    }
    if (laneBitsOf(bits) == 64) bits = as(32, bits);
    return r.resize(G_ZEXT, s32, extract(op(VAddv, {bits}), 0));
  }

  Value combineLanes(Opcode step, Value value) override {
    if (laneBitsOf(value) == 64) return {};
    switch (step) {
      case G_ADD: return op(VAddv, {value});
      case G_SMIN: return op(VSminv, {value});
      case G_SMAX: return op(VSmaxv, {value});
      case G_UMIN: return op(VUminv, {value});
      case G_UMAX: return op(VUmaxv, {value});
      default: return {};
    }
  }

  Value lowerIntrinsic(Inst inst) override { return lowerNeonIntrinsic(r, inst); }

 private:
  Value op(Opcode row, Type type, Inputs inputs) {
    return emitIntrinsic(kVectorTable.intrinsicOf(row), type, inputs, false);
  }
  /// The result has the first input's type.
  Value op(Opcode row, Inputs inputs) { return op(row, typeOf(*inputs.begin()), inputs); }
  Type doubled(Value value) const { return registerType(128, 2 * laneBitsOf(value)); }

  Value mix(Value mask, Value ifSet, Value ifClear) override {
    return op(VBsl, {mask, ifSet, ifClear});
  }

  Value shift(Opcode opcode, Value value, Value counts) {
    if (const std::optional<int64_t> known = splatNumberOf(counts)) {
      const int64_t count = *known & (laneBitsOf(value) - 1);
      if (count == 0) return value;
      return op(opcode == G_SHL ? VShl : opcode == G_LSHR ? VUshr : VSshr, {value, number(count)});
    }
    if (opcode == G_SHL) return op(VUshl, {value, counts});
    const std::optional<VectorBits> known = bitsOf(counts);
    const Value negated =
        known ? constantByLane(typeOf(value),
                               [&](unsigned at) { return -known->lane(laneBitsOf(value), at); })
              : op(VNeg, {counts});
    return op(opcode == G_LSHR ? VUshl : VSshl, {value, negated});
  }

  /// The low words of 64-bit lanes, if the high ones are known to be zero.
  Value asWords(Value value) {
    const Inst def = r.function().defOf(value);
    const auto isRow = [&](Opcode row) {
      return def.opcode == G_INTRINSIC && def.input(0).intrinsic() == kVectorTable.intrinsicOf(row);
    };
    const auto fitsWord = [&](Value constant) {
      return static_cast<uint64_t>(splatNumberOf(constant).value_or(-1)) >> 32 == 0;
    };
    const auto isNarrowed = [&] {
      return isRow(VUxtl2) || (def.opcode == G_AND && fitsWord(def.use(1))) ||
             (isRow(VUshr) && *r.function().constantOf(def.use(2)) >= 32);
    };
    if (isRow(VUxtl)) return def.use(1);
    if (def.opcode == G_AND && splatNumberOf(def.use(1)) == 0xffff'ffff) {
      value = def.use(0);
    } else if (!fitsWord(value) && !isNarrowed()) {
      return {};
    }
    if (const std::optional<int64_t> known = splatNumberOf(value))
      return constant(registerType(128, 32), *known);
    return narrow(Resize::Unsigned, value, value);
  }

  /// NEON has no product of 64-bit lanes.
  Value multiplyDoubleWords(Value lhs, Value rhs) {
    const Value left = asWords(lhs);
    const Value right = asWords(rhs);
    if (left && right) return op(VUmull, typeOf(lhs), {left, right});
    const Value crossed = apply(G_MUL, as(32, lhs), op(VRev64, {as(32, rhs)}));
    const Value high = apply(G_SHL, op(VUaddlp, typeOf(lhs), {crossed}), 32);
    const Value lowOfLeft = narrow(Resize::Unsigned, lhs, lhs);
    return apply(G_ADD, high,
                 op(VUmull, typeOf(lhs), {lowOfLeft, narrow(Resize::Unsigned, rhs, rhs)}));
  }

  Value highProduct(Opcode row, Value lhs, Value rhs) {
    const unsigned bits = laneBitsOf(lhs);
    if (bits == 64) return {};
    const Value low = as(bits, op(row, doubled(lhs), {lhs, rhs}));
    return op(VUzp2, {low, as(bits, op(forHalf(row, true), doubled(lhs), {lhs, rhs}))});
  }

  Value expand(Opcode opcode, Value first, Value second) override {
    const unsigned bits = laneBitsOf(first);
    switch (opcode) {
      case G_SHL:
      case G_LSHR:
      case G_ASHR: return shift(opcode, first, second);
      case G_MUL: return multiplyDoubleWords(first, second);
      case G_UMULH: return highProduct(VUmull, first, second);
      case G_SMULH: return highProduct(VSmull, first, second);
      case G_BITREVERSE: return as(bits, apply(G_BITREVERSE, as(8, apply(G_BSWAP, first))));
      case G_CTPOP: {
        Value count = apply(G_CTPOP, as(8, first));
        while (laneBitsOf(count) < bits) count = op(VUaddlp, doubled(count), {count});
        return count;
      }
      default: return {};
    }
  }

  /// None if no one instruction does it with the inputs in this order.
  Value permuteAtOnce(Value first, Value second, const Pattern& pattern) {
    const int size = pattern.size();
    for (const int odd : {0, 1}) {
      if (pattern.interleavesFrom(odd * size / 2)) return op(forHalf(VZip1, odd), {first, second});
      if (pattern.takesEveryOtherFrom(odd)) return op(forHalf(VUzp1, odd), {first, second});
      if (pattern.matches([&](int at) { return (at & ~1) + odd + at % 2 * size; })) {
        return op(forHalf(VTrn1, odd), {first, second});
      }
    }
    if (const std::optional<int> start = pattern.startOfRun()) {
      return op(VExt, {first, second, number(*start * pattern.laneBits() / 8)});
    }
    for (int changed = 0; changed < size; ++changed) {
      const int lane = pattern[changed];
      if (lane < 0 || !pattern.matches([&](int at) { return at == changed ? lane : at; })) continue;
      return op(VIns, {first, number(changed), lane < size ? first : second, number(lane % size)});
    }
    return {};
  }

  Value permute(Value first, Value second, const Pattern& pattern) override {
    const bool isUnary = !pattern.readsSecond();
    if (const std::optional<int> lane = pattern.repeatedLane())
      return op(VDup, {first, number(*lane)});
    for (const auto& [row, span] : {std::pair(VRev16, 16U), {VRev32, 32U}, {VRev64, 64U}}) {
      const int last = static_cast<int>(span / pattern.laneBits()) - 1;
      if (last > 0 && pattern.matches([&](int at) { return at ^ last; })) return op(row, {first});
    }
    if (const Value done = permuteAtOnce(first, second, pattern)) return done;
    if (const Value done = isUnary ? Value() : permuteAtOnce(second, first, pattern.swapped())) {
      return done;
    }
    // An index past the table gives zero from `tbl`, and leaves the byte alone in `tbx`.
    const auto indicesInto = [&](int input) {
      const Pattern bytes = pattern.partFrom(input).inBytes();
      return constantByLane(registerType(128, 8), [&](int at) { return bytes[at]; });
    };
    const Value ofFirst = op(VTbl, {first, indicesInto(0)});
    return isUnary ? ofFirst : op(VTbx, {ofFirst, second, indicesInto(1)});
  }
};

bool hasInstruction(Features /*features*/, Opcode opcode, Type type) {
  return opcode == G_INSERT_VECTOR_ELT ||
         kVectorTable.find(opcode, type.elementBits()) != kNoOpcode;
}

bool isSelectableIntrinsic(Features /*features*/, const Function& function, Inst inst) {
  if (inst.input(0).intrinsic().index() >= kFirstVectorIntrinsic + kVectorRows.size()) return false;
  const VectorRow& row = kVectorTable[kVectorTable.opcodeOf(inst.input(0).intrinsic())];
  if (inst.defCount != 1 || inst.inputs().size() != row.letters.size()) return false;
  const auto isRegister = [&](Value value) {
    return vectorRules().isRegister(function.typeOf(value));
  };
  for (size_t at = 0; at + 1 < row.letters.size(); ++at) {
    const Value input = inst.use(at + 1);
    if (!(row.takesImmediate(at) ? function.constantOf(input).has_value() : isRegister(input))) {
      return false;
    }
  }
  return isRegister(inst.def()) && row.hasLanes(narrowestLanesOf(function, inst));
}

std::unique_ptr<isel::VectorUnit> makeUnit(isel::Rewriter& rewriter) {
  return std::make_unique<Neon>(rewriter);
}

}  // namespace

isel::VectorRules vectorRules() {
  return {128, kFirstVectorIntrinsic, hasInstruction, isSelectableIntrinsic, makeUnit};
}

}  // namespace lathe::aarch64
