// The parts of the verifier. Each throws a Flaw for the first thing that it finds wrong.
#pragma once

#include "mir/verifier/verifier.h"

namespace lathe::mir::verifier {

/// The function, block or instruction that is being checked.
struct Site {
  const Function& function;
  BlockId block;
  InstId id;

  Inst inst() const { return function.insts[id]; }
  const OpcodeInfo& info() const { return function.machine().info(inst().opcode); }
  const ValueInfo& valueAt(size_t operand) const {
    return function.values[inst().first[operand].value()];
  }

  void require(bool holds, const auto&... reason) const {
    if (!holds) [[unlikely]] {
      reject(std::nullopt, reason...);
    }
  }
  /// `operand` counts from the first result.
  void requireAt(size_t operand, bool holds, const auto&... reason) const {
    if (!holds) [[unlikely]] {
      reject(operand, reason...);
    }
  }
  [[noreturn, gnu::cold, gnu::noinline]] void reject(std::optional<size_t> operand,
                                                     const auto&... reason) const {
    throw Flaw(function, {block, id, operand}, concat(reason...));
  }
};

/// Every operand names something that exists. The other checks of an instruction rely on this.
void checkReferences(const Site& site);
/// The kinds and types of a generic instruction's operands.
void checkGeneric(const Site& site);
/// The banks of a generic instruction's operands.
void checkBanks(const Site& site);
/// The opcode, constraints and address groups of selected or allocated code.
void checkSelected(const Site& site);
/// The operands of a machine instruction or a COPY, against its row.
void checkRow(const Site& site);
/// Of selected code: the rows promise the zeros that selection relied on.
void checkZeroExtensions(const Function& function);
void checkSignature(const Site& site, const Signature& signature);

/// Each edge has its peer, and none is repeated or leads to the entry block.
void checkEdges(const Function& function);
/// Frequencies and probabilities, and before register allocation the order of blocks and loops.
void checkOrder(const Function& function);
/// Once every block is known to be well formed.
void checkExceptions(const Function& function);

}  // namespace lathe::mir::verifier
