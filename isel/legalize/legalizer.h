// Rewrites generic instructions into those that a target's rules call legal, in one walk. After it
// no instruction in a block has an illegal type, and the control-flow graph is as it was.
#pragma once

#include <memory>

#include "isel/legalize/rules.h"
#include "mir/function.h"

namespace lathe::isel {

/// One legalizer serves any number of functions and modules in turn, and keeps only its memory.
class Legalizer {
 public:
  Legalizer();
  ~Legalizer();

  /// Fails, naming the instruction, if the rules give no way to make one legal.
  void run(mir::Function& function, const LegalityRules& rules);

 private:
  class Walk;
  std::unique_ptr<Walk> walk_;
};

/// Fails, naming the instruction, unless `Legalizer::run` would leave the function as it is.
void verifyLegal(const mir::Function& function, const LegalityRules& rules);

}  // namespace lathe::isel
