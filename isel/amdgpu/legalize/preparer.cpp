#include "isel/amdgpu/legalize/preparer.h"

#include <array>
#include <utility>
#include <vector>

#include "isel/amdgpu/abi.h"
#include "isel/amdgpu/intrinsics.h"
#include "isel/amdgpu/legalize/rewrite_intrinsic.h"
#include "isel/amdgpu/uniformity_rules.h"
#include "opt/dead_code.h"
#include "support/error.h"

namespace lathe::amdgpu {

using namespace mir;

void Preparer::run(Function& function) {
  lowerBufferPointers(function, editor_);
  if (function.attributes.optimize) packVectorPhis(function, editor_);
  editor_.begin(function);
  for (const BlockId block : function.blocks.ids()) {
    editor_.rewrite(block, [&](InstId id) {
      const Inst inst = function.insts[id];
      if (inst.opcode != G_PHI) editor_.forwardInputs(inst);
      if (rewrite(inst)) return editor_.erase(id);
      editor_.keep(id);
      if (inst.opcode == G_PARAMETERS && isKernel(function)) loadArguments(inst);
    });
  }
  editor_.finish();
  mergeReturns();
  serveDivergentBuffers();
}

/// False if the instruction stays.
bool Preparer::rewrite(Inst inst) {
  switch (inst.opcode) {
    case G_LOAD: return widenLoad(inst);
    case G_INTRINSIC:
    case G_INTRINSIC_W_SIDE_EFFECTS: return rewriteIntrinsic(editor_, inst);
    case G_FREM:
      if (editor_.typeOf(inst.def()).elementBits() > 64) return false;
      editor_.replace(inst.def(), buildRemainder(editor_, inst.use(0), inst.use(1)));
      return true;
    case G_CALL:
      if (inst.callKind() == CallKind::MustTail) fail("a GPU has no musttail calls");
      if (editor_.typeOf(inst.use(1)).bits() != 64)
        fail("there is no code in LDS or private memory");
      if (function().values[inst.use(1)].isRematerializable) return false;
      buildWaterfall(editor_, inst, {1});
      return true;
    case G_DYN_STACKALLOC: allocate(inst); return true;
    default: return false;
  }
}

/// A buffer's descriptor and one of its offsets are read from scalar registers.
void Preparer::serveDivergentBuffers() {
  const auto isBufferAccess = [](Inst inst) {
    return inst.opcode == G_INTRINSIC_W_SIDE_EFFECTS &&
           rowFor(intrinsicOf(inst)).kind == IntrinsicRow::Kind::Buffer;
  };
  if (std::ranges::none_of(function().insts, isBufferAccess)) return;
  opt::removeDeadCode(function());
  uniformity_.analyze(function(), laneRules());
  editor_.begin(function());
  for (const BlockId block : function().blocks.ids()) {
    editor_.rewrite(block, [&](InstId id) {
      const Inst inst = function().insts[id];
      const auto differs = [&](size_t at) {
        return uniformity_.uniformityOf(inst.use(at)) == regbank::ValueUniformity::Divergent ||
               uniformity_.isTemporallyDivergent(inst.use(at), block);
      };
      const size_t descriptor = descriptorIndexOf(inst);
      if (!isBufferAccess(inst) || (!differs(descriptor) && !differs(descriptor + 2)))
        return editor_.keep(id);
      editor_.forwardInputs(inst);
      buildWaterfall(editor_, inst, {descriptor, descriptor + 2});
      editor_.erase(id);
    });
  }
  editor_.finish();
  mergeReturns();
}

/// The greatest that any active lane has of an unsigned s32.
Value Preparer::waveMaximumOf(Value value) {
  const Variable greatest = editor_.startWith(buildReadLane(editor_, value));
  const BlockId header = editor_.enterNewBlock();
  const Value known = editor_.read(greatest);
  const Value above = buildBallot(editor_, editor_.compare(Predicate::Ugt, value, known));
  const BlockId after = editor_.goOnIf(editor_.compare(Predicate::Ne, above, 0));
  const Value lane = editor_.resize(G_ZEXT, s32, editor_.unary(G_CTTZ_ZERO_UNDEF, above));
  editor_.write(greatest, buildReadLane(editor_, value, lane));
  editor_.jump(header);
  editor_.setBlock(after);
  return known;
}

/// The signature stays, for the kernel's metadata, and nothing uses the instruction's results.
void Preparer::loadArguments(Inst parameters) {
  const Signature& signature = function().ownSignature();
  const ArgumentLayout layout(function());
  const Value base = editor_.emit(G_INTRINSIC, p4, {operandFor(Intrinsic::Arguments)});
  for (size_t at = 0; at < parameters.defCount; ++at) {
    const Value argument = parameters.def(at);
    const ValueInfo info = function().values[argument];
    if (info.uses == 0) continue;
    const uint32_t offset = layout.arguments[at].offset;
    if (signature.parameters[at].role != Parameter::Role::ByValue) {
      editor_.replace(argument, loadConstant(info.type, base, offset));
      continue;
    }
    const Value copy = editor_.pointerAdd(base, offset);
    editor_.replace(argument,
                    info.type == p4 ? copy : editor_.cast(G_ADDRSPACE_CAST, info.type, copy));
  }
}

/// A scalar load reads whole words. That is safe within the blocks that the runtime hands over.
bool Preparer::widenLoad(Inst load) {
  const Type type = editor_.typeOf(load.def());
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
  editor_.replace(load.def(), loadConstant(type, base, offset));
  return true;
}

/// `base` is aligned to a word, and a narrow value lies within one.
Value Preparer::loadConstant(Type type, Value base, int64_t offset) {
  constexpr Access kWord = {Align(4)};
  if (type.bytes() >= 4)
    return editor_.load(type, editor_.pointerAdd(base, offset), kWord.atOffset(offset));
  const Value word = editor_.load(s32, editor_.pointerAdd(base, offset - offset % 4), kWord);
  const Value shifted = editor_.binary(G_LSHR, word, 8 * (offset % 4));
  return editor_.cast(G_BITCAST, type,
                      editor_.resize(G_ANYEXT, Type::scalar(type.bits()), shifted));
}

/// The lanes share one stack pointer, so all get as much as the greediest asks for.
void Preparer::allocate(Inst allocation) {
  const Value size = waveMaximumOf(editor_.resize(G_ZEXT, s32, allocation.use(0)));
  const std::array<Operand, 3> operands = {allocation.def(), editor_.resize(G_ZEXT, s64, size),
                                           allocation.input(1)};
  editor_.emitInst(G_DYN_STACKALLOC, 1, operands);
}

/// A wave can only leave once all its lanes are done.
void Preparer::mergeReturns() {
  std::vector<BlockId> returning;
  for (const BlockId block : function().blocks.ids()) {
    if (function().terminatorOf(block).opcode == G_RETURN) returning.push_back(block);
  }
  if (returning.empty() || returning.front().index() + 1 == function().blocks.size()) return;

  const BlockId exit = function().addBlock();
  editor_.setBlock(exit);
  std::vector<Operand> results;
  std::vector<Operand> inputs(returning.size());
  for (size_t at = 0; at < function().terminatorOf(returning.front()).operandCount; ++at) {
    std::ranges::transform(returning, inputs.begin(),
                           [&](BlockId block) { return function().terminatorOf(block).input(at); });
    results.emplace_back(editor_.emit(G_PHI, editor_.typeOf(inputs[0].value()), inputs));
  }
  editor_.emitInst(G_RETURN, 0, results);
  for (const BlockId block : returning) {
    // The legalizer would hand the results of a tail call to the next return that it meets.
    for (const InstId id : function().blocks[block].insts) {
      Inst& inst = function().insts[id];
      if (inst.opcode == G_CALL) inst.setCallKind(CallKind::Plain);
    }
    editor_.removeTerminator(block);
    editor_.jump(exit);
  }
}

}  // namespace lathe::amdgpu
