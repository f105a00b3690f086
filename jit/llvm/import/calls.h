// Undoes the calling convention, which LLVM has already applied. A function or call gets the
// signature that takes the very registers it names, with the stack area as one `byval` parameter.
#pragma once

#include <map>
#include <span>

#include "jit/llvm/import/registers.h"
#include "jit/llvm/import/scope.h"

namespace lathe::jit::llvm_mir {

/// The registers that cross a call or return, with their types. Within a role none is left out.
using Crossing = std::map<Register, Type>;

class Calls {
 public:
  /// Works the function's own signature out from its entry block and its returns.
  Calls(Scope& scope, Arch arch, std::span<const Block> blocks);

  const mir::Signature& signature() const { return signature_; }

  /// Once the function has been begun, with that signature.
  void enterFunction();
  /// Physical registers hold nothing from one block to the next.
  void leaveBlock();
  /// Takes the first of `rest`, which are the remaining instructions of the block, if it is a copy
  /// or belongs to a call.
  bool import(std::span<const Instruction> rest);
  /// Takes a return or a tail call.
  bool importExit(const Instruction& inst);

 private:
  Register registerOf(Text name, Direction direction) const {
    return registerNamed(arch_, direction, name).whole;
  }
  /// Notes the type of the register that `copy` reads or writes, unless it has a wider one.
  void note(Crossing& crossing, const Instruction& copy, Direction direction) const;
  void findParameters(const Block& entry);
  void findResults(const Block& block);

  void importCopy(const Instruction& inst);
  Value read(Text name);
  void openCall(const Instruction& inst);
  void importCall(std::span<const Instruction> rest);
  void importTailCall(const Instruction& inst);
  /// The registers that a call or return lists as its inputs, with what was copied to them.
  std::map<Register, Value> outgoing(const Instruction& inst, Direction direction) const;
  Crossing resultsOf(std::span<const Instruction> rest) const;
  std::vector<Value> arrange(const Crossing& crossing, const std::map<Register, Value>& values);
  Value calleeOf(const Instruction& call);

  Scope& scope_;
  Arch arch_;
  mir::Signature signature_;
  Crossing parameters_;
  Crossing results_;
  uint32_t incomingBytes_ = 0;

  /// What the entry or the last call left in registers.
  std::map<Register, Value> arrived_;
  Direction arrival_ = Direction::Argument;
  /// By name, since only the next call or return tells which way they go.
  std::map<Text, Value> written_;
  /// Stands for the stack pointer while a call's arguments are stored.
  mir::SlotId outgoingArea_;
  uint32_t outgoingBytes_ = 0;
};

}  // namespace lathe::jit::llvm_mir
