#include "regbank/lanes/lane_banks.h"

#include <array>
#include <utility>

#include "support/error.h"

namespace lathe::regbank {

using namespace mir;

void LaneBankSelector::run(Function& function, std::string* explanation) {
  editor_.begin(function);
  analysis_.analyze(function, rules_);
  if (explanation != nullptr) *explanation = explain();
  assignBanks();
  planExitCopies();
  for (const BlockId block : function.blocks.ids()) rewrite(block);
}

std::string LaneBankSelector::explain() const {
  std::string text;
  for (const BlockId block : function().blocks.ids()) {
    std::array<unsigned, 3> counts{};
    for (const InstId id : function().blocks[block].insts) {
      for (const Operand def : function().insts[id].defs()) {
        if (function().values[def.value()].uses != 0)
          ++counts[static_cast<size_t>(analysis_.uniformityOf(def.value()))];
      }
    }
    text += concat("  bb.", block.index(), ": ", counts[0], " scalar, ", counts[1],
                   " uniform in vgpr, ", counts[2], " divergent");
    if (analysis_.isJoin(block)) text += "; lanes join here, so its phis are divergent";
    if (analysis_.isDivergent(block)) text += "; its branch divides the lanes";
    text += '\n';
  }
  return text;
}

void LaneBankSelector::assignBanks() {
  flagsOfPhis_.assign(function().insts.size());
  for (const BlockId block : function().blocks.ids()) {
    for (const InstId id : function().blocks[block].insts) {
      const Inst inst = function().insts[id];
      for (const Operand def : inst.defs()) {
        ValueInfo& info = function().values[def.value()];
        const bool isScalar = analysis_.uniformityOf(def.value()) == ValueUniformity::Scalar;
        info.bank = isScalar ? Bank::Scalar : info.type == s1 ? Bank::Mask : Bank::Vector;
      }
      // A mask is written for all lanes at once, so it cannot collect bits from several edges.
      if (inst.opcode == G_PHI && analysis_.isJoin(block) && editor_.typeOf(inst.def()) == s1) {
        flagsOfPhis_[id] = inst.def();
        inst.first[0] = function().addValue(s32, Bank::Vector);
        function().values[inst.def()].def = id;
        function().values[inst.def()].opcode = G_PHI;
      }
    }
  }
}

void LaneBankSelector::planExitCopies() {
  exitCopies_.assign(function().values.size());
  if (function().loops.empty()) return;
  for (const BlockId block : function().blocks.ids()) {
    for (const InstId id : function().blocks[block].insts) {
      const Inst inst = function().insts[id];
      for (size_t at = 0; at < inst.inputs().size(); ++at) {
        if (!inst.input(at).isValue()) continue;
        planExitCopy(inst.use(at), inst.opcode == G_PHI
                                       ? function().blocks[block].predecessors[at].block
                                       : block);
      }
    }
  }
}

void LaneBankSelector::planExitCopy(Value value, BlockId use) {
  if (exitCopies_[value] || bankOf(value) == Bank::Vector ||
      !analysis_.isTemporallyDivergent(value, use)) {
    return;
  }
  const Type type = editor_.typeOf(value);
  exitCopies_[value] = function().addValue(type == s1 ? s32 : type, Bank::Vector);
}

void LaneBankSelector::rewrite(BlockId block) {
  const std::span<const InstId> phis = function().phisOf(block);
  const std::span<const InstId> insts = editor_.takeInsts(block, phis.size());
  for (const InstId id : phis) {
    if (const Value flag = flagsOfPhis_[id]) {
      const std::array<Operand, 4> test = {flag, Predicate::Ne, function().insts[id].def(),
                                           function().constant(s32, 0)};
      editor_.emitInst(G_ICMP, 1, test);
      emitExitCopies(function().defOf(flag));
    } else {
      emitExitCopies(function().insts[id]);
    }
  }
  for (const InstId id : insts) {
    const Inst inst = function().insts[id];
    if (id == insts.back()) supplyPhisAfter(block);
    for (Operand& input : inst.inputs()) {
      if (input.isValue()) editor_.setInput(input, asSeenHere(input.value()));
    }
    editor_.keep(id);
    emitExitCopies(inst);
  }
}

void LaneBankSelector::emitExitCopies(Inst inst) {
  for (const Operand def : inst.defs()) {
    if (const Value exitCopy = exitCopies_[def.value()]) emitCopy(exitCopy, def.value());
  }
}

void LaneBankSelector::supplyPhisAfter(BlockId block) {
  for (const Edge& edge : function().blocks[block].successors) {
    for (const InstId id : function().phisOf(edge.block)) {
      const Inst phi = function().insts[id];
      const Type type = editor_.typeOf(phi.def());
      Value input = asSeenHere(phi.use(edge.peer));
      if (editor_.isUndefined(input)) {
        input = function().undefined(type);
      } else if (function().isConstant(input)) {
        if (flagsOfPhis_[id]) input = function().constant(type, *function().constantOf(input) & 1);
      } else if (type != s1 && (flagsOfPhis_[id] || bankOf(input) != bankOf(phi.def()))) {
        const Value copy = function().addValue(type, bankOf(phi.def()));
        emitCopy(copy, std::exchange(input, copy));
      }
      editor_.setInput(phi.input(edge.peer), input);
    }
  }
}

/// What the lanes in the current block hold of the value.
Value LaneBankSelector::asSeenHere(Value value) {
  if (!exitCopies_.contains(value) || !exitCopies_[value] ||
      !analysis_.isTemporallyDivergent(value, editor_.block())) {
    return value;
  }
  if (editor_.typeOf(value) != s1) return exitCopies_[value];
  const Value flag =
      editor_.emit(G_ICMP, s1, {Predicate::Ne, exitCopies_[value], function().constant(s32, 0)});
  function().values[flag].bank = Bank::Mask;
  return flag;
}

void LaneBankSelector::emitCopy(Value to, Value from) {
  if (editor_.typeOf(from) != s1)
    return editor_.emitInst(COPY, 1, std::array<Operand, 2>{to, from});
  const Value one = function().constant(s32, 1);
  editor_.emitInst(G_SELECT, 1, std::array<Operand, 4>{to, from, one, function().constant(s32, 0)});
}

}  // namespace lathe::regbank
