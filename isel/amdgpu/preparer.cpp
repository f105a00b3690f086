#include "isel/amdgpu/preparer.h"

#include <array>
#include <utility>
#include <vector>

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/intrinsics.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

void Preparer::run(Function& function) {
  builder_.begin(function);
  for (const BlockId block : function.blocks.ids()) prepareBlock(block);
  builder_.finish();
  mergeReturns();
}

void Preparer::prepareBlock(BlockId block) {
  const List<InstId> insts = std::exchange(function().blocks[block].insts, {});
  const List<Edge> successors = std::exchange(function().blocks[block].successors, {});
  builder_.setBlock(block);
  for (const InstId id : insts) {
    const Inst inst = function().insts[id];
    if (inst.opcode == G_PARAMETERS && isKernel(function())) {
      function().append(block, id);
      loadArguments(inst);
    } else if (rewrite(inst)) {
      function().dropUses(inst);
    } else {
      function().append(builder_.block(), id);
    }
  }
  function().blocks[builder_.block()].successors = successors;
  for (const Edge& edge : successors) {
    function().blocks[edge.block].predecessors[edge.peer].block = builder_.block();
  }
}

/// False if the instruction stays.
bool Preparer::rewrite(Inst inst) {
  switch (inst.opcode) {
    case G_LOAD: return widenLoad(inst);
    case G_INTRINSIC:
    case G_INTRINSIC_W_SIDE_EFFECTS: {
      const Value result = rewriteIntrinsic(builder_, inst);
      if (result) builder_.define(inst.def(), result);
      return static_cast<bool>(result);
    }
    case G_MEMCPY:
    case G_MEMMOVE:
    case G_MEMSET: {
      const auto size = static_cast<uint64_t>(function().constantOf(inst.use(2)).value_or(-1));
      if (size <= kLongestInlineCopy && inst.access().isPlain()) return false;
      builder_.buildBulkMemory(inst);
      return true;
    }
    case G_CALL:
      if (inst.callKind() == CallKind::MustTail) fail("a GPU has no musttail calls");
      if (builder_.typeOf(inst.use(1)).bits() != 64)
        fail("there is no code in LDS or private memory");
      if (function().values[inst.use(1)].isFloating) return false;
      builder_.buildIndirectCall(inst);
      return true;
    case G_DYN_STACKALLOC: allocate(inst); return true;
    default: break;
  }
  const Shape shape = infoOf(inst.opcode).shape;
  if (shape != Shape::AtomicUpdate && shape != Shape::CompareExchange) return false;
  if (builder_.typeOf(inst.def()) != s8 && builder_.typeOf(inst.def()) != s16) return false;
  builder_.buildNarrowAtomic(inst);
  return true;
}

/// The signature stays, for the kernel's metadata, and the instruction gets results that nothing
/// uses.
void Preparer::loadArguments(Inst parameters) {
  const Signature& signature = function().ownSignature();
  const ArgumentLayout layout(signature);
  const Value base = builder_.emit(G_INTRINSIC, p4, {operandFor(Intrinsic::Arguments)});
  for (size_t at = 0; at < parameters.defCount; ++at) {
    const Value argument = parameters.def(at);
    const ValueInfo info = function().values[argument];
    if (info.uses == 0) continue;
    parameters.first[at] =
        function().values.add({.type = info.type, .def = info.def, .opcode = G_PARAMETERS});
    const uint32_t offset = layout.arguments[at].offset;
    if (signature.parameters[at].role != Parameter::Role::ByValue) {
      builder_.define(argument, loadConstant(info.type, base, offset));
      continue;
    }
    const Value copy = builder_.pointerAdd(base, offset);
    builder_.define(argument,
                    info.type == p4 ? copy : builder_.cast(G_ADDRSPACE_CAST, info.type, copy));
  }
}

/// A scalar load reads whole words. That is safe within the blocks that the runtime hands over.
bool Preparer::widenLoad(Inst load) {
  const Type type = builder_.typeOf(load.def());
  if (type.bytes() >= 4 || !load.access().isPlain()) return false;
  Value base = load.use(0);
  int64_t offset = 0;
  if (function().values[base].opcode == G_PTR_ADD) {
    const Inst sum = function().defOf(base);
    offset = function().constantOf(sum.use(1)).value_or(-1);
    base = sum.use(0);
  }
  const std::optional<Intrinsic> source = intrinsicOf(function(), base);
  const bool isHandedOver = source && *source <= Intrinsic::HiddenArguments;
  if (!isHandedOver || offset < 0 || offset % 4 + type.bytes() > 4) return false;
  builder_.define(load.def(), loadConstant(type, base, offset));
  return true;
}

/// `base` is aligned to a word, and a narrow value lies within one.
Value Preparer::loadConstant(Type type, Value base, int64_t offset) {
  constexpr Access kWord = {Align(4)};
  if (type.bytes() >= 4)
    return builder_.load(type, builder_.pointerAdd(base, offset), kWord.atOffset(offset));
  const Value word = builder_.load(s32, builder_.pointerAdd(base, offset - offset % 4), kWord);
  const Value shifted = builder_.binary(G_LSHR, word, 8 * (offset % 4));
  return builder_.cast(G_BITCAST, type,
                       builder_.resize(G_ANYEXT, Type::scalar(type.bits()), shifted));
}

/// The lanes share one stack pointer, so all get as much as the greediest asks for.
void Preparer::allocate(Inst allocation) {
  const Value size = builder_.buildWaveMaximum(builder_.resize(G_ZEXT, s32, allocation.use(0)));
  const std::array<Operand, 3> operands = {allocation.def(), builder_.resize(G_ZEXT, s64, size),
                                           allocation.input(1)};
  builder_.emitInst(G_DYN_STACKALLOC, 1, operands);
}

/// A wave can only leave once all its lanes are done.
void Preparer::mergeReturns() {
  std::vector<BlockId> returning;
  for (const BlockId block : function().blocks.ids()) {
    if (function().terminatorOf(block).opcode == G_RETURN) returning.push_back(block);
  }
  if (returning.empty() || returning.front().index() + 1 == function().blocks.size()) return;

  const BlockId exit = function().addBlock();
  builder_.setBlock(exit);
  std::vector<Operand> results;
  std::vector<Operand> inputs(returning.size());
  for (size_t at = 0; at < function().terminatorOf(returning.front()).operandCount; ++at) {
    std::ranges::transform(returning, inputs.begin(),
                           [&](BlockId block) { return function().terminatorOf(block).input(at); });
    results.emplace_back(builder_.emit(G_PHI, builder_.typeOf(inputs[0].value()), inputs));
  }
  builder_.emitInst(G_RETURN, 0, results);
  for (const BlockId block : returning) {
    // The legalizer would hand the results of a tail call to the next return that it meets.
    for (const InstId id : function().blocks[block].insts) {
      Inst& inst = function().insts[id];
      if (inst.opcode == G_CALL) inst.setCallKind(CallKind::Plain);
    }
    function().dropUses(function().terminatorOf(block));
    function().blocks[block].insts.back() = function().addInst(G_BR, 0, {});
    function().addEdge(block, exit, 1);
  }
}

}  // namespace lathe::amdgpu
