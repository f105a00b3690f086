// The target-independent rewrites that rules ask for, one family a file. Each takes an instruction
// that has left its block, builds what stands for it, and refuses an opcode that it cannot handle.
#pragma once

#include <initializer_list>
#include <string_view>

#include "isel/legalize/rewriter.h"

namespace lathe::isel {

Outcome widen(Rewriter& r, mir::Inst inst, TypeIndex index, mir::Type wide);
Outcome split(Rewriter& r, mir::Inst inst);
Outcome scalarize(Rewriter& r, mir::Inst inst);
Outcome libcall(Rewriter& r, mir::Inst inst);
Outcome lower(Rewriter& r, mir::Inst inst);

Outcome lowerInteger(Rewriter& r, mir::Inst inst);
/// The high half of a signed product, from that of the unsigned one.
mir::Value signedHighProduct(Rewriter& r, mir::Value unsignedHigh, mir::Value lhs, mir::Value rhs);
mir::Value lowerDivision(Rewriter& r, mir::Inst inst);
/// Of a power of two that is wider than 128 bits.
mir::Value lowerLongDivision(Rewriter& r, mir::Inst inst);
/// A conversion between a float and an integer of more than 128 bits.
mir::Value lowerWideConversion(Rewriter& r, mir::Inst inst);
/// An atomic access to 128 bits, or an atomic load or store of a vector.
mir::Value lowerAtomic(Rewriter& r, mir::Inst inst);
mir::Value lowerFloat(Rewriter& r, mir::Inst inst);
/// Lane accesses, shuffles and reductions.
mir::Value lowerVector(Rewriter& r, mir::Inst inst);
/// The opcode with which a reduction combines two lanes.
mir::Opcode stepOfReduction(mir::Opcode reduction);

/// Widens, splits or scalarizes a load or store, so that it touches exactly the same bytes.
mir::Value divideAccess(Rewriter& r, mir::Inst inst);
void lowerBulkMemory(Rewriter& r, mir::Inst inst);
/// Copies between places that are the same or do not overlap, unless `mayOverlap`.
void copyInline(Rewriter& r, mir::Value to, mir::Value from, uint64_t size, mir::Access access,
                bool mayOverlap = false);

void lowerParameters(Rewriter& r, mir::Inst inst);
void lowerCall(Rewriter& r, mir::Inst inst);
void lowerReturn(Rewriter& r, mir::Inst inst);

struct LibraryArgument {
  mir::Value value;
  bool isFloat = false;
};

/// Calls a function of the C library or the compiler's runtime. A `result` with no type is void.
mir::Value callLibrary(Rewriter& r, std::string_view name, mir::Parameter result,
                       std::initializer_list<LibraryArgument> arguments);

/// Appends one of the machine's intrinsics, with side effects. Its results are in scratch memory.
std::span<const mir::Value> callIntrinsic(Rewriter& r, std::string_view name,
                                          std::initializer_list<mir::Type> results,
                                          std::initializer_list<mir::Value> inputs);

/// The extension that keeps the number, for an opcode that reads its inputs as `isSigned` says.
constexpr mir::Opcode extensionFor(bool isSigned) { return isSigned ? mir::G_SEXT : mir::G_ZEXT; }

/// One of the opcodes that add or subtract, with or without a carry in and an overflow out.
struct Addition {
  bool subtracts = false;
  bool isSigned = false;

  static constexpr Addition of(mir::Opcode opcode) {
    using namespace mir;
    return {opcode == G_SUB || opcode == G_SSUBO || opcode == G_USUBO || opcode == G_SSUBE ||
                opcode == G_USUBE,
            opcode == G_SADDO || opcode == G_SSUBO || opcode == G_SADDE || opcode == G_SSUBE};
  }
};

/// The carry that an instruction takes in, if it is of that shape.
inline mir::Value carryInto(mir::Inst inst) {
  return mir::infoOf(inst.opcode).shape == mir::Shape::Carry ? inst.use(2) : mir::Value();
}

/// For a minimum or maximum of floats whose flags rule out NaNs and let any zero do: whether it is
/// a minimum.
std::optional<bool> asOrderedExtreme(mir::Inst inst);

}  // namespace lathe::isel
