// A function's final instructions, in the order of their addresses and with nothing left to expand.
// Waits and nops are placed on this form, and the encoder reads it.
#pragma once

#include <array>

#include "isel/amdgpu/machine.h"
#include "runtime/object/gpu_function.h"
#include "support/vector.h"

namespace lathe::amdgpu {

using LabelId = Index<struct LabelTag>;

/// Consecutive registers.
struct RegisterRun {
  mir::Reg first = mir::Reg::None;
  unsigned count = 0;

  bool overlaps(RegisterRun other) const {
    return first < other.first + other.count && other.first < first + count;
  }
};

/// One instruction. An operand is a Reg, an Imm or none.
struct Op {
  mir::Opcode opcode = s_nop;
  std::array<mir::Operand, 2> results;
  std::array<mir::Operand, 3> inputs;
  uint8_t variant = 0;
  /// An address: its scalar part and its vector part.
  mir::Operand base;
  mir::Operand index;
  /// Its offset, a compare's condition, or the number in a Sopp.
  int32_t number = 0;
  LabelId target;
  /// The literal, or in LDS the offset, is the addend of a reference to this.
  SymbolId symbol;
  runtime::GpuReference::Kind reference = runtime::GpuReference::Kind::DistanceLow;

  Format format() const { return encodingOf(opcode).format; }
  bool isIn(Segment segment) const {
    return format() == Format::Memory && segmentOf(variant) == segment;
  }

  void forEachWritten(const Gpu& gpu, auto visit) const {
    visitRuns(gpu, results, encodingOf(opcode).results, visit);
  }
  /// Without EXEC and SCC.
  void forEachRead(const Gpu& gpu, auto visit) const {
    visitRuns(gpu, inputs, encodingOf(opcode).inputs, visit);
    if (opcode == v_div_fmas_f32 || opcode == v_div_fmas_f64)
      visit(RegisterRun{vcc, unitsOf('m', gpu)});
    const bool hasBase = base.is(mir::OperandKind::Reg);
    const bool isPrivate = isIn(Segment::Private);
    if (hasBase) visit(RegisterRun{base.reg(), isPrivate ? 1U : 2U});
    if (isPrivate && gpu.hasScratchBuffer) visit(RegisterRun{scratchDescriptor, 4});
    if (!index.is(mir::OperandKind::Reg)) return;
    visit(RegisterRun{index.reg(), format() == Format::Memory && !isPrivate && !hasBase ? 2U : 1U});
  }

 private:
  static void visitRuns(const Gpu& gpu, std::span<const mir::Operand> operands,
                        std::string_view letters, auto visit) {
    for (size_t at = 0; at < letters.size(); ++at) {
      if (operands[at].is(mir::OperandKind::Reg))
        visit(RegisterRun{operands[at].reg(), unitsOf(letters[at], gpu)});
    }
  }
};

/// The variants of a `WaitForAll` that leave a function's stores under way.
inline constexpr uint8_t kAtEntry = 1;
inline constexpr uint8_t kAtReturn = 2;

/// A basic block: the instructions from one label to the next. Only the last two may be branches.
struct ListingBlock {
  Vector<Op> ops;
  Vector<LabelId> predecessors;
};

using Listing = Table<LabelId, ListingBlock>;

}  // namespace lathe::amdgpu
