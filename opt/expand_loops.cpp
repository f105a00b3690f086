#include "opt/expand_loops.h"

#include <algorithm>

#include "mir/limits.h"
#include "opt/expansions.h"
#include "support/error.h"

namespace lathe::opt {

using namespace mir;

namespace {

/// Most functions have no instruction that could need a loop, which one look-up each shows.
constexpr auto kMayNeedLoop = [] {
  std::array<bool, kFirstMachineOpcode> table{};
  for (size_t opcode = 0; opcode < table.size(); ++opcode) {
    const Shape shape = kGenericOpcodes[opcode].shape;
    table[opcode] = shape == Shape::BulkMemory || shape == Shape::AtomicUpdate ||
                    shape == Shape::CompareExchange || (opcode >= G_MUL && opcode <= G_UREM);
  }
  return table;
}();

/// Every target has these, or the legalizer makes them of a pair of words.
bool hasInstruction(Opcode update, Type type) {
  if (update == G_ATOMICRMW_XCHG || update == G_ATOMICRMW_ADD) return true;
  return update <= G_ATOMICRMW_UMAX && type.bits() <= 64;
}

/// The legalizer's product of a huge number and a word is linear already.
bool isOneWord(const Function& function, Value factor) {
  return function.values[factor].opcode == G_ZEXT &&
         function.typeOf(function.defOf(factor).use(0)).bits() <= 64;
}

}  // namespace

bool LoopExpansion::needsLoop(const Function& function, Inst inst) const {
  if (!kMayNeedLoop[inst.opcode]) return false;
  const Shape shape = infoOf(inst.opcode).shape;
  if (shape == Shape::BulkMemory) {
    if (plainFormOf(inst.opcode) != inst.opcode) return true;
    const auto size = static_cast<uint64_t>(function.constantOf(inst.use(2)).value_or(-1));
    return !rules_.hasLibrary && (size > rules_.longestInlineCopy || !inst.access().isPlain());
  }
  const Type type = function.typeOf(inst.def());
  if (shape == Shape::Binary)
    return isHuge(type) && (inst.opcode != G_MUL || !isOneWord(function, inst.use(1)));
  if (type.bits() % 8 == 0 && type.bits() < rules_.narrowestAtomicBits) return true;
  if (shape != Shape::AtomicUpdate) return false;
  return rules_.hasUpdate != nullptr ? !rules_.hasUpdate(function, inst)
                                     : !hasInstruction(inst.opcode, type);
}

void LoopExpansion::run(Function& function) {
  const auto isExpanded = [&](const Inst& inst) {
    return kMayNeedLoop[inst.opcode] && needsLoop(function, inst);
  };
  if (std::ranges::none_of(function.insts, isExpanded)) return;
  editor_.begin(function);
  for (const BlockId block : function.blocks.ids()) {
    editor_.rewrite(block, [&](InstId id) {
      const Inst inst = function.insts[id];
      if (isInvokedCall(inst) && editor_.block() != block)
        fail("an instruction that needs a loop comes between a G_INVOKE and its call");
      if (!needsLoop(function, inst)) return editor_.keep(id);
      editor_.forwardInputs(inst);
      expand(inst);
      editor_.erase(id);
    });
  }
  editor_.finish();
}

void LoopExpansion::expand(Inst inst) {
  const Shape shape = infoOf(inst.opcode).shape;
  if (shape == Shape::Binary) return expandHugeArithmetic(editor_, inst);
  if (shape != Shape::BulkMemory) {
    const bool isNarrow = editor_.typeOf(inst.def()).bits() < rules_.narrowestAtomicBits;
    return isNarrow ? expandNarrowAtomic(editor_, inst) : expandAtomicUpdate(editor_, inst);
  }
  if (rules_.hasLibrary) return expandInChunks(editor_, inst, rules_.longestInlineCopy);
  inst.opcode = plainFormOf(inst.opcode);
  if (needsLoop(editor_.function(), inst)) return expandByWords(editor_, inst);
  editor_.emitInst(inst.opcode, 0, inst.operands());
}

}  // namespace lathe::opt
