// Expands the generic instructions that take a loop. The legalizer rewrites within a block, so
// these come before it:
//   - an atomic update that the target has no instruction for, around a compare-exchange;
//   - a copy or fill that may not call the C library, or has none to call;
//   - a product or quotient of thousands of bits.
#pragma once

#include "mir/edit/ssa_editor.h"

namespace lathe::opt {

/// What a target can do without a loop.
struct LoopRules {
  /// Of an atomic update or compare-exchange.
  unsigned narrowestAtomicBits = 8;
  bool hasLibrary = true;
  /// The longest copy or fill that the legalizer spells out.
  uint64_t longestInlineCopy = 0;
  /// Whether an instruction does an atomic update, unless that goes by opcode and width alone.
  bool (*hasUpdate)(const mir::Function&, mir::Inst) = nullptr;
};

/// Keeps its memory from one function to the next.
class LoopExpansion {
 public:
  explicit LoopExpansion(const LoopRules& rules) : rules_(rules) {}

  void run(mir::Function& function);

 private:
  bool needsLoop(const mir::Function& function, mir::Inst inst) const;
  void expand(mir::Inst inst);

  LoopRules rules_;
  mir::SsaEditor editor_;
};

}  // namespace lathe::opt
