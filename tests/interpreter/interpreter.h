// Runs generic MIR by the plain meaning of each opcode, on lanes of up to 128 bits. Pointers are
// the host's, and a call to a function that it was not given goes to the host's libraries.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <vector>

#include "mir/function.h"

namespace lathe::test {

__extension__ using Bits = unsigned __int128;
__extension__ using SignedBits = __int128;
using Quad = __float128;
/// A scalar has one lane.
using Lanes = std::vector<Bits>;

constexpr Bits maskOf(unsigned bits) { return bits >= 128 ? ~Bits{0} : (Bits{1} << bits) - 1; }

Quad floatFrom(Bits bits, unsigned width);
/// Of the nearest float of that width.
Bits bitsOfFloat(Quad number, unsigned width);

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
