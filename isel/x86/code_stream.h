// Weaves a function's labels and jumps into its straight-line bytes. asmjit cannot shorten a jump
// forwards, so jumps are only noted here, and take their shortest form once all distances are
// known.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "isel/object_builder.h"
#include "isel/x86/machine.h"
#include "mir/function.h"

namespace lathe::x86 {

/// Every offset that it is given counts straight-line bytes only, and none is less than the last.
class CodeStream {
 public:
  void begin(const mir::Function& function);

  void bind(uint32_t offset, mir::BlockId block, bool isAligned);
  /// Always, if there is no condition; else one of the sixteen plain ones.
  void jump(uint32_t offset, mir::BlockId target,
            std::optional<Condition> condition = std::nullopt);
  /// The 32-bit field at `offset` needs a relocation.
  void relocate(uint32_t offset, runtime::RelocationKind kind, SymbolId symbol, int64_t addend);
  void unwind(uint32_t offset, runtime::UnwindStep step);
  /// The field at `offset` ends its instruction, and gets the distance to a new jump table.
  void startTable(uint32_t offset);
  /// An entry is its block's distance from the start of the table.
  void addTableEntry(mir::BlockId target);

  /// Adds the finished function to the object.
  void finish(std::span<const uint8_t> bytes, isel::ObjectBuilder& builder);

 private:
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
    Kind kind = Kind::Label;
    Condition condition = Condition::Overflow;
    uint8_t size = 0;
  };

  struct JumpTable {
    Spot field;
    uint32_t firstEntry = 0;
  };

  Spot here(uint32_t offset) const { return {offset, static_cast<uint32_t>(marks_.size())}; }
  uint32_t finalOffset(Spot spot) const {
    return spot.offset + (spot.marksBefore == 0 ? 0 : marks_[spot.marksBefore - 1].growth);
  }
  void measure(bool padsExactly);
  bool shortenJumps();
  uint8_t* writeMark(const Mark& mark, uint8_t* out) const;
  void writeCode(std::span<const uint8_t> bytes, uint8_t* out) const;
  void writeTables(uint8_t* function, uint32_t start) const;

  const mir::Function* function_ = nullptr;
  std::vector<Mark> marks_;
  Table<mir::BlockId, uint32_t> labels_;
  std::vector<std::pair<Spot, runtime::Relocation>> relocations_;
  std::vector<std::pair<Spot, runtime::UnwindStep>> unwindSteps_;
  std::vector<JumpTable> tables_;
  std::vector<mir::BlockId> tableEntries_;
};

}  // namespace lathe::x86
