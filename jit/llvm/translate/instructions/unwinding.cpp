// Landing pads and `resume`, and the intrinsics that look at frames and threads.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>

#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/versions.h"
#include "mir/clauses.h"

namespace lathe::jit::translate {
namespace {

using mir::Operand;
using mir::p0;

/// On both CPUs a frame record is the caller's frame pointer and then the return address.
constexpr int64_t kReturnAddressOffset = 8;

constexpr uint64_t kLongestFilter = 65535;

int32_t selectorOf(Context& context, const llvm::Value& type) {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(type.stripPointerCasts());
  const SymbolId symbol = constant ? context.symbols.namedBy(*constant) : SymbolId();
  if (!symbol && !(constant && constant->isNullValue()))
    fail("an exception's type must be a global or null");
  // With "any type" always first, the lists of a caller and a callee mostly agree, which inlining
  // needs.
  context.function().selectorFor({});
  return context.function().selectorFor(symbol);
}

/// The record of the frame that lies so many calls up.
Value frameAt(Context& context, const llvm::Value* depth) {
  constexpr uint64_t kDeepest = 4096;
  const uint64_t levels = depth ? llvm::cast<llvm::ConstantInt>(depth)->getZExtValue() : 0;
  if (levels > kDeepest) fail("a frame can be at most ", kDeepest, " calls up");
  Value frame = context.builder.emit(G_FRAME_ADDRESS, p0, {});
  for (uint64_t level = 0; level < levels; ++level)
    frame = context.builder.load(p0, frame, {Align(8)});
  return frame;
}

/// On AArch64 it may be signed, whether or not this function signs its own.
Value returnAddressIn(Context& context, Value frame) {
  mir::Builder& builder = context.builder;
  const Value saved = builder.load(p0, builder.pointerAdd(frame, kReturnAddressOffset), {Align(8)});
  const mir::IntrinsicId strip = context.function().machine().intrinsicNamed("pauth.strip");
  return strip ? builder.emit(G_INTRINSIC_W_SIDE_EFFECTS, p0, {strip, saved}) : saved;
}

Value valueOfIntrinsic(Context& context, const llvm::CallInst& call, id::ID intrinsic) {
  mir::Builder& builder = context.builder;
  const llvm::Value* argument = call.arg_empty() ? nullptr : call.getOperand(0);
  switch (intrinsic) {
    case id::eh_typeid_for: return builder.constant(mir::s32, selectorOf(context, *argument));
    case id::thread_pointer: return builder.emit(G_THREAD_POINTER, p0, {});
    case id::frameaddress: return frameAt(context, argument);
    case id::addressofreturnaddress:
      return builder.pointerAdd(frameAt(context, nullptr), kReturnAddressOffset);
    case id::returnaddress: return returnAddressIn(context, frameAt(context, argument));
    case id::sponentry: return builder.emit(G_CALLER_STACK, p0, {});
    case id::eh_dwarf_cfa: {
      const Value offset = builder.resize(G_SEXT, mir::s64, context.valueOf(argument));
      return builder.pointerAdd(builder.emit(G_CALLER_STACK, p0, {}), offset);
    }
    case id::eh_sjlj_setjmp:
      context.function().attributes.callsReturnsTwice = true;
      return builder.emit(G_SETJMP, mir::s32, {context.valueOf(argument)});
    default: return {};
  }
}

}  // namespace

void listClauses(Context& context, const llvm::LandingPadInst& pad, Vector<Operand>& clauses) {
  const std::span<const Leaf> leaves = context.layouts.leavesOf(context.layouts.of(pad.getType()));
  if (leaves.size() != 2 || leaves[0].type != p0 || leaves[1].type != mir::s32) {
    fail("a landing pad must have the type { ptr, i32 }");
  }
  const auto addType = [&](const llvm::Value& type) {
    clauses.push_back(Operand::ofImm(selectorOf(context, type)));
  };
  clauses.clear();
  for (unsigned at = 0; at < pad.getNumClauses(); ++at) {
    const llvm::Constant& clause = *pad.getClause(at);
    if (pad.isCatch(at)) {
      addType(clause);
      continue;
    }
    const uint64_t count = clause.getType()->getArrayNumElements();
    if (count > kLongestFilter) fail("a filter lists more than ", kLongestFilter, " types");
    clauses.push_back(mir::Clause::filterOf(count));
    if (llvm::isa<llvm::ConstantAggregateZero>(clause)) {
      for (uint64_t each = 0; each < count; ++each)
        clauses.push_back(Operand::ofImm(context.function().selectorFor({})));
    } else if (clause.getNumOperands() != count) {
      fail("a filter must list its types");
    }
    for (const llvm::Value* type : clause.operand_values()) addType(*type);
  }
  if (pad.isCleanup()) clauses.push_back(mir::Clause::kCleanup);
}

void translateResume(Context& context, const llvm::Instruction& resume) {
  const std::span<Value> leaves = context.leavesOf(resume.getOperand(0));
  if (leaves.empty() || context.builder.typeOf(leaves[0]) != p0)
    fail("an exception must start with its pointer");
  if (context.function().personality && leaves.size() == 2 &&
      context.builder.typeOf(leaves[1]) == mir::s32)
    return context.builder.emitEffect(G_RESUME, {leaves[0], leaves[1]});
  callLibrary(context, "_Unwind_Resume", {}, {leaves[0]});
  context.builder.unreachable();
}

bool translateRuntimeIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic) {
  const mir::Machine& machine = context.function().machine();
  if (machine.isGpu()) return false;
  if (const Value result = valueOfIntrinsic(context, call, intrinsic)) {
    if (context.builder.typeOf(result) != context.layouts.typeOf(call.getType())) {
      fail("frames and threads are in address space 0");
    }
    context.bind(&call, result);
  } else if (intrinsic == id::eh_sjlj_longjmp) {
    context.builder.emitEffect(G_LONGJMP, {context.valueOf(call.getOperand(0))});
  } else if (intrinsic == id::clear_cache) {
    // x86 keeps its instruction cache coherent by itself.
    if (!isArm(machine.arch)) return true;
    callLibrary(context, "__clear_cache", {},
                {context.valueOf(call.getOperand(0)), context.valueOf(call.getOperand(1))});
  } else if (call.getCalledOperand()->getName() == "llvm.x86.sse2.pause") {
    context.builder.emitEffect(G_SPIN_HINT, {});
  } else {
    return false;
  }
  return true;
}

}  // namespace lathe::jit::translate
