#include "isel/legalize/legalizer.h"

#include <vector>

#include "isel/legalize/rewriter.h"
#include "isel/legalize/vector/packer.h"
#include "mir/debug_info.h"
#include "mir/text/text.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

bool isLegal(const Function& function, Inst inst, const LegalityRules& rules) {
  return rules.isPlainlyLegal(function, inst) ||
         rules.decide(function, inst).action == Action::Legal;
}

}  // namespace

/// Blocks come after their dominators, so the walk meets a definition before its uses. Only the
/// inputs of phis have to wait for the end.
class Legalizer::Walk {
 public:
  void run(Function& function, const LegalityRules& rules) {
    function_ = &function;
    rewriter_.begin(function, rules);
    dividedPhis_.clear();
    for (const BlockId block : function.blocks.ids()) visit(block, rules);

    if (function.debug) followInDebugValues(*function.debug);
    if (rewriter_.hasStaleUses()) {
      for (const BlockId block : function.blocks.ids()) forwardPhiInputs(block);
    }
    for (const DividedPhi& divided : dividedPhis_) supplyInputs(divided);

    if (rules.calls.needsPlan(function.ownSignature())) {
      function.signature = function.addSignature(rewriter_.callState().own.legal);
    }
  }

 private:
  /// A phi of an illegal type, which legal ones without inputs have replaced.
  struct DividedPhi {
    Inst phi;
    BlockId block;
  };

  Editor& editor() { return rewriter_.editor(); }

  void followInDebugValues(FunctionDebugInfo& debug) {
    debug.locate({});
    debug.replaceValues([&](Value value) { return rewriter_.replacementOf(value); });
  }

  void visit(BlockId block, const LegalityRules& rules) {
    const Function& function = *function_;
    const std::span<const InstId> insts = function.blocks[block].insts.span();
    for (size_t at = 0; at < insts.size(); ++at) {
      const Inst inst = function.insts[insts[at]];
      const bool readsArtifact =
          rewriter_.hasStaleUses() && inst.opcode != G_PHI && rewriter_.forwardInputs(inst);
      if (readsArtifact || !isLegal(function, inst, rules)) [[unlikely]] {
        return rewriteFrom(block, at);
      }
    }
  }

  void rewriteFrom(BlockId block, size_t first) {
    const std::span<const InstId> insts = editor().takeInsts(block, first);
    rewriter_.appendToBlock(block);
    for (size_t at = 0; at < insts.size(); ++at) {
      rewriter_.rewrite(insts[at], insts.subspan(at + 1));
      const Inst inst = function_->insts[insts[at]];
      if (inst.opcode == G_PHI && rewriter_.replacementOf(inst.def()) != inst.def()) {
        dividedPhis_.push_back({inst, block});
      }
    }
  }

  /// Runs `work` with new instructions going before the terminator of a predecessor.
  template <typename Work>
  void atEndOfPredecessor(BlockId block, size_t edge, Work work) {
    const BlockId predecessor = function_->blocks[block].predecessors[edge].block;
    const InstId terminator = editor().takeTerminator(predecessor);
    rewriter_.appendToBlock(predecessor);
    work();
    editor().keep(terminator);
  }

  void forwardPhiInputs(BlockId block) {
    for (const InstId id : function_->phisOf(block)) {
      const std::span<Operand> inputs = function_->insts[id].inputs();
      for (size_t edge = 0; edge < inputs.size(); ++edge) {
        const Value stale = inputs[edge].value();
        const Value input = rewriter_.replacementOf(stale);
        if (input == stale) continue;
        atEndOfPredecessor(block, edge, [&] { setInput(id, edge, input); });
      }
    }
  }

  void supplyInputs(const DividedPhi& divided) {
    const Value replacement = rewriter_.replacementOf(divided.phi.def());
    const size_t edgeCount = divided.phi.inputs().size();
    for (size_t edge = 0; edge < edgeCount; ++edge) {
      atEndOfPredecessor(divided.block, edge, [&] {
        supply(replacement, rewriter_.replacementOf(divided.phi.use(edge)), edge, edgeCount);
      });
    }
    editor().release(divided.phi);
  }

  /// Takes `input` apart as `phis`, a phi or an artifact of phis, was put together.
  void supply(Value phis, Value input, size_t edge, size_t edgeCount) {
    const Inst def = function_->defOf(phis);
    const auto supplyPart = [&](size_t at, Value part) {
      supply(def.use(at), part, edge, edgeCount);
    };
    if (def.opcode == G_TRUNC) {
      supplyPart(0, rewriter_.resize(G_ANYEXT, function_->typeOf(def.use(0)), input));
    } else if (def.opcode == G_MERGE_VALUES) {
      const Halves halves = rewriter_.halvesOf(input);
      supplyPart(0, halves.low);
      supplyPart(1, halves.high);
    } else if (def.opcode == REG_SEQUENCE) {
      const Packer::Registers registers =
          Packer(rewriter_).registersOf(input, function_->typeOf(def.use(0)).elementBits());
      for (size_t at = 0; at < registers.size(); ++at) supplyPart(at, registers[at]);
    } else if (def.opcode == G_BUILD_VECTOR) {
      const std::span<const Value> lanes = rewriter_.lanesOf(input);
      for (size_t at = 0; at < lanes.size(); ++at) supplyPart(at, lanes[at]);
    } else {
      const InstId id = function_->values[phis].def;
      if (edge == 0) editor().growPhi(id, edgeCount);
      setInput(id, edge, input);
    }
  }

  void setInput(InstId phi, size_t edge, Value input) {
    input = rewriter_.inRegister(input);
    editor().setInput(function_->insts[phi].input(edge), input);
  }

  Function* function_ = nullptr;
  Rewriter rewriter_;
  std::vector<DividedPhi> dividedPhis_;
};

Legalizer::Legalizer() : walk_(std::make_unique<Walk>()) {}
Legalizer::~Legalizer() = default;

void Legalizer::run(Function& function, const LegalityRules& rules) { walk_->run(function, rules); }

void verifyLegal(const Function& function, const LegalityRules& rules) {
  const auto isSelectable = [&](Inst inst) {
    switch (inst.opcode) {
      case G_CALL: return rules.calls.isLegal(function.signatureOf(inst.input(0).signature()));
      case G_PARAMETERS:
      case G_RETURN: return rules.calls.isLegal(function.ownSignature());
      default: return isLegal(function, inst, rules);
    }
  };
  const auto isUnfit = [&](Operand operand) {
    return operand.isValue() && function.values[operand.value()].uses != 0 &&
           !rules.fitsRegister(function.typeOf(operand.value()));
  };
  for (const BlockId block : function.blocks.ids()) {
    for (const InstId id : function.blocks[block].insts) {
      const Inst inst = function.insts[id];
      if (!isSelectable(inst) || std::ranges::any_of(inst.operands(), isUnfit)) {
        fail("in bb.", block.index(), ": '", print(function, inst), "' is not legal");
      }
    }
  }
}

}  // namespace lathe::isel
