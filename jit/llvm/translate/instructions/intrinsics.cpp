// Intrinsics. Most are one generic instruction, and have a row in a table.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/translate/gpu.h"
#include "jit/llvm/translate/instructions/bfloat.h"
#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/translate/limits.h"
#include "jit/llvm/versions.h"

namespace lathe::jit::translate {
namespace {

using mir::Operand;
using mir::Shape;

struct Row {
  id::ID intrinsic;
  mir::Opcode opcode;
};

/// The opcode's shape says what becomes of the arguments.
constexpr auto kRows = std::to_array<Row>({
    {id::abs, G_ABS},
    {id::smin, G_SMIN},
    {id::smax, G_SMAX},
    {id::umin, G_UMIN},
    {id::umax, G_UMAX},
    {id::scmp, G_SCMP},
    {id::ucmp, G_UCMP},
    {id::bswap, G_BSWAP},
    {id::bitreverse, G_BITREVERSE},
    {id::ctpop, G_CTPOP},
    {id::ptrmask, G_PTRMASK},
    {id::sadd_sat, G_SADDSAT},
    {id::uadd_sat, G_UADDSAT},
    {id::ssub_sat, G_SSUBSAT},
    {id::usub_sat, G_USUBSAT},
    {id::sshl_sat, G_SSHLSAT},
    {id::ushl_sat, G_USHLSAT},
    {id::sadd_with_overflow, G_SADDO},
    {id::uadd_with_overflow, G_UADDO},
    {id::ssub_with_overflow, G_SSUBO},
    {id::usub_with_overflow, G_USUBO},
    {id::smul_with_overflow, G_SMULO},
    {id::umul_with_overflow, G_UMULO},

    {id::fabs, G_FABS},
    {id::copysign, G_FCOPYSIGN},
    {id::sqrt, G_FSQRT},
    {id::fma, G_FMA},
    {id::minnum, G_FMINNUM},
    {id::maxnum, G_FMAXNUM},
    {id::minimum, G_FMINIMUM},
    {id::maximum, G_FMAXIMUM},
    {id::minimumnum, G_FMINIMUMNUM},
    {id::maximumnum, G_FMAXIMUMNUM},
    {id::atan2, G_FATAN2},
    {id::floor, G_FFLOOR},
    {id::ceil, G_FCEIL},
    {id::rint, G_FRINT},
    {id::nearbyint, G_FNEARBYINT},
    {id::trunc, G_INTRINSIC_TRUNC},
    {id::round, G_INTRINSIC_ROUND},
    {id::roundeven, G_INTRINSIC_ROUNDEVEN},
    {id::sin, G_FSIN},
    {id::cos, G_FCOS},
    {id::tan, G_FTAN},
    {id::asin, G_FASIN},
    {id::acos, G_FACOS},
    {id::atan, G_FATAN},
    {id::sinh, G_FSINH},
    {id::cosh, G_FCOSH},
    {id::tanh, G_FTANH},
    {id::exp, G_FEXP},
    {id::exp2, G_FEXP2},
    {id::exp10, G_FEXP10},
    {id::log, G_FLOG},
    {id::log2, G_FLOG2},
    {id::log10, G_FLOG10},
    {id::pow, G_FPOW},
    {id::powi, G_FPOWI},
    {id::ldexp, G_FLDEXP},
    {id::is_fpclass, G_IS_FPCLASS},
    {id::fptosi_sat, G_FPTOSI_SAT},
    {id::fptoui_sat, G_FPTOUI_SAT},

    {id::vector_reduce_add, G_VECREDUCE_ADD},
    {id::vector_reduce_mul, G_VECREDUCE_MUL},
    {id::vector_reduce_and, G_VECREDUCE_AND},
    {id::vector_reduce_or, G_VECREDUCE_OR},
    {id::vector_reduce_xor, G_VECREDUCE_XOR},
    {id::vector_reduce_smin, G_VECREDUCE_SMIN},
    {id::vector_reduce_smax, G_VECREDUCE_SMAX},
    {id::vector_reduce_umin, G_VECREDUCE_UMIN},
    {id::vector_reduce_umax, G_VECREDUCE_UMAX},
    {id::vector_reduce_fmin, G_VECREDUCE_FMIN},
    {id::vector_reduce_fmax, G_VECREDUCE_FMAX},
    {id::vector_reduce_fminimum, G_VECREDUCE_FMINIMUM},
    {id::vector_reduce_fmaximum, G_VECREDUCE_FMAXIMUM},
    {id::vector_reduce_fadd, G_VECREDUCE_SEQ_FADD},
    {id::vector_reduce_fmul, G_VECREDUCE_SEQ_FMUL},

    {id::memcpy, G_MEMCPY},
    {id::memcpy_inline, G_MEMCPY},
    {id::memmove, G_MEMMOVE},
    {id::memset, G_MEMSET},
    {id::memset_inline, G_MEMSET},
    {id::prefetch, G_PREFETCH},
    {id::stacksave, G_STACKSAVE},
    {id::stackrestore, G_STACKRESTORE},
    {id::vastart, G_VASTART},
    {id::vacopy, G_VACOPY},
    {id::trap, G_TRAP},
    {id::ubsantrap, G_TRAP},
    {id::debugtrap, G_DEBUGTRAP},
});

using mir::kNoOpcode;

/// The rows, indexed by intrinsic.
constexpr auto kOpcodes = [] {
  std::array<mir::Opcode, std::ranges::max(kRows, {}, &Row::intrinsic).intrinsic + 1> opcodes{};
  opcodes.fill(kNoOpcode);
  for (const Row& row : kRows) opcodes[row.intrinsic] = row.opcode;
  return opcodes;
}();

/// Those that only inform LLVM's optimiser or a debugger, and have no result.
bool isMarker(id::ID intrinsic) {
  switch (intrinsic) {
    case id::assume:
    case id::experimental_noalias_scope_decl:
    case id::invariant_end:
    case id::var_annotation:
    case id::dbg_declare:
    case id::dbg_value:
    case id::dbg_assign:
    case id::dbg_label:
    case id::pseudoprobe:
    case id::fake_use:
    case id::sideeffect:
    case id::donothing:
    case id::vaend: return true;
    default: return false;
  }
}

/// Unlike a plain product, one that reports overflow is spelt out at every width.
void checkProduct(Type type) {
  if (isHuge(type) && type.bits() > mir::kMaxHugeProductBits) {
    fail("a product with overflow of more than ", mir::kMaxHugeProductBits,
         " bits is not supported");
  }
}

class IntrinsicCall {
 public:
  IntrinsicCall(Context& context, const llvm::CallInst& call)
      : context_(context), builder_(context.builder), call_(call) {}

  void translateAs(mir::Opcode opcode) {
    const mir::OpcodeInfo& info = mir::infoOf(opcode);
    if (info.has(mir::kFloatInputs) && isCalledStrictly(context_, call_, opcode)) {
      return context_.bind(&call_, translateStrictly(context_, call_));
    }
    if (info.has(mir::kFloatInputs) && isBfloat(*call_.getOperand(0))) {
      return context_.bind(&call_, computeOnBfloats(opcode));
    }
    if (opcode == G_STACKSAVE || opcode == G_STACKRESTORE) {
      context_.function().attributes.keepsFramePointer = true;
    }
    switch (info.shape) {
      case Shape::Overflow: {
        const auto [lhs, rhs] = arguments<2>();
        if (opcode == G_SMULO || opcode == G_UMULO) checkProduct(builder_.typeOf(lhs));
        const mir::Flagged result = builder_.withOverflow(opcode, lhs, rhs);
        return context_.bindPair(&call_, result.value, result.flag);
      }
      case Shape::BulkMemory: return emitBulkMemory(opcode);
      case Shape::Prefetch: return emitPrefetch();
      case Shape::Nullary: return builder_.emitEffect(opcode, {});
      case Shape::PointerInput: return builder_.emitEffect(opcode, {argument(0)});
      case Shape::PointerPair: return builder_.emitEffect(opcode, {argument(0), argument(1)});
      case Shape::Reduce:
        // That of one lane is its input, which has flags of its own.
        if (builder_.typeOf(argument(0)) == resultType()) return context_.bind(&call_, argument(0));
        [[fallthrough]];
      default: return context_.bind(&call_, withFloatFlags(context_, call_, compute(opcode)));
    }
  }

  /// For an intrinsic without a row. False if it is unknown.
  bool expand(id::ID intrinsic) {
    if (intrinsic == id::sincos) {
      const Value angle = number(0);
      const Value sine = builder_.unary(G_FSIN, angle);
      bindNumbers(sine, builder_.unary(G_FCOS, angle));
      return true;
    }
    if (intrinsic == id::modf) {
      splitAtPoint();
      return true;
    }
    if (intrinsic == id::ssa_copy) {
      context_.bind(&call_, context_.bindingOf(call_.getOperand(0)));
      return true;
    }
    const Value result = expandValue(intrinsic);
    if (result) context_.bind(&call_, result);
    return static_cast<bool>(result);
  }

 private:
  Value argument(unsigned at) { return context_.valueOf(call_.getOperand(at)); }
  /// The same, but a bfloat becomes a float. `rounded` takes a result back to the first one's type.
  Value number(unsigned at) { return operandOf(context_, call_.getOperand(at)); }
  Value rounded(Value result) { return resultFor(context_, *call_.getOperand(0), result); }
  void bindNumbers(Value first, Value second) {
    first = rounded(first);
    context_.bindPair(&call_, first, rounded(second));
  }
  /// In order, so that the output does not depend on which compiler built Lathe.
  template <unsigned kCount>
  std::array<Value, kCount> arguments() {
    std::array<Value, kCount> values;
    for (unsigned at = 0; at < kCount; ++at) values[at] = argument(at);
    return values;
  }
  int32_t immediate(unsigned at) const {
    return static_cast<int32_t>(
        llvm::cast<llvm::ConstantInt>(call_.getOperand(at))->getZExtValue());
  }
  Type resultType() { return context_.layouts.typeOf(call_.getType()); }

  Value compute(mir::Opcode opcode) {
    const Type type = resultType();
    switch (mir::infoOf(opcode).shape) {
      case Shape::Unary: return builder_.unary(opcode, argument(0));
      case Shape::Convert: return builder_.cast(opcode, type, argument(0));
      case Shape::PointerResult: return builder_.emit(opcode, type, {});
      case Shape::Binary: {
        const auto [lhs, rhs] = arguments<2>();
        return builder_.binary(opcode, lhs, rhs);
      }
      case Shape::Ternary: {
        const auto [first, second, third] = arguments<3>();
        return builder_.ternary(opcode, first, second, third);
      }
      case Shape::ClassTest:
        return builder_.emit(opcode, type, {argument(0), Operand::ofImm(immediate(1))});
      case Shape::Reduce: return builder_.emit(opcode, type, {argument(0)});
      case Shape::OrderedReduce: {
        const auto [start, vector] = arguments<2>();
        if (builder_.typeOf(vector) != type) return builder_.emit(opcode, type, {start, vector});
        return builder_.binary(opcode == G_VECREDUCE_SEQ_FADD ? G_FADD : G_FMUL, start, vector);
      }
      default: return builder_.emit(opcode, type, {argument(0), argument(1)});
    }
  }

  Value computeOnBfloats(mir::Opcode opcode) {
    // These only touch the sign, which a half has in the same place.
    if (opcode == G_FABS || opcode == G_FCOPYSIGN) return compute(opcode);
    const Shape shape = mir::infoOf(opcode).shape;
    const Value first = number(0);
    const Type floats = builder_.typeOf(first);
    switch (shape) {
      case Shape::Unary: return rounded(builder_.unary(opcode, first));
      case Shape::Convert: return builder_.cast(opcode, resultType(), first);
      case Shape::ClassTest:
        return builder_.emit(opcode, resultType(), {first, Operand::ofImm(immediate(1))});
      case Shape::Ternary: {
        const Value second = number(1);
        return fusedBfloat(builder_, first, second, number(2));
      }
      case Shape::Reduce:
        return rounded(floats.isVector() ? builder_.emit(opcode, mir::s32, {first}) : first);
      case Shape::OrderedReduce: {
        Value total = argument(0);
        for (const Value lane : context_.lanesOf(number(1))) {
          total = rounded(builder_.binary(opcode == G_VECREDUCE_SEQ_FADD ? G_FADD : G_FMUL,
                                          widenBfloat(builder_, total), lane));
        }
        return total;
      }
      default: return rounded(builder_.emit(opcode, floats, {first, number(1)}));
    }
  }

  Value expandValue(id::ID intrinsic) {
    switch (intrinsic) {
      case id::ctlz: return compute(immediate(1) != 0 ? G_CTLZ_ZERO_UNDEF : G_CTLZ);
      case id::cttz: return compute(immediate(1) != 0 ? G_CTTZ_ZERO_UNDEF : G_CTTZ);
      case id::fshl: return funnelShift(G_FSHL, G_ROTL);
      case id::fshr: return funnelShift(G_FSHR, G_ROTR);
      case id::fmuladd: return multiplyAdd();
      case id::canonicalize: return canonical();
      case id::lround:
      case id::llround: return roundToInteger(G_INTRINSIC_ROUND);
      case id::lrint:
      case id::llrint: return roundToInteger(G_FRINT);
      case id::load_relative: return loadRelative();
      case id::readcyclecounter: return readCycleCounter();

      case id::expect: context_.expectation = &call_; return argument(0);
      // No pass looks through it.
      case id::arithmetic_fence: return builder_.unary(G_FREEZE, argument(0));
      case id::expect_with_probability:
      case id::annotation:
      case id::ptr_annotation:
      case id::launder_invariant_group:
      case id::strip_invariant_group:
      case id::threadlocal_address: return argument(0);

      case id::invariant_start: return builder_.undefined(resultType());
      case id::get_dynamic_area_offset: return context_.zero(resultType());
      case id::allow_runtime_check:
      case id::allow_ubsan_check: return builder_.constant(mir::s1, 1);
      // What LLVM's optimiser has left of this is not known.
      case id::objectsize: return builder_.constant(resultType(), immediate(1) != 0 ? 0 : -1);
      case id::is_constant: return isConstant();
      default: return {};
    }
  }

  /// Where the optimiser is to run, the answer waits for it. A branch on it must then fold.
  Value isConstant() {
    const llvm::Value* const source = call_.getOperand(0);
    const mir::FunctionAttributes& attributes = context_.function().attributes;
    const bool waits = context_.runsOptimizer && attributes.optimize && !attributes.isOptimized &&
                       !attributes.callsReturnsTwice && !attributes.hasStrictFloats &&
                       !llvm::isa<llvm::Constant>(source) && !source->getType()->isAggregateType();
    return waits ? builder_.emit(G_IS_CONSTANT, mir::s1, {argument(0)})
                 : builder_.constant(mir::s1, llvm::isa<llvm::ConstantData>(source));
  }

  Value funnelShift(mir::Opcode shift, mir::Opcode rotate) {
    const auto [high, low, count] = arguments<3>();
    return high == low ? builder_.binary(rotate, high, count)
                       : builder_.ternary(shift, high, low, count);
  }

  Value multiplyAdd() {
    if (fusesProducts(context_, resultType()) && !isBfloat(call_)) return compute(G_FMA);
    const Value factor = number(0);
    Value product = builder_.binary(G_FMUL, factor, number(1));
    if (isBfloat(call_)) product = widenBfloat(builder_, rounded(product));
    return rounded(builder_.binary(G_FADD, product, number(2)));
  }

  /// A product with 1 makes a signalling NaN quiet, and changes no other number.
  Value canonical() {
    if (isBfloat(call_)) return rounded(number(0));
    const llvm::APFloat one(call_.getType()->getScalarType()->getFltSemantics(), 1);
    const Value factor = context_.constant(resultType(), one.bitcastToAPInt(), G_FCONSTANT);
    return builder_.binary(G_FMUL, argument(0), factor);
  }

  Value readCycleCounter() {
    const mir::IntrinsicId intrinsic =
        context_.function().machine().intrinsicNamed("llvm.readcyclecounter");
    return intrinsic ? builder_.emit(G_INTRINSIC_W_SIDE_EFFECTS, mir::s64, {intrinsic}) : Value();
  }

  Value roundToInteger(mir::Opcode rounding) {
    const Value whole = builder_.unary(rounding, number(0));
    return builder_.cast(G_FPTOSI, resultType(), whole);
  }

  /// `modf`. The fraction has the sign of the input, and is zero for an infinity.
  void splitAtPoint() {
    const Value input = number(0);
    const Value whole = builder_.unary(G_INTRINSIC_TRUNC, input);
    const Value rest = builder_.binary(G_FSUB, input, whole);
    const Value zero = context_.zero(builder_.typeOf(input), /*isFloat=*/true);
    const Value isWhole = builder_.compare(mir::Predicate::FOeq, input, whole);
    const Value fraction = builder_.select(isWhole, zero, rest);
    bindNumbers(builder_.binary(G_FCOPYSIGN, fraction, input), whole);
  }

  Value loadRelative() {
    const auto [table, offset] = arguments<2>();
    const Value entry = builder_.pointerAdd(table, builder_.resize(G_SEXT, mir::s64, offset));
    const Value distance = builder_.load(mir::s32, entry, {Align(4)});
    return builder_.pointerAdd(table, builder_.cast(G_SEXT, mir::s64, distance));
  }

  void emitBulkMemory(mir::Opcode opcode) {
    const auto [to, from, size] = arguments<3>();
    llvm::Align align = call_.getParamAlign(0).valueOrOne();
    if (opcode != G_MEMSET) align = std::min(align, call_.getParamAlign(1).valueOrOne());
    const mir::Access access{Align(align.value()), immediate(3) != 0};
    const Value bytes = builder_.resize(G_ZEXT, mir::s64, size);
    const id::ID intrinsic = call_.getIntrinsicID();
    if (intrinsic == id::memcpy_inline) opcode = G_MEMCPY_INLINE;
    if (intrinsic == id::memset_inline) opcode = G_MEMSET_INLINE;
    builder_.emitEffect(opcode, {to, from, bytes, access});
  }

  void emitPrefetch() {
    const bool isForData = immediate(3) != 0;
    if (!isForData) return;
    builder_.emitEffect(G_PREFETCH,
                        {argument(0), Operand::ofImm(immediate(1)), Operand::ofImm(immediate(2))});
  }

  Context& context_;
  mir::Builder& builder_;
  const llvm::CallInst& call_;
};

}  // namespace

mir::Opcode opcodeOfIntrinsic(unsigned intrinsic) {
  return intrinsic < kOpcodes.size() ? kOpcodes[intrinsic] : kNoOpcode;
}

bool fusesProducts(const Context& context, Type type) {
  const mir::Function& function = context.function();
  const bool hasInstruction =
      isArm(function.machine().arch) || function.attributes.features.contains(Feature::Fma);
  return context.mayFuseMultiplyAdd && hasInstruction &&
         (type.element() == mir::s32 || type.element() == mir::s64 ||
          (type.element() == mir::s16 && function.machine().isGpu()));
}

void translateIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic) {
  if (isMarker(intrinsic) || translateMarker(context, call, intrinsic)) return;
  IntrinsicCall translator(context, call);
  const mir::Opcode opcode = opcodeOfIntrinsic(intrinsic);
  if (opcode != kNoOpcode) return translator.translateAs(opcode);
  if (translateLaneIntrinsic(context, call, intrinsic) || translator.expand(intrinsic)) return;
  if (translateFloatEnvironment(context, call, intrinsic)) return;
  if (translateTargetIntrinsic(context, call)) return;
  for (const auto translate : {translateRuntimeIntrinsic, translateShuffleIntrinsic,
                               translateWideArithmetic, translateRegisterIntrinsic}) {
    if (translate(context, call, intrinsic)) return;
  }
  fail("the intrinsic '", std::string_view(call.getCalledOperand()->getName()),
       "' is not supported");
}

}  // namespace lathe::jit::translate
