// Parameters, calls, returns and va_start, in the System V convention.

#include <algorithm>
#include <array>
#include <bit>

#include "isel/x86/abi.h"
#include "isel/x86/select.h"
#include "support/error.h"

namespace lathe::x86 {

using namespace mir;

namespace {

/// The operands of a call or return: its registers, and a callee and clobbers at most.
class RegisterOperands {
 public:
  void add(Operand operand) { items_[count_++] = operand; }
  size_t size() const { return count_; }
  std::span<const Operand> items() const { return {items_.data(), count_}; }

 private:
  std::array<Operand, 32> items_;
  size_t count_ = 0;
};

const Signature& ownSignature(const Selector& s) {
  return s.function().module().signature(s.function().signature);
}

SlotId addIncomingSlot(Selector& s, uint32_t offset, uint64_t size) {
  return s.function().slots.add(
      {size, Align(16).atOffset(offset), StackSlot::Kind::Incoming, offset});
}

ArgumentPlacer placeOwnParameters(const Selector& s) {
  ArgumentPlacer placer;
  for (const Parameter& parameter : ownSignature(s).parameters) placer.place(parameter);
  return placer;
}

void selectParameters(Selector& s, Inst inst) {
  const std::vector<Parameter>& parameters = ownSignature(s).parameters;
  if (s.registerSaveSlot) {
    const ArgumentPlacer named = placeOwnParameters(s);
    s.emit(SaveVarargs, 0, {}, {s.registerSaveSlot, imm(named.gprsUsed()), imm(named.xmmsUsed())});
  }

  RegisterOperands arrivals;
  ArgumentPlacer placer;
  for (size_t at = 0; at < parameters.size(); ++at) {
    const Reg reg = placer.place(parameters[at]).reg;
    if (reg != Reg::None && s.isDemanded(inst.def(at)))
      arrivals.add(Operand::fixed(inst.def(at), reg));
  }
  s.emit(Parameters, 0, arrivals.size(), arrivals.items());
  if (placer.stackBytes() == 0) return;

  const SlotId slot = addIncomingSlot(s, 0, placer.stackBytes());
  placer = {};
  for (size_t at = 0; at < parameters.size(); ++at) {
    const ArgumentPlace place = placer.place(parameters[at]);
    if (place.reg != Reg::None || !s.isDemanded(inst.def(at))) continue;
    const Address address = Address{slot}.plus(static_cast<int32_t>(place.stackOffset));
    if (parameters[at].role == Parameter::Role::ByValue) {
      s.emit(Lea, 8, {inst.def(at)}, {address});
    } else {
      emitLoad(s, inst.def(at), address);
    }
  }
}

Value extendedAsAsked(Selector& s, const Parameter& parameter, Value value) {
  if (parameter.extension == Extension::None) return value;
  if (parameter.extension == Extension::Zero && hasZerosAbove(s, value) && !s.matchLoad(value))
    return value;
  return extendedTo32(s, parameter.extension == Extension::Zero ? G_ZEXT : G_SEXT, value);
}

void copyByValue(Selector& s, const Address& to, Value from, uint32_t size) {
  constexpr uint32_t kMostInline = 256;
  if (size > kMostInline) {
    const Value target = s.temporary(p0);
    s.emit(Lea, 8, {target}, {to});
    s.emit(CopyBytes, 0,
           {Operand::fixed(s.temporary(p0), rdi), Operand::fixed(s.temporary(p0), rsi),
            Operand::fixed(s.temporary(s64), rcx)},
           {Operand::fixed(target, rdi), Operand::fixed(from, rsi),
            Operand::fixed(s.function().constant(s64, size), rcx)});
    return;
  }
  const Address source = addressOf(s, from);
  for (uint32_t done = 0; done < size;) {
    const uint32_t bytes = std::bit_floor(std::min(size - done, 16U));
    const Value piece = s.temporary(Type::scalar(8 * bytes), bytes == 16 ? Bank::Fpr : Bank::Gpr);
    emitLoad(s, piece, source.plus(static_cast<int32_t>(done)));
    emitStore(s, piece, to.plus(static_cast<int32_t>(done)));
    done += bytes;
  }
}

/// Stores the stack arguments, and adds the others to `operands`. Gives the stack bytes used.
uint32_t passArguments(Selector& s, Inst call, const Signature& signature,
                       RegisterOperands& operands) {
  ArgumentPlacer placer;
  for (size_t at = 0; at < signature.parameters.size(); ++at) {
    const Parameter& parameter = signature.parameters[at];
    const ArgumentPlace place = placer.place(parameter);
    const Value argument = extendedAsAsked(s, parameter, call.use(2 + at));
    if (place.reg != Reg::None) {
      operands.add(Operand::fixed(argument, place.reg));
      continue;
    }
    const SlotId outgoing = s.outgoingSlot(placer.stackBytes());
    const Address address = Address{outgoing}.plus(static_cast<int32_t>(place.stackOffset));
    if (parameter.role == Parameter::Role::ByValue) {
      Align& align = s.function().slots[outgoing].align;
      align = std::max(align, parameter.align);
      if (align > Align(16)) s.function().attributes.keepsFramePointer = true;
      copyByValue(s, address, argument, parameter.size);
    } else if (parameter.extension != Extension::None && bytesOf(s, argument) < 4) {
      s.emit(Store, 4, {}, {address, argument});
    } else {
      emitStore(s, argument, address);
    }
  }
  // al tells a variadic callee how many vector registers hold arguments.
  if (signature.isVariadic())
    operands.add(Operand::fixed(s.function().constant(s32, placer.xmmsUsed()), rax));
  return placer.stackBytes();
}

std::optional<Operand> asDirectCallee(const Selector& s, Value callee) {
  const std::optional<Inst> address = s.match(callee, G_GLOBAL_VALUE);
  if (!address || address->input(1).imm() != 0) return std::nullopt;
  return address->input(0);
}

const Parameter* structReturnOf(const Signature& signature) {
  const auto found =
      std::ranges::find(signature.parameters, Parameter::Role::StructReturn, &Parameter::role);
  return found == signature.parameters.end() ? nullptr : &*found;
}

/// Whether the call can be a jump: its results are ours as they stand, and it needs no stack.
bool isSiblingCall(const Selector& s, Inst call, const Signature& signature) {
  if (call.variant != static_cast<unsigned>(CallKind::Tail)) return false;
  const std::optional<Inst> next = s.next();
  if (!next || next->opcode != G_RETURN || structReturnOf(ownSignature(s)) != nullptr) return false;
  const bool returnsItsResults = signature.results == ownSignature(s).results &&
                                 std::ranges::equal(call.defs(), next->inputs());
  if (next->operandCount > 0 && !returnsItsResults) return false;
  ArgumentPlacer placer;
  for (const Parameter& parameter : signature.parameters) placer.place(parameter);
  return placer.stackBytes() == 0;
}

void selectCall(Selector& s, Inst inst) {
  const Signature& signature = s.function().module().signature(inst.input(0).signature());
  const std::optional<Operand> direct = asDirectCallee(s, inst.use(1));
  RegisterOperands operands;
  if (isSiblingCall(s, inst, signature)) {
    s.dropRestOfBlock();
    // The epilogue restores the callee-saved registers before the jump, and r11 carries nothing.
    operands.add(direct.value_or(Operand::fixed(inst.use(1), r11)));
    passArguments(s, inst, signature, operands);
    return s.emit(TailCall, 8, 0, operands.items());
  }

  ResultPlacer results;
  for (size_t at = 0; at < signature.results.size(); ++at) {
    const Reg reg = results.place(signature.results[at]);
    if (s.isDemanded(inst.def(at))) operands.add(Operand::fixed(inst.def(at), reg));
  }
  const size_t defCount = operands.size();
  operands.add(direct.value_or(registerOrSlot(inst.use(1))));
  s.outgoingSlot(passArguments(s, inst, signature, operands));
  operands.add(kCallClobbers);
  s.emit(Call, 8, defCount, operands.items());
}

void selectReturn(Selector& s, Inst inst) {
  const Signature& signature = ownSignature(s);
  RegisterOperands operands;
  ResultPlacer placer;
  for (size_t at = 0; at < signature.results.size(); ++at) {
    const Parameter& result = signature.results[at];
    operands.add(Operand::fixed(extendedAsAsked(s, result, inst.use(at)), placer.place(result)));
  }
  // A function that returns through memory also returns that memory's address.
  if (const Parameter* hidden = structReturnOf(signature);
      hidden != nullptr && signature.results.empty()) {
    const Inst parameters = s.function().insts[s.function().blocks[Function::kEntry].insts[0]];
    operands.add(Operand::fixed(parameters.def(hidden - signature.parameters.data()), rax));
  }
  s.emit(Ret, 0, 0, operands.items());
}

/// A va_list is {gp_offset, fp_offset, overflow_arg_area, reg_save_area} (ABI section 3.5.7).
void selectVaStart(Selector& s, Inst inst) {
  if (!s.registerSaveSlot)
    s.registerSaveSlot = s.function().slots.add({kRegisterSaveBytes, Align(16)});
  const ArgumentPlacer named = placeOwnParameters(s);
  const Address list = addressOf(s, inst.use(0));
  s.emit(Store, 4, {}, {list, imm(8 * named.gprsUsed())});
  s.emit(Store, 4, {}, {list.plus(4), imm(kSavedGprBytes + 16 * named.xmmsUsed())});
  emitStore(s, s.function().addressOf(addIncomingSlot(s, named.stackBytes(), 0)), list.plus(8));
  emitStore(s, s.function().addressOf(s.registerSaveSlot), list.plus(16));
}

}  // namespace

void addCallRules(isel::SelectionRules& rules) {
  rules.on({G_PARAMETERS}, selectParameters);
  rules.on({G_CALL}, selectCall);
  rules.on({G_RETURN}, selectReturn);
  rules.on({G_VASTART}, selectVaStart);
}

}  // namespace lathe::x86
