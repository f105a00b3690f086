// The x86-64 selectors, by family. Each family enters its own opcodes in the rules.
#pragma once

#include "isel/select/common.h"
#include "isel/x86/select/matchers.h"

namespace lathe::x86 {

void addIntegerRules(isel::SelectionRules& rules);
void addConditionRules(isel::SelectionRules& rules);
void addFloatRules(isel::SelectionRules& rules);
void addMemoryRules(isel::SelectionRules& rules);
void addAtomicRules(isel::SelectionRules& rules);
void addIntrinsicRules(isel::SelectionRules& rules);
void addCallRules(isel::SelectionRules& rules);
void addVectorRules(isel::SelectionRules& rules);

/// Zero-extends or sign-extends a narrower value into `result`.
void emitExtension(Selector& s, mir::Opcode extension, mir::Value result, mir::Value narrow);
/// The value extended to 32 bits, if it is narrower.
mir::Value extendedTo32(Selector& s, mir::Opcode extension, mir::Value value);
/// An intrinsic that names a row of vector_instructions.def.
void selectVectorIntrinsic(Selector& s, mir::Inst inst);
/// Selects a plain store as `*pointer op= operand` in one instruction, if that is what it does.
bool selectUpdateInMemory(Selector& s, mir::InstId store);
void emitLoad(Selector& s, mir::Value result, const Address& address);
void emitStore(Selector& s, mir::Value value, const Address& address);
/// `opcode` is Xchg or Xadd.
void emitExchange(Selector& s, mir::Opcode opcode, mir::Value old, mir::Value pointer,
                  mir::Value value);
/// The rematerializable machine value for a constant of 128 bits or more.
mir::Value materializeVector(Selector& s, mir::Value constant);
/// Selects a float by a float compare without a branch, if it can.
bool selectFloatByMask(Selector& s, mir::Inst select);
/// The condition that tells that G_UADDO or one of its kin, or a compare-exchange, has set its
/// flag.
std::optional<Condition> flagConditionOf(const Selector& s, mir::Inst inst);
/// Defines that flag as a value too, if it is needed as one.
void emitFlagResult(Selector& s, mir::Inst inst);

}  // namespace lathe::x86
