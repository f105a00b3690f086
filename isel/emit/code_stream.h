// Branch relaxation. Weaves a function's labels and jumps into its straight-line bytes. asmjit
// cannot choose a jump's form by its distance, so jumps are only noted here, and take their
// shortest form once all distances are known. A port says how they are encoded.
#pragma once

#include <cstring>
#include <span>
#include <utility>

#include "isel/compiled_function.h"
#include "isel/emit/exception_table.h"
#include "mir/function.h"
#include "support/vector.h"

namespace lathe::isel {

/// Every offset that it is given counts straight-line bytes only, and none is less than the last.
class CodeStream {
 public:
  void begin(const mir::Function& function, CompiledFunction& output);
  CompiledFunction& output() const { return *output_; }

  /// For a place within a block. The numbers go on from those of the blocks.
  mir::BlockId addLabel() { return labels_.add(0); }
  void bind(uint32_t offset, mir::BlockId block, bool isAligned);
  /// The field at `offset` needs a relocation.
  void relocate(uint32_t offset, runtime::RelocationKind kind, SymbolId symbol, int64_t addend) {
    relocations_.push_back({here(offset), {0, addend, symbol, kind}});
  }
  void unwind(uint32_t offset, runtime::UnwindStep step) {
    unwindSteps_.emplace_back(here(offset), step);
  }
  /// A place whose offset in the function is wanted once that is finished.
  using NoteId = Index<struct NoteTag>;
  NoteId note(uint32_t offset) { return notes_.add(here(offset)); }
  uint32_t offsetOf(NoteId note) const { return finalOffset(notes_[note]); }
  /// Starts a table in read-only memory, whose entries are their blocks' distances from `origin`.
  void startTable(uint32_t origin, SymbolId table);
  void addTableEntry(mir::BlockId target);
  /// The bytes from `start` to `end` are the call of `invoke`, which throws to `pad`.
  void guardCall(uint32_t start, uint32_t end, mir::Inst invoke, mir::BlockId pad) {
    guardedCalls_.push_back({here(end), end - start, invoke, pad});
  }

  /// Gives the output its code, relocations, labels and unwind information.
  void finish(std::span<const uint8_t> bytes);

 protected:
  /// A place among the straight-line bytes and the marks.
  struct Spot {
    uint32_t offset = 0;
    uint32_t marksBefore = 0;
  };

  struct Mark {
    enum class Kind : uint8_t { Label, AlignedLabel, Jump, Branch };

    uint32_t offset = 0;
    mir::BlockId block;
    /// Bytes that this mark and those before it add.
    uint32_t growth = 0;
    /// What a branch tests, in the port's own terms.
    uint32_t condition = 0;
    Kind kind = Kind::Label;
    uint8_t size = 0;

    uint32_t end() const { return offset + growth; }
  };

  /// Functions and aligned labels start at multiples of `align`, with `filler` between functions.
  CodeStream(Align align, uint8_t filler) : align_(align), filler_(filler) {}
  ~CodeStream() = default;

  /// Shrinks the marks whose targets are near enough. True if another round might shrink more.
  virtual bool shortenJumps() = 0;
  /// Writes a jump, or the padding before a label.
  virtual uint8_t* writeMark(const Mark& mark, uint8_t* out) const = 0;

  static uint8_t* write32(uint8_t* out, uint32_t word) {
    std::memcpy(out, &word, sizeof word);
    return out + sizeof word;
  }
  uint32_t finalOffset(Spot spot) const {
    return spot.offset + (spot.marksBefore == 0 ? 0 : marks_[spot.marksBefore - 1].growth);
  }
  /// From the end of a jump to its target.
  int64_t distanceOf(const Mark& mark) const { return int64_t{labels_[mark.block]} - mark.end(); }

  Vector<Mark> marks_;
  Table<mir::BlockId, uint32_t> labels_;

 private:
  struct JumpTable {
    SymbolId symbol;
    Spot origin;
    uint32_t firstEntry = 0;
    uint32_t entryCount = 0;
  };

  struct GuardedCall {
    Spot end;
    uint32_t size = 0;
    mir::Inst invoke;
    mir::BlockId pad;
  };

  Spot here(uint32_t offset) const { return {offset, static_cast<uint32_t>(marks_.size())}; }
  void measure(bool padsExactly);
  void writeTables() const;
  void describeHandlers();
  void writeCode(std::span<const uint8_t> bytes, uint8_t* out) const;
  void placeLabels() const;

  Align align_;
  uint8_t filler_;
  const mir::Function* function_ = nullptr;
  CompiledFunction* output_ = nullptr;
  Vector<std::pair<Spot, runtime::Relocation>> relocations_;
  Vector<std::pair<Spot, runtime::UnwindStep>> unwindSteps_;
  Table<NoteId, Spot> notes_;
  Vector<JumpTable> tables_;
  Vector<mir::BlockId> tableEntries_;
  Vector<GuardedCall> guardedCalls_;
  ExceptionTable exceptions_;
};

}  // namespace lathe::isel
