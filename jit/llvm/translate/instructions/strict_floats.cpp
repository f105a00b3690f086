// The constrained intrinsics, for code that tests the exception flags. A plain operation may be
// done in ways that raise more: on lanes that pad a register, or with a compare that signals on a
// quiet NaN. So these are built, lane by lane, from the few operations whose flags are exact.

#include <llvm/IR/IntrinsicInst.h>

#include "jit/llvm/translate/instructions/bfloat.h"
#include "jit/llvm/translate/instructions/instructions.h"

namespace lathe::jit::translate {
namespace {

namespace id = llvm::Intrinsic;
using mir::kNoOpcode;
using mir::Predicate;
using mir::s128;
using mir::s16;
using mir::s32;
using mir::s64;

/// The generic instruction that has the same value, or kNoOpcode if it takes several.
mir::Opcode opcodeOf(id::ID intrinsic) {
  switch (intrinsic) {
    case id::experimental_constrained_fadd: return G_FADD;
    case id::experimental_constrained_fsub: return G_FSUB;
    case id::experimental_constrained_fmul: return G_FMUL;
    case id::experimental_constrained_fdiv: return G_FDIV;
    case id::experimental_constrained_frem: return G_FREM;
    case id::experimental_constrained_fpext: return G_FPEXT;
    case id::experimental_constrained_fptrunc: return G_FPTRUNC;
    case id::experimental_constrained_sitofp: return G_SITOFP;
    case id::experimental_constrained_uitofp: return G_UITOFP;
    case id::experimental_constrained_fptosi: return G_FPTOSI;
    case id::experimental_constrained_fptoui: return G_FPTOUI;
    case id::experimental_constrained_fcmp:
    case id::experimental_constrained_fcmps: return G_FCMP;
#define FUNCTION(name, count, rounds, constrained) \
  case id::constrained: return opcodeOfIntrinsic(id::name);
#include <llvm/IR/ConstrainedOps.def>
    default: return opcodeOfIntrinsic(intrinsic);
  }
}

class StrictOperation {
 public:
  StrictOperation(Context& context, const llvm::CallInst& call)
      : context_(context),
        builder_(context.builder),
        machine_(context.function().machine()),
        call_(call),
        result_(context.layouts.typeOf(call.getType())),
        opcode_(opcodeOf(call.getIntrinsicID())) {
    if (is(id::experimental_constrained_fmuladd) && fusesProducts(context, result_)) {
      opcode_ = G_FMA;
    }
  }

  Value translate() {
    if (isBfloat(call_)) fail("a bfloat result has no exception flags and no rounding mode");
    std::vector<Value> inputs;
    for (const llvm::Value* argument : call_.args()) {
      if (!argument->getType()->isMetadataTy()) inputs.push_back(operandOf(context_, argument));
    }
    if (isExactOnVectors()) return apply(opcode_, result_, inputs);

    std::vector<std::span<const Value>> inputLanes;
    inputLanes.reserve(inputs.size());
    for (const Value input : inputs) inputLanes.emplace_back(context_.lanesOf(input));
    const std::span<Value> lanes = context_.allocate(result_.lanes());
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
      // The exponent of `powi` is one scalar for all lanes.
      for (size_t at = 0; at < inputs.size(); ++at) {
        inputs[at] = inputLanes[at][lane % inputLanes[at].size()];
      }
      lanes[lane] = pinned(computeLane(result_.element(), inputs));
    }
    return context_.fromLanes(result_, lanes);
  }

 private:
  bool is(id::ID intrinsic) const { return call_.getIntrinsicID() == intrinsic; }
  Type typeOf(Value value) const { return builder_.typeOf(value); }
  Value zeroLike(Value number) { return context_.zero(typeOf(number), /*isFloat=*/true); }

  /// It is an instruction of IEEE 754's own, and its vectors fill their registers.
  bool isExactOnVectors() const {
    constexpr std::array kBasic = {G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FSQRT, G_FMA};
    return std::ranges::count(kBasic, opcode_) != 0 && result_.bits() >= 128 &&
           std::has_single_bit(result_.lanes()) &&
           (result_.element() == s32 || result_.element() == s64);
  }

  /// It is computed here and once, however it is used. A compare would otherwise be repeated for
  /// each branch, or merge with a select into an instruction that signals.
  Value pinned(Value value) {
    value = builder_.unary(G_FREEZE, value);
    builder_.emitEffect(G_BARRIER, {value});
    return value;
  }

  Value apply(mir::Opcode opcode, Type type, std::span<const Value> inputs) {
    const std::vector<mir::Operand> operands(inputs.begin(), inputs.end());
    return builder_.emit(opcode, type, operands);
  }

  Value computeLane(Type type, std::span<const Value> inputs) {
    const bool roundsAway =
        is(id::experimental_constrained_lround) || is(id::experimental_constrained_llround);
    if (roundsAway || is(id::experimental_constrained_lrint) ||
        is(id::experimental_constrained_llrint)) {
      const Value whole =
          builder_.unary(roundsAway ? G_INTRINSIC_ROUND : G_FRINT, atLeastFloat(inputs[0]));
      return toInteger(G_FPTOSI, type, whole);
    }
    switch (opcode_) {
      case kNoOpcode: {
        if (!is(id::experimental_constrained_fmuladd)) fail("this intrinsic is not supported");
        const Value product = compute(G_FMUL, type, inputs.first(2));
        return compute(G_FADD, type, std::array{product, inputs[2]});
      }
      case G_FCMP: return compare(inputs[0], inputs[1]);
      case G_FPTOSI:
      case G_FPTOUI: return toInteger(opcode_, type, atLeastFloat(inputs[0]));
      case G_FPTOSI_SAT:
      case G_FPTOUI_SAT: return builder_.cast(opcode_, type, inputs[0]);
      case G_SITOFP:
      case G_UITOFP:
        return rounded(type, builder_.cast(opcode_, type == s16 ? s32 : type, inputs[0]));
      case G_FPTRUNC: return rounded(type, inputs[0]);
      case G_FPEXT:
        // A bfloat has become a float by a shift, which leaves a signalling NaN as it is.
        if (typeOf(inputs[0]) != type) return builder_.cast(G_FPEXT, type, inputs[0]);
        return builder_.binary(G_FMUL, inputs[0], builder_.floatConstant(type, 1));
      default: return compute(opcode_, type, inputs);
    }
  }

  Value atLeastFloat(Value number) {
    return typeOf(number) == s16 ? builder_.cast(G_FPEXT, s32, number) : number;
  }

  Value rounded(Type type, Value number) {
    if (type == s16 && typeOf(number) == s32 &&
        context_.function().attributes.features.contains(Feature::F16c)) {
      const mir::IntrinsicId convert = machine_.intrinsicNamed("f16c.to_half_strictly");
      return builder_.emit(G_INTRINSIC_W_SIDE_EFFECTS, s16, {convert, number});
    }
    return typeOf(number) == type ? number : builder_.cast(G_FPTRUNC, type, number);
  }

  /// An operation whose result has the type of its first input.
  Value compute(mir::Opcode opcode, Type type, std::span<const Value> inputs) {
    // A fused sum of halves is done in double, and takes no short cut from there.
    if (type == s16 && opcode != G_FMA) {
      const bool hasExponent = mir::infoOf(opcode).shape == mir::Shape::FloatAndInteger;
      const std::span<Value> floats = context_.copy(inputs);
      for (Value& each : floats.first(hasExponent ? 1 : floats.size())) each = atLeastFloat(each);
      return rounded(s16, compute(opcode, s32, floats));
    }
    if (opcode == G_FMINIMUMNUM || opcode == G_FMAXIMUMNUM) {
      const Value lhs = unlessNan(inputs[0], inputs[1]);
      return extremum(opcode == G_FMAXIMUMNUM, lhs, unlessNan(inputs[1], lhs));
    }
    if (isArm(machine_.arch) && type != s128) return apply(opcode, type, inputs);
    switch (opcode) {
      case G_FMINNUM: return callMath(context_, "fmin", {inputs[0], inputs[1]});
      case G_FMAXNUM: return callMath(context_, "fmax", {inputs[0], inputs[1]});
      case G_FMINIMUM:
      case G_FMAXIMUM: return extremum(opcode == G_FMAXIMUM, inputs[0], inputs[1]);
      default: return apply(opcode, type, inputs);
    }
  }

  /// It raises "invalid" only for a signalling NaN.
  Value compareQuietly(Predicate predicate, Value lhs, Value rhs) {
    if (typeOf(lhs) != s128) return pinned(builder_.compare(predicate, lhs, rhs));
    // The runtime's routines for order signal on any NaN, so they must not see one.
    const Value isUnordered = pinned(builder_.compare(Predicate::FUno, lhs, rhs));
    const Value first = builder_.select(isUnordered, zeroLike(lhs), lhs);
    const Value second = builder_.select(isUnordered, zeroLike(rhs), rhs);
    const bool holds = mir::holdsFor(predicate, mir::outcome::kUnordered);
    const Value ifOrdered = builder_.compare(predicate, first, second);
    return builder_.select(isUnordered, builder_.constant(mir::s1, holds ? 1 : 0), ifOrdered);
  }

  Value compare(Value lhs, Value rhs) {
    if (is(id::experimental_constrained_fcmps)) {
      raiseInvalidIf(compareQuietly(Predicate::FUno, lhs, rhs));
    }
    const auto predicate = llvm::cast<llvm::ConstrainedFPCmpIntrinsic>(call_).getPredicate();
    return compareQuietly(static_cast<Predicate>(predicate), lhs, rhs);
  }

  /// By converting a quiet NaN, or else zero.
  void raiseInvalidIf(Value condition) {
    pinned(builder_.cast(G_FPTOSI, s32, builder_.cast(G_SEXT, s32, condition)));
  }

  Value unlessNan(Value number, Value instead) {
    return builder_.select(compareQuietly(Predicate::FUno, number, number), instead, number);
  }

  /// `minimum` or `maximum`: a NaN wins, and -0 is below +0.
  Value extremum(bool isMaximum, Value lhs, Value rhs) {
    const Value isUnordered = compareQuietly(Predicate::FUno, lhs, rhs);
    const Value first = builder_.select(isUnordered, lhs, zeroLike(lhs));
    const Value nan = builder_.binary(G_FADD, first, builder_.select(isUnordered, rhs, first));
    const Value tie = builder_.binary(isMaximum ? G_AND : G_OR, lhs, rhs);
    const Value wins = compareQuietly(isMaximum ? Predicate::FOgt : Predicate::FOlt, lhs, rhs);
    const Value winner = builder_.select(wins, lhs, rhs);
    const Value number = builder_.select(compareQuietly(Predicate::FOeq, lhs, rhs), tie, winner);
    return builder_.select(isUnordered, nan, number);
  }

  /// A number that does not fit is invalid, though the conversion that stands in may take it.
  Value toInteger(mir::Opcode opcode, Type type, Value number) {
    const bool isSigned = opcode == G_FPTOSI;
    if (type.bits() > 64) {
      // Of libgcc's routines, only those for quads tell an exact result from an inexact one.
      const bool hasQuads = machine_.arch != Arch::AppleArm64;
      if (hasQuads && typeOf(number) != s128) number = builder_.cast(G_FPEXT, s128, number);
      return builder_.cast(opcode, type, number);
    }
    const bool checksRange = isArm(machine_.arch) || (isSigned && typeOf(number).bits() != 80);
    if ((type == s32 && checksRange) || (type == s64 && (checksRange || isSigned))) {
      return builder_.cast(opcode, type, number);
    }
    if (type == s64) {
      const Value minusOne = builder_.cast(G_SITOFP, typeOf(number), builder_.constant(s32, -1));
      raiseInvalidIf(compareQuietly(Predicate::FOle, number, minusOne));
      return builder_.cast(opcode, type, number);
    }
    const Value word = builder_.cast(G_FPTOSI, s64, number);
    const Value narrow = builder_.cast(G_TRUNC, type, word);
    const Value restored = builder_.cast(isSigned ? G_SEXT : G_ZEXT, s64, narrow);
    raiseInvalidIf(builder_.compare(Predicate::Ne, restored, word));
    return narrow;
  }

  Context& context_;
  mir::Builder& builder_;
  const mir::Machine& machine_;
  const llvm::CallInst& call_;
  Type result_;
  mir::Opcode opcode_;
};

}  // namespace

bool isCalledStrictly(const Context& context, const llvm::CallInst& call, mir::Opcode opcode) {
  using enum mir::Shape;
  const mir::OpcodeInfo& info = mir::infoOf(opcode);
  const bool mayRaise = info.has(mir::kFloatInputs) && opcode != G_FABS && opcode != G_FCOPYSIGN;
  const bool goesByLanes =
      info.shape == Unary || info.shape == Binary || info.shape == Ternary || info.shape == Convert;
  return mayRaise && goesByLanes && call.isStrictFP() && !isBfloat(call) &&
         !context.function().machine().isGpu();
}

Value translateStrictly(Context& context, const llvm::CallInst& call) {
  return StrictOperation(context, call).translate();
}

}  // namespace lathe::jit::translate
