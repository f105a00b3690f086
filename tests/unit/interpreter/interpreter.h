// Runs generic MIR by the plain meaning of each opcode, on lanes of up to 128 bits. Pointers are
// the host's, and a call to a function that it was not given goes to the host's libraries.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <vector>

#include "mir/function.h"
#include "tests/unit/interpreter/lane.h"

namespace lathe::test {

/// A scalar has one lane.
using Lanes = std::vector<Bits>;

class Interpreter {
 public:
  /// Fails at a division that would trap.
  std::vector<Lanes> run(const mir::Function& function, const std::vector<Lanes>& arguments);

  std::map<SymbolId, const mir::Function*> callees;
  /// Some result had no defined value, and was made up.
  bool metUnspecified = false;
  std::set<uintptr_t> bytesRead;
  std::set<uintptr_t> bytesWritten;

 private:
  class Frame;

  std::vector<Lanes> x87_;
  std::mt19937_64 junk_{5489};  // NOLINT(bugprone-random-generator-seed): tests must repeat.
};

}  // namespace lathe::test
