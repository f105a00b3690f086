// Selection takes tuples apart and puts them together wherever an instruction needs that. This pass
// makes most of it free:
//
//   - A part of a tuple is read where it lies, and parts that are joined as they were are the
//   tuple.
//   - A tuple that is only read in parts is split in place where it is defined. From there on each
//     part is a value of its own, whose registers are free once it has died.
#pragma once

#include "mir/edit/editor.h"

namespace lathe::amdgpu {

class TupleCoalescer {
 public:
  /// On selected code.
  void run(mir::Function& function);

 private:
  /// A value that is only some registers of another.
  struct View {
    mir::Value root;
    uint8_t first = 0;

    bool operator==(const View&) const = default;
  };

  struct Tuple {
    /// A bit for each register that is read, and one for each that is read with the one before it.
    uint32_t used = 0;
    uint32_t joined = 0;
    /// Some part must be a value of its own.
    bool needsParts = false;
    /// Once it is split, where `pieces_` has the piece of each of its registers.
    uint32_t firstPiece = UINT32_MAX;
  };

  mir::Function& function() const { return editor_.function(); }
  unsigned unitsOf(mir::Value value) const;
  View viewOf(mir::Value value) const { return views_[value].root ? views_[value] : View{value}; }
  /// What an input reads, and how many registers.
  std::pair<View, unsigned> readBy(mir::Inst inst, const mir::Operand& input) const;

  void findViews(mir::BlockId block);
  View viewOfSequence(mir::Inst sequence) const;
  void noteUses(mir::Inst inst);
  void rewrite(mir::BlockId block);
  void rewriteInput(mir::Inst inst, mir::Operand& input);
  void split(mir::Value tuple);

  mir::Editor editor_;
  Table<mir::Value, View> views_;
  Table<mir::Value, Tuple> tuples_;
  /// Each a piece, and where in its tuple that starts.
  Vector<View> pieces_;
  /// The latest of the current block that have stayed.
  Vector<mir::Inst> sequences_;
};

}  // namespace lathe::amdgpu
