// Prints the instructions of one function. Values are numbered in the order that their definitions
// are printed, so the text does not depend on the order in which a stage happened to make them.
// A malformed function prints too, since that is when its text is wanted most.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "mir/function.h"

namespace lathe::mir::text {

class InstPrinter {
 public:
  explicit InstPrinter(const Function& function);

  /// The G_PARAMETERS that the function's header stands for, if it does.
  InstId parameters() const { return parameters_; }
  /// The definitions of the rematerializable values in use, each after those that it uses.
  std::span<const InstId> rematerializable() const { return rematerializable_; }

  std::string nameOf(Value value);
  /// Without `block`, the blocks that a phi or a branch names are left out.
  std::string print(Inst inst, BlockId block = {});
  /// As in "i32 NAME(ptr %1, ...)". `arguments` has an entry for each parameter, or none at all.
  static std::string print(const Signature& signature, std::string_view name,
                           std::span<const std::string> arguments = {});
  std::string nameOf(Reg reg) const;
  std::string operand(Operand operand);
  /// Whether the function's text has its definition.
  bool defines(Value value) const { return numbers_.contains(value) && numbers_[value] != 0; }

 private:
  void findParameters();
  void findRematerializable(std::span<const Operand> inputs);
  bool isWholePhi(Inst inst, BlockId block) const;
  std::vector<uint32_t> phiOrder(BlockId block) const;
  bool isRematerializable(Operand operand) const;
  bool hasSignature(Inst call) const;
  SymbolId directCallee(Inst inst) const;
  Type typeOf(Operand operand) const;

  std::string result(Operand def);
  std::string flagOf(Inst inst) const;
  std::string inputs(Inst inst, BlockId block);
  std::string list(std::span<const Operand> operands);
  std::string constraintOf(Operand operand) const;
  std::string literal(LiteralId id) const;
  std::string address(Operand head, Operand base, Operand index);
  std::string constant(Inst inst) const;
  std::string access(Inst inst) const;
  std::string phi(Inst inst, BlockId block);
  std::string call(Inst inst);
  /// Each Imm is the number of a successor.
  std::string withSuccessors(Inst inst, BlockId block);

  const Function& function_;
  InstId parameters_;
  std::vector<InstId> rematerializable_;
  /// One more than a value's number, or 0 while it has none.
  Table<Value, uint32_t> numbers_;
  uint32_t numbered_ = 0;
};

std::string referenceTo(BlockId block);

}  // namespace lathe::mir::text
