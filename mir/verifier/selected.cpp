// Checks what all operands refer to, and the instructions of selected and allocated code.

#include "mir/text/spelling.h"
#include "mir/verifier/checks.h"

namespace lathe::mir::verifier {
namespace {

bool exists(const Function& function, Operand operand) {
  const Machine& machine = function.machine();
  switch (operand.kind()) {
    case OperandKind::Value: return function.values.contains(operand.value());
    case OperandKind::Reg: return numberOf(operand.reg()) < machine.registerNames.size();
    case OperandKind::Literal:
      return function.literals.contains(operand.literal()) &&
             !function.literals[operand.literal()].empty();
    case OperandKind::Symbol: return function.hasSymbol(operand.symbol());
    case OperandKind::Slot: return function.slots.contains(operand.slot());
    case OperandKind::Predicate:
      return isFloat(operand.predicate()) ||
             (operand.predicate() <= Predicate::Sle &&
              !text::kIntegerPredicates[operand.predicate()].empty());
    case OperandKind::Signature: return function.hasSignature(operand.signature());
    case OperandKind::Asm: return function.hasInlineAsm(operand.inlineAsm());
    case OperandKind::Keyword: return operand.keyword() < machine.keywords.size();
    case OperandKind::Clobbers: return operand.clobbers() < machine.clobberSets.size();
    case OperandKind::Intrinsic: return operand.intrinsic().index() < machine.intrinsics.size();
    default: return true;
  }
}

bool isAnyOf(Operand operand, std::initializer_list<OperandKind> kinds) {
  return std::ranges::count(kinds, operand.kind()) != 0;
}

void checkAddress(const Site& site, size_t head) {
  using enum OperandKind;
  const std::span<const Operand> operands = site.inst().operands();
  site.requireAt(head, head + 2 < operands.size(), "an address lacks its base and index");
  site.requireAt(head + 1, isAnyOf(operands[head + 1], {None, Value, Reg, Slot, Symbol, Literal}),
                 "this cannot be the base of an address");
  site.requireAt(head + 2, isAnyOf(operands[head + 2], {None, Value, Reg}),
                 "this cannot be the index of an address");
  site.requireAt(head, operands[head + 2].is(None) || std::has_single_bit(operands[head].scale()),
                 "the scale of an index must be a power of two");
  for (const size_t at : {head + 1, head + 2}) {
    site.requireAt(at, operands[at].constraint() != Constraint::RegisterOrSlot,
                   "a part of an address must be in a register");
  }
}

unsigned unitsAt(const Site& site, size_t at) {
  const ValueInfo& value = site.valueAt(at);
  return site.function.machine().bank(value.bank).unitsFor(value.type);
}

void checkFixed(const Site& site, size_t at) {
  const Inst inst = site.inst();
  const Machine& machine = site.function.machine();
  const Reg reg = inst.first[at].fixedReg();
  site.requireAt(at, exists(site.function, reg + (unitsAt(site, at) - 1)), "no such register");
  for (size_t bank = 0; bank < kBankCount; ++bank) {
    const bool isOwn = static_cast<Bank>(bank) == site.valueAt(at).bank;
    site.requireAt(at, isOwn || !machine.banks[bank].allocatable.contains(reg),
                   "the register is not of the value's bank");
  }
  const unsigned alignment = machine.bank(site.valueAt(at).bank).alignmentOf(unitsAt(site, at));
  site.requireAt(at, numberOf(reg) % alignment == 0, "a tuple cannot start at this register");
}

/// No register is asked to hold two of the results, or two of the inputs, from `first` to `end`.
void checkFixedClashes(const Site& site, size_t first, size_t end) {
  const std::span<const Operand> operands = site.inst().operands();
  RegSet taken;
  for (size_t at = first; at < end; ++at) {
    const Operand operand = operands[at];
    if (!operand.isValue() || operand.constraint() != Constraint::Fixed) continue;
    const auto earlier = operands.subspan(first, at - first);
    const RegSet own =
        RegSet::range(operand.fixedReg(), operand.fixedReg() + (unitsAt(site, at) - 1));
    site.requireAt(at,
                   (taken & own).empty() || std::ranges::find(earlier, operand) != earlier.end(),
                   "two values cannot be in one register");
    taken |= own;
  }
}

void checkTie(const Site& site, size_t at) {
  const Inst inst = site.inst();
  const size_t other = inst.first[at].tiedTo();
  const Constraint wish = inst.first[other].constraint();
  site.requireAt(at, unitsAt(site, at) == unitsAt(site, other), "tied values differ in size");
  site.requireAt(other, wish != Constraint::Fixed && wish != Constraint::Part,
                 "a tied input takes its result's register");
  site.requireAt(at, std::ranges::count(inst.defs(), Constraint::Tied, &Operand::constraint) == 1,
                 "only one result can be tied");
}

/// The results lie where they were within the only input, in order.
void checkSplit(const Site& site, size_t at) {
  const Inst inst = site.inst();
  site.requireAt(
      at,
      inst.inputs().size() == 1 && inst.input(0).isValue() &&
          inst.input(0).constraint() == Constraint::Register &&
          site.valueAt(inst.defCount).bank == site.valueAt(at).bank &&
          std::ranges::count(inst.defs(), Constraint::Part, &Operand::constraint) == inst.defCount,
      "only a tuple's parts can be results like this");
  const unsigned first = inst.first[at].firstUnit();
  const unsigned units = unitsAt(site, at);
  const unsigned end =
      at + 1 < inst.defCount ? inst.first[at + 1].firstUnit() : unitsAt(site, inst.defCount);
  const unsigned alignment = site.function.machine().bank(site.valueAt(at).bank).alignmentOf(units);
  site.requireAt(at, first + units <= end && first % alignment == 0, "the tuple has no such part");
}

void checkConstraint(const Site& site, size_t at) {
  const Inst inst = site.inst();
  const Operand operand = inst.first[at];
  const bool isResult = at < inst.defCount;
  switch (operand.constraint()) {
    case Constraint::Register: return;
    case Constraint::Fixed: return checkFixed(site, at);
    case Constraint::Part:
      if (isResult) return checkSplit(site, at);
      return site.requireAt(at, operand.firstUnit() < unitsAt(site, at),
                            "the value has no such part");
    case Constraint::RegisterOrSlot:
      return site.requireAt(at, !isResult, "this constraint is for inputs");
    case Constraint::Tied:
    case Constraint::Hinted: {
      const size_t other = operand.tiedTo();
      const bool isInput = other >= inst.defCount && other < inst.operandCount;
      // A hint may name an input that turned out to be an address, and then says nothing.
      const bool isIdle =
          isInput && operand.constraint() == Constraint::Hinted && !inst.first[other].isValue();
      site.requireAt(at, isIdle || (isInput && inst.first[other].isValue()), "operand ", other,
                     " is not an input value");
      site.requireAt(at, isIdle || site.valueAt(other).bank == site.valueAt(at).bank, "operand ",
                     other, " is of another bank");
      if (operand.constraint() == Constraint::Tied) checkTie(site, at);
      [[fallthrough]];
    }
    case Constraint::Early: return site.requireAt(at, isResult, "this constraint is for results");
  }
}

void checkOperands(const Site& site) {
  using enum OperandKind;
  const Inst inst = site.inst();
  const bool isAllocated = site.function.stage >= Stage::RegAlloc;
  size_t addressEnd = 0;
  for (size_t at = 0; at < inst.operandCount; ++at) {
    const Operand operand = inst.first[at];
    site.requireAt(at, at >= inst.defCount || isAnyOf(operand, {Value, Reg, Slot}),
                   "a result must be a value, a register or a slot");
    site.requireAt(at, !operand.is(None) || at < addressEnd, "only an address can lack an operand");
    site.requireAt(at, !operand.is(Clobbers) || at + 1 == inst.operandCount,
                   "clobbers must be the last operand");
    if (operand.is(Address)) {
      checkAddress(site, at);
      addressEnd = at + 3;
    } else if (operand.isValue()) {
      site.requireAt(at, !isAllocated, "allocated code has registers and slots, not values");
      site.requireAt(at, site.valueAt(at).bank != Bank::Mask, "selected code has no lane masks");
      site.requireAt(at, unitsAt(site, at) <= kLargestTuple, "no registers can hold the value");
      checkConstraint(site, at);
    }
  }
  checkFixedClashes(site, 0, inst.defCount);
  checkFixedClashes(site, inst.defCount, inst.operandCount);
}

/// One result, `values` inputs that are values, and then `imms` numbers.
void checkPseudo(const Site& site, size_t values, size_t imms) {
  const Inst inst = site.inst();
  site.require(inst.defCount == 1 && inst.inputs().size() == values + imms, site.info().name,
               " takes 1 result and ", values + imms, values + imms == 1 ? " input" : " inputs");
  for (size_t at = 0; at < inst.operandCount; ++at) {
    site.requireAt(at,
                   !inst.first[at].isValue() || inst.first[at].constraint() == Constraint::Register,
                   site.info().name, " takes no constraints");
    if (at > values) {
      site.requireAt(at, inst.first[at].is(OperandKind::Imm), "expected a 32-bit number");
    } else if (inst.opcode == COPY) {
      using enum OperandKind;
      site.requireAt(at, isAnyOf(inst.first[at], {Value, Reg, Slot}),
                     "expected a value, a register or a slot");
    } else {
      site.requireAt(at, inst.first[at].isValue(), "expected a value");
    }
  }
}

void checkPhi(const Site& site) {
  checkPseudo(site, site.inst().inputs().size(), 0);
  for (size_t at = 1; at < site.inst().operandCount; ++at) {
    site.requireAt(at, site.valueAt(at).bank == site.valueAt(0).bank,
                   "a phi's inputs must be of its bank");
    site.requireAt(at, unitsAt(site, at) >= unitsAt(site, 0), "the value is too narrow");
  }
}

/// The operand `part` lies within the operand `tuple`, from the unit that the last operand gives.
void checkSubRegister(const Site& site, size_t values, size_t tuple, size_t part) {
  checkPseudo(site, values, 1);
  const int64_t first = site.inst().operands().back().imm();
  site.require(first >= 0 && first + unitsAt(site, part) <= unitsAt(site, tuple),
               "the tuple has no such part");
}

void checkSequence(const Site& site) {
  checkPseudo(site, std::max<size_t>(site.inst().inputs().size(), 1), 0);
  unsigned units = 0;
  for (size_t at = 1; at < site.inst().operandCount; ++at) units += unitsAt(site, at);
  site.require(units == unitsAt(site, 0), "the parts do not make up the tuple");
}

void checkCopy(const Site& site) {
  checkPseudo(site, 1, 0);
  const Inst copy = site.inst();
  if (site.function.stage >= Stage::RegAlloc) {
    return site.require(copy.bytes() != 0, "an allocated COPY needs its size, as in COPY.8");
  }
  site.require(copy.first[0].isValue() && copy.first[1].isValue(), "expected two values");
  site.requireAt(1, unitsAt(site, 1) >= unitsAt(site, 0), "the value is too narrow");
}

void checkSite(const Site& site) {
  site.require(site.function.attributes.isPatchable, "the function must be marked 'has_sites'");
  for (size_t at = 0; at < site.inst().operandCount; ++at) {
    const Operand operand = site.inst().first[at];
    if (!operand.isValue()) continue;
    site.requireAt(at, unitsAt(site, at) == 1, "a site takes no tuples");
    site.requireAt(
        at, operand.constraint() != Constraint::Part && operand.constraint() != Constraint::Tied,
        "a site cannot have this constraint");
  }
}

}  // namespace

void checkReferences(const Site& site) {
  const Inst inst = site.inst();
  site.require(inst.opcode < kFirstMachineOpcode + site.function.machine().instructions.size(),
               "no such opcode");
  site.require(inst.defCount <= inst.operandCount, "more results than operands");
  for (size_t at = 0; at < inst.operandCount; ++at) {
    site.requireAt(at, exists(site.function, inst.first[at]), "it refers to nothing");
  }
}

void checkSelected(const Site& site) {
  const Inst inst = site.inst();
  checkOperands(site);
  site.require(!site.info().has(kCommutative) || inst.inputs().size() >= 2, "it lacks an input");
  switch (inst.opcode) {
    case COPY: checkCopy(site); return checkRow(site);
    case G_PHI: return checkPhi(site);
    case G_IMPLICIT_DEF: return checkPseudo(site, 0, 0);
    case REG_SEQUENCE: return checkSequence(site);
    case EXTRACT_SUBREG: return checkSubRegister(site, 1, 1, 0);
    case SUBREG_TO_REG: return checkSubRegister(site, 1, 0, 1);
    case INSERT_SUBREG:
      checkSubRegister(site, 2, 0, 2);
      return site.require(unitsAt(site, 1) == unitsAt(site, 0), "the tuples differ in size");
    case INLINEASM:
      site.require(!inst.inputs().empty() && inst.input(0).is(OperandKind::Asm),
                   "expected inline asm");
      break;
    case STACKMAP:
    case PATCHPOINT: return checkSite(site);
    default:
      site.require(!isGeneric(inst.opcode), "selected code cannot have ", site.info().name);
      checkRow(site);
  }
}

}  // namespace lathe::mir::verifier
