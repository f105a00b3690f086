// MIR text can ask for any mixture of constraints, and not only for those that selectors make.

#include <random>

#include <gtest/gtest.h>

#include "mir/analysis/control_flow.h"
#include "mir/text/text.h"
#include "mir/verifier/verifier.h"
#include "support/error.h"
#include "tests/unit/regalloc/workbench.h"

namespace lathe::toy {
namespace {

using namespace mir;

constexpr unsigned kGprs = 9;
constexpr unsigned kFprs = 16;

/// One instruction with random constraints, between the definitions and later uses of its operands.
class Mixture {
 public:
  Mixture(Workbench& bench, uint32_t seed) : bench_(bench), random_(seed) {}

  void build() {
    Function& function = bench_.start();
    const BlockId block = function.addBlock();
    for (int count = 0; count < 3; ++count) {
      const Value value = fresh();
      bench_.add(block, kOp, 1, {below(2) == 0 ? fixed(value) : value});
    }
    constexpr std::array kOpcodes = {kOp, kOp, kCommute, COPY, REG_SEQUENCE, STACKMAP};
    const unsigned defs = 1 + below(2);
    std::vector<Operand> operands(defs + 1 + below(3));
    for (size_t at = defs; at < operands.size(); ++at) operands[at] = input(values_[below(3)]);
    for (size_t at = 0; at < defs; ++at) {
      operands[at] = result(fresh(), defs + below(operands.size() - defs));
    }
    if (below(4) == 0) operands.push_back(Operand::ofClobbers(0));
    function.append(block, function.addInst(kOpcodes[below(kOpcodes.size())], defs, operands));
    for (const Value value : values_) {
      if (below(2) == 0) bench_.add(block, kOp, 0, {value});
    }
    bench_.add(block, kExit, 0, {});
    ControlFlowAnalysis().run(function);
    function.attributes.isPatchable = true;
    function.stage = Stage::Select;
  }

 private:
  unsigned below(size_t bound) { return random_() % bound; }

  Value fresh() {
    const unsigned kind = below(4);
    return values_.emplace_back(
        bench_.function.addValue(kind == 0 ? s32 : s64, kind < 2 ? Bank::Fpr : Bank::Gpr));
  }

  Operand fixed(Value value) {
    const bool isGpr = bench_.function.values[value].bank == Bank::Gpr;
    return Operand::fixed(value, Reg{0} + (isGpr ? 0 : kGprs) + below(4));
  }

  Operand input(Value value) {
    switch (below(5)) {
      case 0: return value;
      case 1: return Operand::constrained(value, Constraint::RegisterOrSlot);
      case 2: return Operand::constrained(value, Constraint::Part, below(2));
      default: return fixed(value);
    }
  }

  Operand result(Value value, unsigned partner) {
    switch (below(5)) {
      case 0: return value;
      case 1: return Operand::constrained(value, Constraint::Early);
      case 2: return Operand::constrained(value, Constraint::Tied, partner);
      case 3: return Operand::constrained(value, Constraint::Hinted, partner);
      default: return fixed(value);
    }
  }

  Workbench& bench_;
  std::mt19937 random_;
  std::vector<Value> values_;
};

TEST(Allocator, MeetsAnyConstraintsThatTheVerifierAccepts) {
  constexpr uint32_t kSeeds = 50'000;
  Workbench bench(kGprs, kFprs);
  uint32_t accepted = 0;
  for (uint32_t seed = 1; seed <= kSeeds; ++seed) {
    Mixture(bench, seed).build();
    if (!guarded([&] { verify(bench.function); })) continue;
    ++accepted;
    const std::string text = print(bench.function);
    const Status status = guarded([&] { bench.allocator.run(bench.function, {.check = true}); });
    ASSERT_TRUE(status) << status.error().message() << "\n" << text << print(bench.function);
  }
  EXPECT_GT(accepted, kSeeds / 10);
}

}  // namespace
}  // namespace lathe::toy
