// Intrinsics that have no generic instruction and are done one lane at a time.

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/translate/gpu.h"
#include "jit/llvm/translate/instructions/bfloat.h"
#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/versions.h"

namespace lathe::jit::translate {
namespace {

/// Where the lanes of a masked access are in memory.
enum class Spread : uint8_t {
  /// Each at its own place in one vector.
  InPlace,
  /// The active ones side by side.
  Packed,
  /// Each at its own pointer.
  Scattered,
};

std::span<Value> lanesOfArgument(Context& context, const llvm::CallInst& call, unsigned at) {
  return context.lanesOf(context.valueOf(call.getOperand(at)));
}

std::span<Value> laneAddresses(Context& context, Spread spread, Value base, Type element,
                               std::span<const Value> mask) {
  if (spread == Spread::Scattered) return context.lanesOf(base);
  if (element.bits() % 8 != 0) fail("masked lanes that are not whole bytes are not supported");
  mir::Builder& builder = context.builder;
  const std::span<Value> addresses = context.allocate(mask.size());
  addresses[0] = base;
  for (size_t at = 1; at < mask.size(); ++at) {
    if (spread == Spread::InPlace) {
      addresses[at] = builder.pointerAdd(base, static_cast<int64_t>(at * element.bytes()));
    } else {
      const Value next = builder.pointerAdd(addresses[at - 1], int64_t{element.bytes()});
      addresses[at] = builder.select(mask[at - 1], next, addresses[at - 1]);
    }
  }
  return addresses;
}

/// Puts what `emit` makes in a block of its own that runs only if `condition` is set. Returns that
/// block, and leaves the builder in a new one after it.
template <typename Emit>
mir::BlockId emitIf(mir::FunctionBuilder& builder, Value condition, Emit emit) {
  const mir::BlockId active = builder.addBlock();
  const mir::BlockId after = builder.addBlock();
  builder.branch(condition, active, after);
  builder.setBlock(active);
  emit();
  builder.jump(after);
  builder.setBlock(after);
  return active;
}

// The masks are found from the end, since LLVM has had an alignment before them.

/// None unless the CPU has an instruction for such vectors.
mir::IntrinsicId maskedAccess(Context& context, std::string_view name, Spread spread, Type type) {
  const mir::Function& function = context.function();
  const bool suits = spread == Spread::InPlace && type.isVector() &&
                     (type.elementBits() == 32 || type.elementBits() == 64) &&
                     function.attributes.features.contains(Feature::Avx);
  return suits ? function.machine().intrinsicNamed(name) : mir::IntrinsicId();
}

void translateMaskedLoad(Context& context, const llvm::CallInst& call, Spread spread) {
  mir::FunctionBuilder& builder = context.builder;
  const Type type = context.layouts.typeOf(call.getType());
  const auto argument = [&](unsigned at) { return context.valueOf(call.getOperand(at)); };
  if (const mir::IntrinsicId load = maskedAccess(context, "llvm.masked.load", spread, type)) {
    return context.bind(&call, builder.emit(G_INTRINSIC_W_SIDE_EFFECTS, type,
                                            {load, argument(0), argument(call.arg_size() - 2),
                                             argument(call.arg_size() - 1)}));
  }
  const std::span<const Value> mask = lanesOfArgument(context, call, call.arg_size() - 2);
  const std::span<Value> lanes = lanesOfArgument(context, call, call.arg_size() - 1);
  const std::span<const Value> addresses =
      laneAddresses(context, spread, context.valueOf(call.getOperand(0)), type.element(), mask);
  for (size_t at = 0; at < lanes.size(); ++at) {
    const mir::BlockId before = builder.block();
    Value loaded;
    const mir::BlockId active = emitIf(
        builder, mask[at], [&] { loaded = builder.load(type.element(), addresses[at], {}); });
    const Value either = builder.phi(type.element());
    builder.addPhiInput(either, before, lanes[at]);
    builder.addPhiInput(either, active, loaded);
    lanes[at] = either;
  }
  context.bind(&call, context.fromLanes(type, lanes));
}

void translateMaskedStore(Context& context, const llvm::CallInst& call, Spread spread) {
  mir::FunctionBuilder& builder = context.builder;
  const auto argument = [&](unsigned at) { return context.valueOf(call.getOperand(at)); };
  const Type type = builder.typeOf(argument(0));
  if (const mir::IntrinsicId store = maskedAccess(context, "llvm.masked.store", spread, type)) {
    return builder.emitEffect(G_INTRINSIC_W_SIDE_EFFECTS,
                              {store, argument(0), argument(1), argument(call.arg_size() - 1)});
  }
  const std::span<const Value> lanes = lanesOfArgument(context, call, 0);
  const std::span<const Value> mask = lanesOfArgument(context, call, call.arg_size() - 1);
  const std::span<const Value> addresses = laneAddresses(
      context, spread, context.valueOf(call.getOperand(1)), builder.typeOf(lanes[0]), mask);
  for (size_t at = 0; at < lanes.size(); ++at) {
    emitIf(builder, mask[at], [&] { builder.store(lanes[at], addresses[at], {}); });
  }
}

/// The number of the first lane that is not zero, or how many lanes there are.
Value firstActiveLane(Context& context, const llvm::CallInst& call) {
  mir::Builder& builder = context.builder;
  const Type type = context.layouts.typeOf(call.getType());
  const std::span<const Value> lanes = lanesOfArgument(context, call, 0);
  Value first = builder.constant(type, std::ssize(lanes));
  for (int64_t at = std::ssize(lanes) - 1; at >= 0; --at) {
    const Value isActive = builder.compare(mir::Predicate::Ne, lanes[at], 0);
    first = builder.select(isActive, builder.constant(type, at), first);
  }
  return first;
}

Value lastActiveElement(Context& context, const llvm::CallInst& call) {
  const std::span<const Value> lanes = lanesOfArgument(context, call, 0);
  const std::span<const Value> mask = lanesOfArgument(context, call, 1);
  Value last = context.valueOf(call.getOperand(2));
  for (size_t at = 0; at < lanes.size(); ++at) {
    last = context.builder.select(mask[at], lanes[at], last);
  }
  return last;
}

Value reverseLanes(Context& context, const llvm::CallInst& call) {
  const std::span<Value> lanes = lanesOfArgument(context, call, 0);
  std::ranges::reverse(lanes);
  return context.fromLanes(context.layouts.typeOf(call.getType()), lanes);
}

/// The C library's `frexp` hands the exponent back through a pointer.
std::pair<Value, Value> fractionAndExponent(Context& context, Value number) {
  mir::Builder& builder = context.builder;
  const Type real = builder.typeOf(number);
  if (real == mir::s16) {
    const auto [fraction, exponent] =
        fractionAndExponent(context, builder.cast(G_FPEXT, mir::s32, number));
    return {builder.cast(G_FPTRUNC, real, fraction), exponent};
  }
  if (context.function().machine().isGpu()) {
    if (real.bits() > 64) fail("a GPU has no floats of ", real.bits(), " bits");
    return {emitTargetIntrinsic(context, "llvm.amdgcn.frexp.mant", real, number),
            emitTargetIntrinsic(context, "llvm.amdgcn.frexp.exp", mir::s32, number)};
  }
  const Align align(mir::s32.bytes());
  const Value cell = builder.stackAllocate(mir::s32.bytes(), align);
  const Value fraction = callMath(context, "frexp", {number, cell});
  return {fraction, builder.load(mir::s32, cell, {align})};
}

void splitExponent(Context& context, const llvm::CallInst& call) {
  const std::span<const Leaf> results =
      context.layouts.leavesOf(context.layouts.of(call.getType()));
  if (results[0].type.lanes() != results[1].type.lanes()) fail("each lane needs one exponent");
  const std::span<Value> fractions = context.lanesOf(operandOf(context, call.getOperand(0)));
  const std::span<Value> exponents = context.allocate(fractions.size());
  for (size_t at = 0; at < fractions.size(); ++at) {
    const auto [fraction, exponent] = fractionAndExponent(context, fractions[at]);
    fractions[at] = resultFor(context, *call.getOperand(0), fraction);
    exponents[at] = context.builder.resize(G_SEXT, results[1].type.element(), exponent);
  }
  const Value fraction = context.fromLanes(results[0].type, fractions);
  context.bindPair(&call, fraction, context.fromLanes(results[1].type, exponents));
}

}  // namespace

bool translateLaneIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic) {
  switch (intrinsic) {
    case id::masked_load: translateMaskedLoad(context, call, Spread::InPlace); break;
    case id::masked_expandload: translateMaskedLoad(context, call, Spread::Packed); break;
    case id::masked_gather: translateMaskedLoad(context, call, Spread::Scattered); break;
    case id::masked_store: translateMaskedStore(context, call, Spread::InPlace); break;
    case id::masked_compressstore: translateMaskedStore(context, call, Spread::Packed); break;
    case id::masked_scatter: translateMaskedStore(context, call, Spread::Scattered); break;
    case id::frexp: splitExponent(context, call); break;
    case id::vector_reverse: context.bind(&call, reverseLanes(context, call)); break;
    case id::experimental_cttz_elts: context.bind(&call, firstActiveLane(context, call)); break;
    case id::experimental_vector_extract_last_active:
      context.bind(&call, lastActiveElement(context, call));
      break;
    default: return false;
  }
  return true;
}

}  // namespace lathe::jit::translate
