// Register bank selection for a CPU. It gives a bank to every value of a legal function that is not
// rematerializable. Afterwards each input is in the bank that its instruction needs, and each value
// fits its bank whole. docs/internals/register-banks.md explains the choices. The parts run in this
// order:
//
//     AmbiguityResolver   chooses the banks: by a vote, or by GroupCutter's minimum cut
//     CopyPlacer          adds the copies between banks
//     HalfSplitter        replaces each value that needs two registers by its halves
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "mir/function.h"
#include "regbank/bank_rules.h"

namespace lathe::regbank {

struct Outcome {
  /// The moves between banks that were added.
  uint32_t copies = 0;
  /// The values that were replaced by their halves.
  uint32_t splitValues = 0;
};

/// One selector serves any number of functions in turn, and keeps only its memory.
class BankSelector {
 public:
  /// The rows of `rules` must outlive the selector.
  explicit BankSelector(const BankRules& rules);
  ~BankSelector();

  /// Sets `explanation`, if there is one, to lines that give the reason for each choice.
  Outcome run(mir::Function& function, std::string* explanation = nullptr);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::regbank
