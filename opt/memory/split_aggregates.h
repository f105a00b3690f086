// Scalar replacement of aggregates. A slot that is only loaded, stored, copied and filled at
// constant offsets is cut at both ends of every access, and each piece gets a slot of its own,
// which `SlotPromotion` can then turn into SSA values:
//
//   G_STORE %x:s32, %stack.0                  G_STORE %x, %stack.1
//   G_STORE %y:s32, %stack.0 + 4       =>     G_STORE %y, %stack.2
//   G_MEMCPY %p, %stack.0, 8                  ... a load from each, and a store to %p and to %p + 4
//
// Cuts spread through copies between such slots. An access that spans several pieces is put
// together with shifts, which mostly cancel later.
#pragma once

#include <bitset>

#include "mir/edit/editor.h"

namespace lathe::opt {

/// Keeps its memory from one function to the next.
class AggregateSplitting {
 public:
  struct Outcome {
    /// Some slot is only accessed, and may now be promoted.
    bool hasCandidates = false;
    /// Such a slot holds the address of one, which may qualify in its turn.
    bool holdsAddress = false;
  };

  Outcome run(mir::Function& function);

 private:
  static constexpr uint32_t kLargestSlot = 512;
  /// A bit for each byte of a slot, and one for its end.
  using Bytes = std::bitset<kLargestSlot + 1>;

  /// A part of a slot. With no slot, other memory.
  struct Range {
    mir::SlotId slot;
    uint32_t offset = 0;
    uint32_t size = 0;
  };

  struct TypedAccess {
    Range range;
    mir::Type type;
  };

  struct Copy {
    Range to;
    Range from;
  };

  struct Piece {
    uint32_t offset = 0;
    uint32_t size = 0;
    mir::Type type;
    mir::SlotId slot;
  };

  struct Aggregate {
    /// The uses of its address that are not known to be accesses.
    int64_t otherUses = 0;
    bool isRefused = false;
    bool isCopied = false;
    bool holdsAddress = false;
    /// A run of `pieces_`, which is empty unless it is split.
    uint32_t firstPiece = 0;
    uint32_t pieceCount = 0;
    /// Into `outlines_`.
    uint32_t outline = 0;
  };

  struct Outline {
    Bytes cuts;
    /// By a load or store, here or in a slot that it is copied to or from.
    Bytes accessed;
    Bytes copied;
  };

  mir::Function& function() const { return editor_.function(); }
  Range rangeOf(mir::Value address, uint64_t size) const;
  bool isCandidate(mir::SlotId slot) const { return slot && !aggregates_[slot].isRefused; }
  Outline& outlineOf(mir::SlotId slot) { return outlines_[aggregates_[slot].outline]; }
  std::span<Piece> piecesIn(Range range);

  bool survey();
  void split();
  bool surveyInst(mir::InstId id);
  void outlineAccesses();
  bool spreadCuts(Range from, Range to);
  void choosePieces(mir::SlotId slot);
  void chooseType(const TypedAccess& access);

  void rewrite(mir::InstId id);
  bool rewriteCopy(mir::Inst copy);
  bool rewriteFill(mir::Inst fill);
  mir::Value read(Range range, mir::Type type);
  void write(Range range, mir::Value value);
  mir::Value load(const Piece& piece);
  void store(const Piece& piece, mir::Value value);

  mir::Editor editor_;
  Table<mir::SlotId, Aggregate> aggregates_;
  Vector<Outline> outlines_;
  Vector<TypedAccess> accesses_;
  Vector<Copy> copies_;
  Vector<Piece> pieces_;
  /// Those with an instruction that names a slot.
  Vector<mir::BlockId> blocks_;
  Vector<mir::Value> values_;
};

}  // namespace lathe::opt
