#include "tests/unit/regalloc/random_function.h"

#include <algorithm>
#include <random>

#include "mir/analysis/control_flow.h"
#include "mir/analysis/dominators.h"
#include "tests/unit/regalloc/toy_machine.h"

namespace lathe::toy {
namespace {

using namespace mir;

class Generator {
 public:
  Generator(Function& function, uint32_t seed, bool withTuples)
      : function_(function), random_(seed), withTuples_(withTuples) {}

  void run() {
    drawGraph();
    Dominators dominators;
    dominators.compute(function_);
    available_.assign(function_.blocks.size());
    for (const BlockId block : function_.blocks.ids()) {
      if (block != Function::kEntry) available_[block] = available_[dominators.parent(block)];
      block_ = block;
      fillBlock();
    }
    for (const BlockId block : function_.blocks.ids()) fillPhis(block);
    function_.stage = Stage::Select;
  }

 private:
  unsigned below(size_t bound) { return random_() % bound; }

  void drawGraph() {
    const unsigned count = 1 + below(14);
    for (unsigned at = 0; at < count; ++at) function_.addBlock();
    for (unsigned at = 0; at < count; ++at) {
      std::vector<unsigned> targets;
      if (at + 1 < count && below(8) != 0) targets.push_back(at + 1);
      for (unsigned more = count > 1 ? below(3) : 0; more > 0; --more) {
        const unsigned target = 1 + below(count - 1);
        if (std::ranges::count(targets, target) == 0) targets.push_back(target);
      }
      for (const unsigned target : targets) function_.addEdge(BlockId(at), BlockId(target));
      const Opcode end = targets.empty() ? kExit : targets.size() == 1 ? kJump : kBranch;
      function_.append(BlockId(at), function_.addInst(end, 0, {}));
    }
    ControlFlowAnalysis().run(function_);
  }

  Type anyType() {
    const unsigned kind = below(withTuples_ ? 7 : 4);
    return kind < 3 ? p0 : Type::scalar(32 * (kind - 2));
  }
  static Bank bankFor(Type type) { return type == p0 ? Bank::Gpr : Bank::Fpr; }
  Value fresh(Type type) { return function_.addValue(type, bankFor(type)); }

  /// A value that is available at the end of `block` so far, or a rematerializable one.
  Value pick(BlockId block, Type type) {
    std::vector<Value> fitting;
    for (const Value value : available_[block]) {
      if (function_.typeOf(value) == type) fitting.push_back(value);
    }
    const bool canFloat = type == p0 || type == s32;
    if (!fitting.empty() && (!canFloat || below(6) != 0)) return fitting[below(fitting.size())];
    Value& number = numbers_[(type == p0 ? 0 : 3) + below(3)];
    if (!number) {
      const Operand bits = Operand::ofImm(static_cast<int32_t>(&number - numbers_.data()));
      number = function_.addRematerializable(kNumber, type, {&bits, 1});
      function_.values[number].bank = bankFor(type);
    }
    return number;
  }
  Value pick(Type type) { return pick(block_, type); }

  void add(Opcode opcode, size_t defCount, const std::vector<Operand>& operands) {
    function_.append(block_, function_.addInst(opcode, defCount, operands));
    for (size_t at = 0; at < defCount; ++at) available_[block_].push_back(operands[at].value());
  }

  void fillBlock() {
    const Opcode end = function_.terminatorOf(block_).opcode;
    function_.blocks[block_].insts = {};
    if (block_ == Function::kEntry) {
      for (unsigned units = 2; withTuples_ && units <= 4; ++units)
        add(kOp, 1, {fresh(Type::scalar(32 * units))});
    } else {
      const size_t inputs = function_.blocks[block_].predecessors.size();
      for (unsigned count = below(7); count > 0; --count)
        add(G_PHI, 1, std::vector<Operand>(inputs + 1, fresh(anyType())));
    }
    for (unsigned count = below(12); count > 0; --count) addInst();
    add(end, 0, end == kJump ? std::vector<Operand>() : std::vector<Operand>{pick(p0)});
  }

  void fillPhis(BlockId block) {
    for (const InstId id : function_.phisOf(block)) {
      const Inst phi = function_.insts[id];
      for (size_t at = 0; at < phi.inputs().size(); ++at) {
        phi.input(at) =
            pick(function_.blocks[block].predecessors[at].block, function_.typeOf(phi.def()));
      }
    }
  }

  void addInst() {
    const auto tied = [&](Type type) {
      return Operand::constrained(fresh(type), Constraint::Tied, 1);
    };
    const auto anywhere = [&] {
      return Operand::constrained(pick(p0), Constraint::RegisterOrSlot);
    };
    const Type type = anyType();
    switch (below(withTuples_ ? 12 : 9)) {
      case 0: return add(kOp, 1, {fresh(type), pick(anyType()), pick(p0)});
      case 1: return add(kOp, 1, {tied(type), pick(type), anywhere()});
      case 2: return add(kCommute, 1, {tied(p0), pick(p0), anywhere()});
      case 3:
        return add(kOp, 2,
                   {Operand::constrained(fresh(p0), Constraint::Early), fresh(type), pick(p0)});
      case 4: return add(kOp, 1, {tied(p0), pick(p0), Operand::fixed(pick(p0), Reg{1})});
      case 5:
        return add(kOp, 2,
                   {Operand::fixed(fresh(p0), Reg{0}), Operand::fixed(fresh(p0), Reg{2}),
                    Operand::fixed(pick(p0), Reg{0}), anywhere()});
      case 6: {
        const Operand repeated = Operand::fixed(pick(p0), Reg{2});
        return add(kOp, 1,
                   {Operand::fixed(fresh(p0), Reg{0}), pick(p0), repeated,
                    Operand::fixed(pick(p0), Reg{1}), repeated, Operand::ofClobbers(0)});
      }
      case 7: return add(COPY, 1, {fresh(type), pick(type)});
      case 8:
        return add(kOp, 1,
                   {Operand::constrained(fresh(p0), Constraint::Hinted, 1), pick(p0), pick(p0)});
      default: return addTupleInst();
    }
  }

  void addTupleInst() {
    const auto unit = static_cast<int32_t>(below(3));
    switch (below(4)) {
      case 0: return add(REG_SEQUENCE, 1, {fresh(s128), pick(s32), pick(s64), pick(s32)});
      case 1: return add(EXTRACT_SUBREG, 1, {fresh(s64), pick(s128), Operand::ofImm(unit)});
      case 2:
        return add(INSERT_SUBREG, 1, {fresh(s128), pick(s128), pick(s64), Operand::ofImm(unit)});
      default:
        return add(kOp, 1, {fresh(s32), Operand::constrained(pick(s128), Constraint::Part, unit)});
    }
  }

  Function& function_;
  std::mt19937 random_;
  bool withTuples_;
  BlockId block_;
  Table<BlockId, std::vector<Value>> available_;
  std::array<Value, 6> numbers_;
};

}  // namespace

void buildRandomFunction(Function& function, uint32_t seed, bool withTuples) {
  Generator(function, seed, withTuples).run();
}

}  // namespace lathe::toy
