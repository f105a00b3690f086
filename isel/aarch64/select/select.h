// The AArch64 selectors, by family. Each family enters its own opcodes in the rules.
#pragma once

#include "isel/aarch64/select/matchers.h"
#include "isel/select/common.h"

namespace lathe::aarch64 {

void addIntegerRules(SelectionRules& rules);
void addBitRules(SelectionRules& rules);
void addConditionRules(SelectionRules& rules);
void addFloatRules(SelectionRules& rules);
void addMemoryRules(SelectionRules& rules);
void addAtomicRules(SelectionRules& rules);
void addIntrinsicRules(SelectionRules& rules);
void addCallRules(SelectionRules& rules);
void addVectorRules(SelectionRules& rules);

/// result = value + number, in `bytes`.
void emitAddNumber(Selector& s, unsigned bytes, mir::Value result, mir::Value value,
                   int64_t number);
/// The value extended to 32 bits, if it is narrower.
mir::Value extendedTo32(Selector& s, mir::Opcode extension, mir::Value value);
/// An intrinsic that names a row of vector_instructions.def.
void selectVectorIntrinsic(Selector& s, mir::Inst inst);
/// Selects legal vector arithmetic together with an instruction that feeds it. False if it cannot.
bool selectFusedOnVectors(Selector& s, mir::Inst inst);
void emitLoad(Selector& s, mir::Value result, const Address& address);
void emitStore(Selector& s, mir::Value value, const Address& address);
/// The rematerializable machine value for a 128-bit constant whose bytes are all equal; else none.
mir::Value materializeRepeatedByte(Selector& s, mir::Value constant);

/// Sets the flags from an s1, and gives the condition that holds if it is set.
Condition emitCondition(Selector& s, mir::Value flag);
/// Selects an s1 that is the `and` or `or` of a compare and another s1 as a conditional compare, if
/// it is one.
bool selectConjunction(Selector& s, mir::Inst inst);
/// The condition that tells that G_UADDO or one of its kin, or a compare-exchange, has set its
/// flag.
std::optional<Condition> flagConditionOf(const Selector& s, mir::Inst inst);
/// Defines that flag as a value too, if it is needed as one.
void emitFlagResult(Selector& s, mir::Inst inst);

}  // namespace lathe::aarch64
