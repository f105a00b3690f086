// The AMDGPU selectors, by family. Each family enters its own opcodes in the rules. The bank of a
// result says which unit computes it.
#pragma once

#include "isel/amdgpu/intrinsics.h"
#include "isel/amdgpu/select/sources.h"

namespace lathe::amdgpu {

void addIntegerRules(isel::SelectionRules& rules);
void addWideRules(isel::SelectionRules& rules);
void addConditionRules(isel::SelectionRules& rules);
void addFloatRules(isel::SelectionRules& rules);
void addMemoryRules(isel::SelectionRules& rules);
void addAtomicRules(isel::SelectionRules& rules);
void addCallRules(isel::SelectionRules& rules);
void addIntrinsicRules(isel::SelectionRules& rules);

/// A 32-bit G_ADD, G_AND, G_SHL or the like, in the bank of its result.
void emitBinary(Selector& s, mir::Opcode generic, mir::Value result, Source lhs, Source rhs);

/// A sum, difference or shift of 64 bits.
void selectWide(Selector& s, mir::Inst inst);
void selectDirectIntrinsic(Selector& s, mir::Inst inst, mir::Opcode row);
void selectPacked(Selector& s, mir::Inst inst, mir::Opcode row);
void selectJoinOfHalves(Selector& s, mir::Inst inst);
void selectDotProduct(Selector& s, mir::Inst inst, mir::Opcode row);
void selectMatrixProduct(Selector& s, mir::Inst inst, mir::Opcode row);
/// Of a buffer intrinsic.
void selectBufferTransfer(Selector& s, mir::Inst inst);
void selectBufferUpdate(Selector& s, mir::Inst inst);
/// G_AND, G_OR or G_XOR of an s1.
void selectMaskLogic(Selector& s, mir::Inst inst);

/// Where an s16 is: in a half of this word, or at the bottom of its own register.
struct HalfSource {
  mir::Value word;
  bool isUpper = false;
};
HalfSource halfSourceOf(const Selector& s, mir::Value half);

/// The two halves of a 64-bit operand.
using Halves = std::array<Source, 2>;
Halves halvesOf(Selector& s, mir::Value value);
/// One of the pseudo-instructions that work on halves. `mask` is for a select.
void emitOnHalves(Selector& s, mir::Opcode pseudo, mir::Value result, const Halves& lhs,
                  const Halves& rhs, std::optional<Source> mask = std::nullopt);

/// A 64-bit number that is the product of two of 32 bits.
struct Product {
  mir::Value factor;
  /// If there is none, `scale` is the other factor.
  mir::Value other;
  int64_t scale = 1;
  bool isSigned = false;
};
std::optional<Product> asProduct(const Selector& s, mir::Value value);

/// Sets SCC from a uniform s1.
void emitScc(Selector& s, mir::Value condition);
/// Defines a uniform s1 from SCC.
void emitFlagFromScc(Selector& s, mir::Value result);

/// `Release` or `Acquire`, if the access has that ordering.
void emitOrdering(Selector& s, mir::Opcode pseudo, mir::Access access);
/// A load that sign-extends, if `narrow` is a load that can be one.
bool selectSignedLoad(Selector& s, mir::Value result, mir::Value narrow);
void emitFrameLoad(Selector& s, mir::Value result, mir::SlotId slot, uint32_t offset);
void emitFrameStore(Selector& s, const Source& word, mir::SlotId slot, uint32_t offset);
/// Copies `size` bytes of private memory to a slot.
void emitCopyToFrame(Selector& s, mir::Value from, uint32_t size, mir::SlotId slot,
                     uint32_t offset);

/// The register value that carries an input, which the function is thereby made to ask for. For a
/// kernel's hidden arguments, that is the address of the others.
mir::Value implicitInput(Selector& s, GpuInput input);
/// Whether the intrinsic's result is exactly its `implicitInput`.
bool isHandedAsIs(const Selector& s, Intrinsic intrinsic);
/// How far past its `implicitInput` the hidden arguments lie.
uint32_t hiddenOffsetOf(const Selector& s);
void emitInput(Selector& s, mir::Value result, GpuInput input);
/// Loads one of the HSA ABI's hidden arguments.
void emitHiddenArgument(Selector& s, mir::Value result, int32_t offset);

}  // namespace lathe::amdgpu
