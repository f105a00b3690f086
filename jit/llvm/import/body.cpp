#include "jit/llvm/import/body.h"

#include <set>

#include <llvm/IR/Function.h>

#include "jit/llvm/import/calls.h"
#include "mir/verifier/verifier.h"

namespace lathe::jit::llvm_mir {
namespace {

using Rest = std::span<const Instruction>;

class BodyImporter {
 public:
  BodyImporter(Scope& scope, std::span<const Block> blocks, Calls& calls)
      : scope_(scope), builder_(scope.builder), blocks_(blocks), calls_(calls) {
    for (const Block& block : blocks) {
      if (!states_.try_emplace(block.number, State{&block}).second) {
        throw Error(concat("bb.", block.number, " is defined twice"), block.position);
      }
    }
  }

  // A block is imported only after some block that branches to it, and so after its dominators.
  void run() {
    stateOf(blocks_.front().number).first = mir::Function::kEntry;
    ready_.insert(&blocks_.front());
    calls_.enterFunction();
    while (!ready_.empty()) {
      const Block& block = *ready_.extract(ready_.begin()).value();
      atPosition(block.position, [&] { importBlock(block); });
    }
    for (const Instruction* phi : phis_) atPosition(phi->position, [&] { addInputs(*phi); });
    for (const llvm::BasicBlock& block : scope_.source) {
      if (!block.hasAddressTaken() || labelled_.contains(&block)) continue;
      scope_.function().deadLabels.push_back(scope_.context.symbols.labelOf(block));
    }
    builder_.finish();
    verify();
  }

 private:
  struct State {
    const Block* source = nullptr;
    mir::BlockId first;
    /// Where its terminator went. An intrinsic may take several blocks.
    mir::BlockId last;
  };

  State& stateOf(uint32_t number) {
    const auto found = states_.find(number);
    if (found == states_.end()) fail("there is no block bb.", number);
    return found->second;
  }

  mir::BlockId reach(uint32_t number) {
    State& state = stateOf(number);
    if (state.first == mir::Function::kEntry) fail("nothing may branch to the entry block");
    if (state.first) return state.first;
    state.first = builder_.addBlock();
    ready_.insert(state.source);
    if (!state.source->label.empty()) {
      const llvm::BasicBlock& label = scope_.names.block(scope_.source, state.source->label);
      if (!labelled_.insert(&label).second) fail("two blocks have the same address");
      scope_.function().blocks[state.first].label = scope_.context.symbols.labelOf(label);
    }
    return state.first;
  }
  mir::BlockId reach(Text block) { return reach(numberAfter("%bb.", block)); }

  void importBlock(const Block& block) {
    State& state = stateOf(block.number);
    builder_.setBlock(state.first);
    Rest rest = block.instructions;
    for (; !rest.empty() && rest.front().opcode == "G_PHI"; rest = rest.subspan(1)) {
      const Instruction& phi = rest.front();
      within(phi, [&] { scope_.define(phi.result(), builder_.phi(Scope::typeOf(phi.result()))); });
      phis_.push_back(&phi);
    }
    bool hasEnded = false;
    for (; !rest.empty() && !hasEnded; rest = rest.subspan(1)) {
      within(rest.front(), [&] { hasEnded = importInstruction(block, rest); });
    }
    if (!rest.empty()) throw Error("the block has already ended", rest.front().position);
    if (!hasEnded) fallThrough(block);
    state.last = builder_.block();
    calls_.leaveBlock();
  }

  void within(const Instruction& inst, const auto& work) {
    origins_.emplace_back(mir::InstId(scope_.function().insts.size()), inst.position);
    atPosition(inst.position, work);
  }

  /// True if it ends the block.
  bool importInstruction(const Block& block, Rest& rest) {
    const Instruction& inst = rest.front();
    if (calls_.import(rest) || importMemoryAccess(scope_, inst) || importOperation(scope_, inst) ||
        importIntrinsic(scope_, inst) || importInlineAsm(scope_, inst)) {
      return false;
    }
    if (inst.opcode == "G_JUMP_TABLE") {
      // Lathe lays its tables out itself, so only G_BRJT may read this.
      scope_.define(inst.result(), builder_.undefined(mir::p0));
      return false;
    }
    if (inst.opcode == "G_BR") {
      inst.expectCounts(0, 1);
      builder_.jump(reach(inst.input(0)));
    } else if (inst.opcode == "G_BRCOND") {
      importBranch(block, rest);
    } else if (inst.opcode == "G_BRJT") {
      importJumpTable(inst);
    } else if (inst.opcode == "G_BRINDIRECT") {
      importIndirectJump(block, inst);
    } else if (inst.opcode == "G_PHI") {
      fail("a G_PHI must stand at the start of its block");
    } else if (!calls_.importExit(inst)) {
      fail("the opcode '", inst.opcode.str(), "' is not supported");
    }
    return true;
  }

  /// LLVM marks a block that control never leaves with an empty list of successors.
  void fallThrough(const Block& block) {
    const bool leadsNowhere = block.successors && block.successors->empty();
    if (leadsNowhere || &block == &blocks_.back()) return builder_.unreachable();
    builder_.jump(reach(std::next(&block)->number));
  }

  void importBranch(const Block& block, Rest& rest) {
    const Instruction& inst = rest.front();
    inst.expectCounts(0, 2);
    const Value condition = scope_.use(inst.input(0), mir::s1);
    const mir::BlockId ifTrue = reach(inst.input(1));
    mir::BlockId ifFalse;
    if (rest.size() > 1 && rest[1].opcode == "G_BR") {
      rest = rest.subspan(1);
      atPosition(rest.front().position, [&] { ifFalse = reach(rest.front().input(0)); });
    } else if (&block != &blocks_.back()) {
      ifFalse = reach(std::next(&block)->number);
    } else {
      fail("there is no block to fall through to");
    }
    builder_.branch(condition, ifTrue, ifFalse);
  }

  void importJumpTable(const Instruction& inst) {
    inst.expectCounts(0, 3);
    const auto& tables = scope_.document.jumpTables;
    const auto table = tables.find(numberAfter("%jump-table.", inst.input(1)));
    if (table == tables.end() || table->second.empty()) fail("the function has no such jump table");
    const Value index = scope_.use(inst.input(2), mir::s64);
    std::vector<mir::SwitchCase> cases;
    for (const std::string& target : table->second) {
      cases.push_back({builder_.constant(mir::s64, std::ssize(cases)), reach(target)});
    }
    builder_.switchOn(index, cases, {});
  }

  void importIndirectJump(const Block& block, const Instruction& inst) {
    inst.expectCounts(0, 1);
    std::vector<mir::BlockId> targets;
    for (const uint32_t number : block.successors.value_or(std::vector<uint32_t>())) {
      if (!stateOf(number).source->label.empty()) targets.push_back(reach(number));
    }
    builder_.jumpIndirect(scope_.use(inst.input(0), mir::p0), targets);
  }

  void addInputs(const Instruction& phi) {
    const Value result = scope_.use(phi.result());
    for (size_t at = 0; at < phi.inputs.size(); at += 2) {
      const mir::BlockId from = stateOf(numberAfter("%bb.", phi.input(at + 1))).last;
      if (!from) continue;
      builder_.addPhiInput(result, from, scope_.use(phi.input(at), builder_.typeOf(result)));
    }
  }

  void verify() const {
    try {
      mir::verify(scope_.function());
    } catch (const mir::Flaw& flaw) {
      const mir::InstId inst = flaw.location().inst;
      const auto after = std::ranges::upper_bound(origins_, inst, {}, &Origin::first);
      if (!inst || after == origins_.begin()) throw;
      throw Error(flaw.reason(), std::prev(after)->second);
    }
  }

  /// The first instruction that a line became.
  using Origin = std::pair<mir::InstId, TextPosition>;

  Scope& scope_;
  mir::FunctionBuilder& builder_;
  std::span<const Block> blocks_;
  Calls& calls_;
  std::map<uint32_t, State> states_;
  /// Reached but not yet imported, in the order of the text.
  std::set<const Block*> ready_;
  std::set<const llvm::BasicBlock*> labelled_;
  std::vector<const Instruction*> phis_;
  std::vector<Origin> origins_;
};

}  // namespace

void importBody(Scope& scope, const mir::FunctionAttributes& attributes, mir::Module& module,
                mir::Function& function) {
  const std::vector<Block> blocks = parseBody(scope.document.body);
  if (blocks.empty()) fail("it has no body");
  for (const Block& block : blocks) {
    if (block.isLandingPad)
      throw Error("exceptions in LLVM's MIR are not supported", block.position);
  }
  Calls calls(scope, module.machine().arch, blocks);
  mir::Signature signature = calls.signature();
  signature.convention = module.signature(scope.context.signatures.of(scope.source)).convention;
  function.reset(module, scope.context.symbols.of(scope.source), module.addSignature(signature));
  function.attributes = attributes;
  scope.context.begin(function, 0);
  BodyImporter(scope, blocks, calls).run();
}

}  // namespace lathe::jit::llvm_mir
