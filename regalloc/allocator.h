// The register allocator of every target: global, on SSA, in one forward walk that splits a value's
// life wherever it has to. docs/register-allocation.md explains it.
#pragma once

#include <memory>

#include "mir/function.h"
#include "regalloc/allowance.h"

namespace lathe::regalloc {

struct AllocatorOptions {
  /// Proves the result right with the symbolic checker, which takes far longer than allocating.
  bool check = false;
  Allowance allowance;
  /// If there is one, the values and phis of the other banks stay as they are.
  mir::Bank onlyBank = mir::Bank::None;
  /// False where nobody saves them and no call is made, so that they are like the others.
  bool hasCalleeSaved = true;
};

/// Keeps its memory from one function to the next.
class Allocator {
 public:
  Allocator();
  ~Allocator();

  /// Takes selected code, and leaves it with registers and slots for values and with no phis.
  void run(mir::Function& function, const AllocatorOptions& options = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lathe::regalloc
