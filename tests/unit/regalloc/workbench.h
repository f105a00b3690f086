// A function for the toy machine, and an allocator to run on it.
#pragma once

#include "mir/function.h"
#include "regalloc/allocator.h"
#include "tests/unit/regalloc/toy_machine.h"

namespace lathe::toy {

class Workbench {
 public:
  Workbench(unsigned gprs, unsigned fprs) : toy_(gprs, fprs), module_(toy_.machine) {
    symbol_ = module_.addSymbol({.name = "f", .isDefined = true});
  }

  mir::Function& start() {
    function.reset(module_, symbol_, module_.addSignature({}));
    return function;
  }

  mir::Inst add(mir::BlockId block, mir::Opcode opcode, size_t defs,
                std::initializer_list<mir::Operand> operands) {
    function.append(block, function.addInst(opcode, defs, operands));
    return function.terminatorOf(block);
  }

  mir::Function function;
  regalloc::Allocator allocator;

 private:
  ToyMachine toy_;
  mir::Module module_;
  SymbolId symbol_;
};

}  // namespace lathe::toy
