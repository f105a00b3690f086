// What only shows once registers are allocated, all of it about the flags.
#include <algorithm>

#include "isel/emit/repeated_compares.h"
#include "isel/x86/emit/emitter.h"

namespace lathe::x86 {

using namespace mir;

namespace {

bool isCompare(Opcode opcode) { return opcode >= Cmp && opcode <= FCmp; }

bool keepsFlags(Opcode opcode) {
  return opcode == COPY || opcode == Undefined || opcode == MovImm ||
         (opcode >= Lea && opcode <= Store) || (opcode >= Set && opcode <= FCmov);
}

/// It keeps its place in the block, which debug values count on.
void drop(Inst& inst) { inst = {.opcode = Undefined, .first = inst.first}; }

bool areFlagsDead(const Function& function, std::span<const InstId> following) {
  constexpr size_t kFarthest = 24;
  for (const InstId id : following.first(std::min(following.size(), kFarthest))) {
    const OpcodeInfo& info = function.machine().info(function.insts[id].opcode);
    if (info.has(kReadsFlags)) return false;
    if (info.has(kWritesFlags | kTerminator)) return true;
  }
  return false;
}

/// `mov r, 0` becomes `xor r, r`, which is shorter. The allocator could not have put that between a
/// compare and its use, but it may go before the compare.
void clearWithXor(Function& function, std::span<InstId> insts, size_t at) {
  Inst& move = function.insts[insts[at]];
  if (!areFlagsDead(function, insts.subspan(at + 1))) {
    if (at == 0) return;
    const Inst compare = function.insts[insts[at - 1]];
    if (!isCompare(compare.opcode) || std::ranges::count(compare.operands(), move.first[0]) != 0)
      return;
    std::swap(insts[at - 1], insts[at]);
  }
  move.opcode = Clear;
  move.operandCount = 1;
}

/// Whether `test r, r` would leave the zero and sign flags as this instruction does.
bool setsFlagsFor(Inst inst, Inst test) {
  const bool setsThem = inst.opcode == Sum
                            ? inst.first[0] == inst.input(0)
                            : inst.opcode == Add || inst.opcode == Sub || inst.opcode == And ||
                                  inst.opcode == Or || inst.opcode == Xor;
  return setsThem && inst.bytes() == test.bytes() && test.input(0) == inst.first[0];
}

/// `insts` end in a test and a branch.
void dropNeedlessTest(Function& function, std::span<const InstId> insts) {
  constexpr size_t kFarthest = 6;
  const Inst branch = function.insts[insts.back()];
  Inst& test = function.insts[insts.end()[-2]];
  Condition condition = conditionOf(branch);
  if (condition == Condition::Less) condition = Condition::Sign;
  if (condition == Condition::GreaterOrEqual) condition = Condition::NoSign;
  const bool readsResult = condition == Condition::Equal || condition == Condition::NotEqual ||
                           condition == Condition::Sign || condition == Condition::NoSign;
  if (!readsResult || test.input(0) != test.input(1)) return;
  for (size_t back = 3; back <= std::min(insts.size(), kFarthest); ++back) {
    const Inst earlier = function.insts[insts[insts.size() - back]];
    if (setsFlagsFor(earlier, test)) {
      branch.operands().back() = operandFor(condition);
      return drop(test);
    }
    if (!keepsFlags(earlier.opcode) || std::ranges::count(earlier.defs(), test.input(0)) != 0)
      return;
  }
}

}  // namespace

/// Backwards, so that each decision sees which flags the later ones have come to rely on.
void Emitter::applyPeepholes(const isel::PassContext& context) {
  Function& function = context.function;
  for (const Block& block : function.blocks) {
    const std::span<InstId> insts = block.insts.span();
    for (size_t at = insts.size() - 1; at-- > 0;) {
      Inst& inst = function.insts[insts[at]];
      if (inst.opcode == MovImm && inst.input(0) == Operand::ofImm(0)) {
        clearWithXor(function, insts, at);
      } else if (!isCompare(inst.opcode)) {
        continue;
      } else if (isel::repeatsCompare(function, inst, insts.first(at), keepsFlags)) {
        drop(inst);
      } else if (inst.opcode == Test && function.insts[insts[at + 1]].opcode == Jcc) {
        dropNeedlessTest(function, insts);
      }
    }
  }
}

}  // namespace lathe::x86
