// Finds few variables to carry the inputs of many phis through one block. Phis can share a carrier
// if they take the same value from each predecessor that they have in common, as those do that
// stand for one variable of the source.
#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "mir/build/variables.h"

namespace lathe::mir {

class PhiCarriers {
 public:
  struct Arrival {
    BlockId from;
    Value value;
  };

  PhiCarriers(Function& function, Variables& variables)
      : function_(function), variables_(variables) {}

  /// A variable that holds each value at the end of its block. It may put equal values in place of
  /// those in `arrivals`. The time is linear in their number.
  Variable carry(std::span<Arrival> arrivals);

 private:
  /// The carriers that hold one value at the end of one block.
  struct Holders {
    Variable latest;
    uint32_t count = 0;
  };

  static uint64_t keyOf(BlockId block, auto id) {
    return uint64_t{block.index()} << 32 | id.index();
  }
  Value canonical(Value value);
  bool fits(Variable carrier, std::span<const Arrival> arrivals) const;
  Variable likeliestCarrier(std::span<const Arrival> arrivals) const;
  Variable anyCarrier(std::span<const Arrival> arrivals);

  Function& function_;
  Variables& variables_;
  /// By block and carrier.
  std::unordered_map<uint64_t, Value> held_;
  /// By block and value.
  std::unordered_map<uint64_t, Holders> holders_;
  /// By a hash of all the arrivals of a phi.
  std::unordered_map<uint64_t, Variable> byHash_;
  std::unordered_map<uint32_t, std::vector<Variable>> reusableByType_;
  std::unordered_map<uint32_t, Value> canonicalValues_;
  std::map<std::vector<uint64_t>, Value> rematerializableByDefinition_;
};

}  // namespace lathe::mir
