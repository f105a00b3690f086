// Turns an allocated instruction into what the encoder takes: it finds slots and symbols, reaches
// far offsets through x16, and spells out the rows that stand for several instructions.
#pragma once

#include <optional>

#include "isel/aarch64/emit/code_stream.h"
#include "isel/aarch64/emit/encoder.h"
#include "isel/aarch64/emit/frame.h"
#include "isel/pass.h"

namespace lathe::aarch64 {

/// A load or store of one register at an offset from another.
struct Transfer {
  mir::Opcode opcode;
  unsigned bytes;
  mir::Reg data;
  isel::StackLocation place;
};

class Expander {
 public:
  Expander(const Frame& frame, CodeStream& stream, Encoder& encoder)
      : frame_(frame), stream_(stream), encoder_(encoder) {}

  void begin(const isel::PassContext& context);

  /// Any instruction but a branch to a block. A return or tail call is just its jump, and a jump
  /// table's entries are left to the caller.
  void expand(mir::Inst inst);

  /// For a Load, a Store or a COPY to or from a slot, unless it has an index or names a symbol.
  std::optional<Transfer> asTransfer(mir::Inst inst) const;
  /// The offset may be any. With `update`, the base moves by it, and it must have nine bits.
  void transfer(Transfer transfer, std::optional<Modifier> update = std::nullopt);
  /// Also transfers `second`, at the next higher address. The offset must suit a pair.
  void transferPair(const Transfer& lower, mir::Reg second,
                    std::optional<Modifier> update = std::nullopt);
  /// to = base + offset, where either may be sp. The offset is less than 4 GiB either way.
  void add(mir::Reg to, mir::Reg base, int64_t offset);
  /// Lowers sp, and reads each page on the way.
  void growStack(int32_t bytes);
  /// Rounds sp down as far as the outgoing arguments ask, and reads the stack on both sides.
  void alignStackPointer();

 private:
  /// A place relative to the code.
  struct Reference {
    SymbolId symbol;
    int64_t offset = 0;
  };

  std::optional<isel::StackLocation> locate(const mir::Operand* address) const;
  Reference referenceOf(const mir::Operand* address);
  void relocate(runtime::RelocationKind kind, Reference reference);
  void putPage(mir::Reg to, runtime::RelocationKind kind, Reference reference);
  void putAddress(mir::Reg to, Reference reference);
  void putBranchBack(Branch branch, uint32_t target);
  void putCompare(mir::Operand whole, mir::Operand narrow, unsigned bytes, bool isSigned);
  void loadGot(mir::Reg to, SymbolId symbol);
  void separateFromAccess(mir::Inst multiplyAdd);
  void probe();
  /// Lowers sp to the address in x17.
  void probeDownToScratch();

  void expandCopy(mir::Inst inst);
  void expandAccess(mir::Inst inst);
  void expandAddress(mir::Inst inst);
  void expandLoadGot(mir::Inst inst);
  void expandCanary(mir::Inst inst);
  void expandCall(mir::Inst inst);
  void expandFixed(mir::Inst inst);
  void expandJumpTable(mir::Inst inst);
  void expandCopyBytes(mir::Inst inst);
  void expandSaveVarargs(mir::Inst inst);
  void expandAtomicUpdate(mir::Inst inst);
  void expandCompareExchange(mir::Inst inst);
  void expandPairUpdate(mir::Inst inst);

  const Frame& frame_;
  CodeStream& stream_;
  Encoder& encoder_;
  const mir::Function* function_ = nullptr;
  const isel::PassContext* context_ = nullptr;
};

}  // namespace lathe::aarch64
