#include "isel/select/inline_asm.h"

#include <vector>

#include "isel/select/matchers.h"
#include "mir/inline_asm.h"
#include "support/error.h"

namespace lathe::isel {

using namespace mir;

namespace {

class AsmSelector {
 public:
  AsmSelector(Selector& s, Inst inst)
      : s_(s),
        inst_(inst),
        machine_(s.function().machine()),
        asm_(s.function().inlineAsm(inst.input(0).inlineAsm())),
        clobbers_(asm_.clobbers),
        values_(asm_.operands.size()),
        fixed_(asm_.operands.size(), Reg::None) {
    for (size_t at = 0; at < asm_.results.size(); ++at) values_[asm_.results[at]] = inst.def(at);
    for (size_t at = 0; at < asm_.arguments.size(); ++at)
      values_[asm_.arguments[at]] = inst.use(at + 1);
  }

  void select(EmitFlag emitFlag) {
    prepareFrame();
    chooseFixedRegisters();
    std::vector<Operand> operands;
    for (const uint8_t at : asm_.results) {
      if (!asm_.operands[at].condition) operands.push_back(resultFor(at));
    }
    const size_t resultCount = operands.size();
    addClobbers(operands);
    const size_t defCount = operands.size();
    operands.push_back(inst_.input(0));
    for (const Value value : values_) operands.push_back(imm(value ? bytesOf(s_, value) : 0));
    for (const uint8_t at : asm_.arguments) {
      if (sharesFreely(asm_.operands[at])) {
        const Value result = values_[*asm_.operands[at].tiedTo];
        *std::find(operands.data(), operands.data() + resultCount, Operand(result)) =
            Operand::constrained(result, Constraint::Tied, operands.size());
      }
      const Operands argument = argumentFor(at);
      operands.insert(operands.end(), argument.items().begin(), argument.items().end());
    }
    s_.emit(INLINEASM, 0, defCount, operands);
    for (const uint8_t at : asm_.results) {
      const std::optional<uint8_t> condition = asm_.operands[at].condition;
      if (condition && s_.isDemanded(values_[at])) emitFlag(s_, values_[at], *condition);
    }
  }

 private:
  /// The text may push, and one that names the stack pointer or the link register may call.
  void prepareFrame() {
    s_.function().attributes.noRedZone = true;
    bool borrows = false;
    for (size_t at = 0; at < fixed_.size(); ++at) borrows = borrows || isBorrowed(at);
    if (borrows || !(clobbers_ - allocatable()).empty()) s_.outgoingSlot(0);
    // A frame record has saved the caller's frame pointer, which is all that no text can ask for.
    if (isEmpty(asm_) && (s_.function().attributes.keepsFramePointer ||
                          !allocatable().contains(machine_.framePointer))) {
      clobbers_.erase(machine_.framePointer);
    }
    const auto namesIt = [&](const AsmOperand& each) {
      return each.among == RegSet{machine_.framePointer};
    };
    if (clobbers_.contains(machine_.framePointer) || std::ranges::any_of(asm_.operands, namesIt)) {
      if (!allocatable().contains(machine_.framePointer))
        fail("inline asm cannot have the frame pointer");
      s_.usesFramePointerFreely = true;
    }
  }

  RegSet allocatable() const {
    return machine_.bank(Bank::Gpr).allocatable | machine_.bank(Bank::Fpr).allocatable;
  }

  bool isBorrowed(size_t at) const { return borrowedRegisterOf(machine_, asm_, at) != Reg::None; }

  bool sharesFreely(const AsmOperand& input) const {
    return input.tiedTo && fixed_[*input.tiedTo] == Reg::None;
  }

  /// The allocator knows single registers and one tie, so any other wish becomes a fixed register.
  void chooseFixedRegisters() {
    RegSet taken = clobbers_ | s_.function().attributes.reservedRegisters;
    taken.insert(machine_.framePointer);
    for (const AsmOperand& operand : asm_.operands) {
      if (operand.among.size() == 1) taken |= operand.among;
    }
    bool hasFreeTie = false;
    for (size_t at = 0; at < fixed_.size(); ++at) {
      const AsmOperand& operand = asm_.operands[at];
      if (!values_[at] || operand.isIndirect || asConstant(at)) continue;
      if (operand.tiedTo) {
        fixed_[at] = fixed_[*operand.tiedTo];
        continue;
      }
      const bool isTied =
          std::ranges::count(asm_.operands, std::optional<uint8_t>(at), &AsmOperand::tiedTo) != 0;
      if (operand.among.empty() &&
          (!isTied || (!operand.isEarly && !std::exchange(hasFreeTie, true))))
        continue;
      const RegSet choices = operand.among.size() == 1 ? operand.among
                             : operand.among.empty()
                                 ? machine_.bank(operand.bank).allocatable - taken
                                 : operand.among - taken;
      // Those that a callee need not save come first.
      const auto costOf = [&](Reg reg) {
        return std::pair(machine_.calleeSaved.contains(reg), reg);
      };
      choices.forEach([&](Reg reg) {
        if (fixed_[at] == Reg::None || costOf(reg) < costOf(fixed_[at])) fixed_[at] = reg;
      });
      if (fixed_[at] == Reg::None) fail("inline asm needs more registers than there are");
      taken.insert(fixed_[at]);
    }
    checkClashes();
  }

  void checkClashes() const {
    for (size_t at = 0; at < fixed_.size(); ++at) {
      for (size_t other = 0; other < at; ++other) {
        const bool isOutput = asm_.operands[at].isOutput;
        if (fixed_[at] == Reg::None || fixed_[at] != fixed_[other] ||
            isOutput != asm_.operands[other].isOutput || values_[at] == values_[other]) {
          continue;
        }
        fail("two ", isOutput ? "outputs" : "inputs", " of inline asm are in ",
             machine_.registerNames[numberOf(fixed_[at])]);
      }
    }
  }

  Operand resultFor(size_t at) const {
    if (isBorrowed(at)) return values_[at];
    if (fixed_[at] != Reg::None) return Operand::fixed(values_[at], fixed_[at]);
    return asm_.operands[at].isEarly ? early(values_[at]) : values_[at];
  }

  void addClobbers(std::vector<Operand>& defs) const {
    RegSet clobbers = clobbers_ & allocatable();
    for (const uint8_t at : asm_.results) {
      if (fixed_[at] != Reg::None) clobbers.erase(fixed_[at]);
    }
    clobbers.forEach([&](Reg reg) {
      const bool isGpr = machine_.bank(Bank::Gpr).allocatable.contains(reg);
      defs.push_back(Operand::fixed(s_.temporary(s64, isGpr ? Bank::Gpr : Bank::Fpr), reg));
    });
  }

  /// A symbol is an address with that base.
  std::optional<Operands> asConstant(size_t at) const {
    const AsmOperand& operand = asm_.operands[at];
    if (operand.isOutput || operand.isIndirect) return std::nullopt;
    const Value value = s_.sameBits(values_[at]);
    const std::optional<int64_t> number = asNumber(s_, value);
    if (number && operand.number &&
        (operand.bank == Bank::None || (*number >= operand.least && *number <= operand.most))) {
      return s_.function().number(*number);
    }
    // Position-independent code has no address as a number, so a register is better if allowed.
    const std::optional<Inst> address = s_.match(value, G_GLOBAL_VALUE);
    if (!address || !operand.symbol || operand.bank != Bank::None) return std::nullopt;
    return Address{.base = address->input(0), .displacement = address->input(1).imm()};
  }

  Operands argumentFor(size_t at) const {
    const AsmOperand& operand = asm_.operands[at];
    const Value value = values_[at];
    if (operand.isIndirect) {
      const std::optional<Inst> slot = s_.match(value, G_FRAME_INDEX);
      if (!slot || !machine_.asmSyntax->takesAnyOffset) return Address{value};
      return Address{.base = slot->input(0), .displacement = slot->input(1).imm()};
    }
    if (const std::optional<Operands> constant = asConstant(at)) return *constant;
    if (operand.bank == Bank::None) fail("operand ", at, " of inline asm must be a constant");
    const Value held = s_.demand(value, operand.bank);
    return fixed_[at] != Reg::None && !isBorrowed(at) ? Operand::fixed(held, fixed_[at]) : held;
  }

  Selector& s_;
  const Inst inst_;
  const Machine& machine_;
  const InlineAsm& asm_;
  RegSet clobbers_;
  /// These two are by operand.
  std::vector<Value> values_;
  std::vector<Reg> fixed_;
};

}  // namespace

Reg borrowedRegisterOf(const Machine& machine, const InlineAsm& assembly, size_t operand) {
  const AsmOperand& named = assembly.operands[assembly.operands[operand].tiedTo.value_or(operand)];
  Reg borrowed = Reg::None;
  if (machine.asmSyntax->appendMove != nullptr && named.among.size() == 1 && !named.isIndirect) {
    (named.among - machine.bank(named.bank).allocatable).forEach([&](Reg reg) { borrowed = reg; });
  }
  return borrowed;
}

bool isEmpty(const InlineAsm& assembly) {
  return !assembly.emit && assembly.text.find_first_not_of(" \t\r\n") == std::string::npos;
}

void selectInlineAsm(Selector& s, Inst inst, EmitFlag emitFlag) {
  AsmSelector(s, inst).select(emitFlag);
}

}  // namespace lathe::isel
