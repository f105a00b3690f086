// Takes the constants out of addresses, so that they go into the offset fields of loads and stores.
// What is left of `a[i + 1]` and `a[i + 2]` is the same, and is computed once.
//
// Each value that goes into an address is written as a rest and a constant, right where it is
// defined, so nothing moves into a loop. Equal rests are found by value numbering.
#pragma once

#include "mir/edit/editor.h"
#include "opt/simplify/known_bits.h"
#include "opt/simplify/value_table.h"

namespace lathe::amdgpu {

class OffsetSplitter {
 public:
  void run(mir::Function& function);

 private:
  /// Modulo the size of the type. A constant has no rest.
  struct Sum {
    mir::Value rest;
    int64_t constant = 0;
  };

  mir::Function& function() const { return editor_.function(); }

  bool markAddresses();
  void visit(mir::InstId id);
  Sum sumOf(mir::Value value) const;
  Sum split(mir::Inst inst);
  Sum splitExtension(mir::Inst extension);
  Sum scaled(Sum sum, mir::Opcode opcode, int64_t amount);
  mir::Value numbered(mir::Value built);
  void rewriteAccess(mir::Inst access);
  Align alignmentOf(mir::Value pointer) const;

  mir::Editor editor_;
  opt::KnownBits known_;
  opt::ValueTable numbers_;
  Table<mir::Value, uint8_t> isInAddress_;
  Table<mir::Value, Sum> sums_;
};

}  // namespace lathe::amdgpu
