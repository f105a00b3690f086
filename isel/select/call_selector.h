// Selects parameters, calls and returns on a CPU. The port's convention says where each value goes
// and how to move it there.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <vector>

#include "isel/select/argument_place.h"
#include "isel/select/matchers.h"
#include "isel/select/stack_maps.h"
#include "isel/stack_protector.h"
#include "mir/text/text.h"

namespace lathe::isel {

/// The operands of a call or return: its registers, and a callee and clobbers at most.
class RegisterOperands {
 public:
  void add(mir::Operand operand) { items_[count_++] = operand; }
  size_t size() const { return count_; }
  std::span<const mir::Operand> items() const { return {items_.data(), count_}; }
  mir::RegSet named() const {
    mir::RegSet registers;
    for (const mir::Operand item : items()) {
      if (item.constraint() == mir::Constraint::Fixed) registers.insert(item.fixedReg());
    }
    return registers;
  }

 private:
  std::array<mir::Operand, 64> items_;
  size_t count_ = 0;
};

inline const mir::Signature& ownSignature(const Selector& s) { return s.function().ownSignature(); }

/// The generic instruction, until the entry block has been selected.
inline mir::Inst ownParameters(const Selector& s) {
  return s.function().insts[s.function().blocks[mir::Function::kEntry].insts[0]];
}

/// Hands on what `registers` held on entry, but for those that are among the operands already. The
/// allocator keeps these values like any others, so the frame need not know of them.
inline void addEntryValues(Selector& s, const mir::RegSet& registers, RegisterOperands& operands) {
  const mir::BankInfo& vectors = s.function().machine().bank(mir::Bank::Fpr);
  const mir::Type vector = mir::Type::scalar(s.has(Feature::Avx) ? vectors.unitBits : 128);
  (registers - operands.named() - s.function().attributes.reservedRegisters)
      .forEach([&](mir::Reg reg) {
        mir::Value& value = s.implicitInputs[mir::numberOf(reg)];
        if (!value) {
          value = vectors.allocatable.contains(reg) ? s.temporary(vector, mir::Bank::Fpr)
                                                    : s.temporary(mir::s64);
        }
        operands.add(mir::Operand::fixed(value, reg));
      });
}

inline mir::SlotId addIncomingSlot(Selector& s, uint32_t offset, uint64_t size) {
  return s.function().slots.add(
      {size, Align(16).atOffset(offset), mir::StackSlot::Kind::Incoming, offset});
}

inline size_t namedCount(const mir::Signature& signature) {
  return signature.fixedCount.value_or(signature.parameters.size());
}

/// What the stack must be aligned to for it, if that is more than usual.
inline Align stackAlignOf(const mir::Parameter& parameter) {
  return parameter.type.isVector() ? Align(parameter.type.bytes()) : parameter.align;
}

/// Null if the signature has none.
inline const mir::Parameter* structReturnOf(const mir::Signature& signature) {
  const auto found = std::ranges::find(signature.parameters, mir::Parameter::Role::StructReturn,
                                       &mir::Parameter::role);
  return found == signature.parameters.end() ? nullptr : &*found;
}

/// `Convention` has these static members:
///   placerFor(s, signature)   something whose `place` takes each parameter in turn
///   ResultPlacer              a type whose `place` gives each result's register in turn
///   kParameters, kCall, kTailCall, kReturn, kAddressOf, kSetCanary, kCheckCanary, kKeep   opcodes
///   clobbersOf(convention)    what a call overwrites
///   tailCallee(s, convention) a register that passes nothing and survives the epilogue
///   unpreservedBy(signature)  what a callee would keep in C, and here does not
///   poppedBytes(stackBytes)   what a tailcc callee pops
///   noteConvention(s, convention)   for its own and each callee's; gives a call's variant
///   kArgumentRegisters        all that may hold something for a variadic callee
///   alsoPreservedBy(convention)   what a callee keeps beyond what it does in C; null if nothing
///   calleeOperand(s, signature, value)   how an indirect call reads its target
///   extended(s, parameter, value)                 the value as the receiver expects it
///   load(s, result, address), store(s, value, address)
///   storeArgument(s, place, parameter, value, address)
///   sourceAddress(s, pointer), copyLarge(s, to, from, size)     for arguments passed by value
///   saveVarargs(s, placer), addHiddenArguments(s, signature, placer, operands) and
///   addHiddenResults(s, operands)
template <typename Convention>
class CallSelector {
 public:
  static void addRules(SelectionRules& rules) {
    rules.on({mir::G_PARAMETERS}, selectParameters);
    rules.on({mir::G_CALL}, selectCall);
    rules.on({mir::G_RETURN}, selectReturn);
    rules.on({mir::G_STACKMAP, mir::G_PATCHPOINT}, selectStackMap);
  }

  /// The placer once it has been through all the parameters.
  static auto placeAll(const Selector& s, const mir::Signature& signature) {
    auto placer = Convention::placerFor(s, signature);
    for (const mir::Parameter& parameter : signature.parameters) placer.place(parameter);
    return placer;
  }

 private:
  using Operand = mir::Operand;
  using Parameter = mir::Parameter;
  using Reg = mir::Reg;
  using Value = mir::Value;

  static int32_t poppedBy(const Selector& s, const mir::Signature& signature) {
    if (signature.convention != mir::CallingConvention::Tail) return 0;
    return static_cast<int32_t>(Convention::poppedBytes(placeAll(s, signature).stackBytes()));
  }

  /// See callee_pops.h.
  static void addStackChange(int32_t bytes, RegisterOperands& operands) {
    if (bytes != 0) operands.add(Operand::ofImm(bytes));
  }

  static void selectParameters(Selector& s, mir::Inst inst) {
    const mir::Signature& signature = ownSignature(s);
    mir::FunctionAttributes& attributes = s.function().attributes;
    if (signature.convention == mir::CallingConvention::AnyRegister)
      fail("no function can be anyregcc");
    Convention::noteConvention(s, signature.convention);
    if (attributes.stackAlign != Align()) attributes.keepsFramePointer = true;
    if (s.registerSaveSlot) Convention::saveVarargs(s, placeAll(s, signature));

    RegisterOperands arrivals;
    for (unsigned number = 0; number < s.implicitInputs.size(); ++number) {
      const Value whole = s.implicitInputs[number];
      if (whole) arrivals.add(Operand::fixed(whole, static_cast<Reg>(number)));
    }
    RegisterOperands shared;
    auto placer = Convention::placerFor(s, signature);
    for (size_t at = 0; at < signature.parameters.size(); ++at) {
      const Reg reg = placer.place(signature.parameters[at]).reg;
      if (reg == Reg::None || !s.isDemanded(inst.def(at))) continue;
      (s.implicitInputs[numberOf(reg)] ? shared : arrivals).add(Operand::fixed(inst.def(at), reg));
    }
    s.emit(Convention::kParameters, 0, arrivals.size(), arrivals.items());
    for (const Operand part : shared.items()) {
      s.emit(mir::COPY, 0, {part.value()}, {s.implicitInputs[numberOf(part.fixedReg())]});
    }
    emitOnCanary(s, Convention::kSetCanary);
    if (placer.stackBytes() != 0) loadStackParameters(s, inst, placer.stackBytes());
  }

  static void loadStackParameters(Selector& s, mir::Inst inst, uint32_t stackBytes) {
    const mir::Signature& signature = ownSignature(s);
    const mir::SlotId slot = addIncomingSlot(s, 0, stackBytes);
    auto placer = Convention::placerFor(s, signature);
    for (size_t at = 0; at < signature.parameters.size(); ++at) {
      const ArgumentPlace place = placer.place(signature.parameters[at]);
      if (place.reg != Reg::None || !s.isDemanded(inst.def(at))) continue;
      const Address address = Address{slot}.plus(static_cast<int32_t>(place.stackOffset));
      if (signature.parameters[at].role == Parameter::Role::ByValue) {
        s.emit(Convention::kAddressOf, 8, {inst.def(at)}, {address});
      } else {
        Convention::load(s, inst.def(at), address);
      }
    }
  }

  static void copyByValue(Selector& s, const Address& to, Value from, const Parameter& parameter) {
    constexpr uint32_t kMostInline = 256;
    if (parameter.size > kMostInline) {
      const Value target = s.temporary(mir::p0);
      s.emit(Convention::kAddressOf, 8, {target}, {to});
      return Convention::copyLarge(s, target, from, parameter.size);
    }
    const Address source = Convention::sourceAddress(s, from);
    const uint32_t widest = s.function().attributes.noImplicitFloat ? 8 : 16;
    for (uint32_t done = 0; done < parameter.size;) {
      const uint32_t bytes = std::bit_floor(std::min(parameter.size - done, widest));
      const Value piece =
          s.temporary(mir::Type::scalar(8 * bytes), bytes == 16 ? mir::Bank::Fpr : mir::Bank::Gpr);
      Convention::load(s, piece, source.plus(static_cast<int32_t>(done)));
      Convention::store(s, piece, to.plus(static_cast<int32_t>(done)));
      done += bytes;
    }
  }

  static void storeArgument(Selector& s, const Address& area, ArgumentPlace place,
                            const Parameter& parameter, Value argument) {
    const Address address = area.plus(static_cast<int32_t>(place.stackOffset));
    if (parameter.role == Parameter::Role::ByValue) {
      copyByValue(s, address, argument, parameter);
    } else {
      Convention::storeArgument(s, place, parameter, argument, address);
    }
  }

  /// Stores the stack arguments, and adds the others to `operands`. Gives the stack bytes used.
  static uint32_t passArguments(Selector& s, mir::Inst call, const mir::Signature& signature,
                                RegisterOperands& operands) {
    auto placer = Convention::placerFor(s, signature);
    for (size_t at = 0; at < signature.parameters.size(); ++at) {
      const Parameter& parameter = signature.parameters[at];
      const ArgumentPlace place = placer.place(parameter);
      const Value argument = Convention::extended(s, parameter, call.use(2 + at));
      if (place.reg != Reg::None) {
        operands.add(Operand::fixed(argument, place.reg));
        continue;
      }
      const mir::SlotId slot = s.outgoingSlot(placer.stackBytes());
      Align& align = s.function().slots[slot].align;
      align = std::max(align, stackAlignOf(parameter));
      if (align > Align(16)) s.function().attributes.keepsFramePointer = true;
      storeArgument(s, {slot}, place, parameter, argument);
    }
    Convention::addHiddenArguments(s, signature, placer, operands);
    return placer.stackBytes();
  }

  /// The stack arguments of a jump take the place of ours, so all are read before any is stored.
  static void passInPlace(Selector& s, mir::Inst call, const mir::Signature& signature,
                          RegisterOperands& operands) {
    const mir::Signature& own = ownSignature(s);
    std::vector<std::tuple<ArgumentPlace, Parameter, Value>> stacked;
    auto placer = Convention::placerFor(s, signature);
    const int32_t shift = poppedBy(s, own) - poppedBy(s, signature);
    bool matchesOwn = shift == 0;
    for (size_t at = 0; at < signature.parameters.size(); ++at) {
      const Parameter& parameter = signature.parameters[at];
      const ArgumentPlace place = placer.place(parameter);
      matchesOwn = matchesOwn && at < std::min(namedCount(own), namedCount(signature)) &&
                   own.parameters[at] == parameter;
      const bool isUnchanged = matchesOwn && call.use(2 + at) == ownParameters(s).def(at);
      if (place.reg == Reg::None && isUnchanged && !isJoined(parameter)) continue;

      Value argument = Convention::extended(s, parameter, call.use(2 + at));
      if (parameter.role == Parameter::Role::ByValue) {
        const mir::SlotId copy = s.function().slots.add({parameter.size, Align(16)});
        copyByValue(s, {copy}, std::exchange(argument, s.function().addressOf(copy)), parameter);
      }
      if (place.reg == Reg::None) {
        stacked.emplace_back(place, parameter, argument);
      } else {
        operands.add(Operand::fixed(argument, place.reg));
      }
    }
    const mir::SlotId slot =
        stacked.empty() ? mir::SlotId() : addIncomingSlot(s, 0, placer.stackBytes());
    for (const auto& [place, parameter, argument] : stacked) {
      storeArgument(s, Address{slot}.plus(shift), place, parameter, argument);
    }
    if (isMustTail(call) && own.isVariadic()) {
      addEntryValues(s, Convention::kArgumentRegisters, operands);
    } else {
      Convention::addHiddenArguments(s, signature, placer, operands);
    }
    addStackChange(shift, operands);
  }

  /// The epilogue restores the registers that this function keeps, so a jump can pass in one of
  /// them only what came in it.
  static bool survivesEpilogue(const Selector& s, mir::Inst call, const mir::Signature& callee) {
    const mir::Signature& own = ownSignature(s);
    const mir::RegSet lost = Convention::unpreservedBy(own);
    if (!(Convention::unpreservedBy(callee) - lost).empty()) return false;
    const auto selfOf = [](const mir::Signature& signature) {
      return std::ranges::find(signature.parameters, Parameter::Role::SwiftSelf, &Parameter::role) -
             signature.parameters.begin();
    };
    if (selfOf(callee) == std::ssize(callee.parameters) || keepsNoRegisters(own.convention))
      return true;
    return selfOf(own) != std::ssize(own.parameters) &&
           call.use(2 + selfOf(callee)) == ownParameters(s).def(selfOf(own));
  }

  static bool isMustTail(mir::Inst call) { return call.callKind() == mir::CallKind::MustTail; }

  /// Whether the callee returns in the memory that this function must, if there is any.
  static bool sharesStructReturn(const Selector& s, mir::Inst call, const mir::Signature& callee) {
    const mir::Signature& own = ownSignature(s);
    const Parameter* ours = structReturnOf(own);
    const Parameter* theirs = structReturnOf(callee);
    if (ours == nullptr || theirs == nullptr) return ours == nullptr;
    return isMustTail(call) || call.use(2 + (theirs - callee.parameters.data())) ==
                                   ownParameters(s).def(ours - own.parameters.data());
  }

  /// Whether the call can be a jump: its results are ours as they stand, and its stack arguments
  /// fit where ours are.
  static bool isSiblingCall(const Selector& s, mir::Inst call, const mir::Signature& signature) {
    if (!isTailCall(call)) return false;
    const mir::Signature& own = ownSignature(s);
    const std::optional<mir::Inst> next = s.next();
    if (!next || next->opcode != mir::G_RETURN || !sharesStructReturn(s, call, signature) ||
        Convention::alsoPreservedBy(own.convention) != nullptr ||
        !survivesEpilogue(s, call, signature)) {
      return false;
    }
    const bool returnsItsResults =
        signature.results == own.results && std::ranges::equal(call.defs(), next->inputs());
    if (next->operandCount > 0 && !returnsItsResults) return false;
    const bool pops = own.convention == mir::CallingConvention::Tail;
    if (pops != (signature.convention == mir::CallingConvention::Tail)) return false;
    const bool placesAlike =
        signature.convention == own.convention ||
        !(isOnlyForCpus(signature.convention) || isOnlyForCpus(own.convention));
    if (placesAlike && signature.parameters == own.parameters &&
        signature.fixedCount == own.fixedCount)
      return true;

    // Only an equal signature has the extra arguments, or more than the stack's alignment, in
    // place.
    const auto isOveraligned = [](const Parameter& each) { return stackAlignOf(each) > Align(16); };
    return !(isMustTail(call) && own.isVariadic()) &&
           std::ranges::none_of(signature.parameters, isOveraligned) &&
           (pops || placeAll(s, signature).stackBytes() <= placeAll(s, own).stackBytes());
  }

  static void selectCall(Selector& s, mir::Inst inst) {
    const mir::Signature& signature = s.function().signatureOf(inst.input(0).signature());
    if (signature.convention == mir::CallingConvention::AnyRegister)
      return selectAnyRegisterPatchPoint(s, inst);
    std::optional<Operand> direct = asDirectCallee(s, inst.use(1));
    if (direct && !s.isDirectlyCallable(direct->symbol())) direct.reset();
    const unsigned variant = Convention::noteConvention(s, signature.convention);
    RegisterOperands operands;
    if (isSiblingCall(s, inst, signature)) {
      s.dropRestOfBlock();
      operands.add(direct.value_or(
          Operand::fixed(inst.use(1), Convention::tailCallee(s, signature.convention))));
      passInPlace(s, inst, signature, operands);
      emitOnCanary(s, Convention::kCheckCanary);
      return s.emit(Convention::kTailCall, 8, 0, operands.items());
    }
    if (isMustTail(inst)) fail("'", print(s.function(), inst), "' cannot be made a jump");

    typename Convention::ResultPlacer results;
    for (size_t at = 0; at < signature.results.size(); ++at) {
      const Reg reg = results.place(signature.results[at]);
      // No set of clobbers has the error's register.
      if (s.isDemanded(inst.def(at)) || signature.results[at].role == Parameter::Role::SwiftError)
        operands.add(Operand::fixed(inst.def(at), reg));
    }
    if (signature.returnsSwiftError() && inst.callKind() == mir::CallKind::Invoke)
      fail("an invoke with a swifterror argument is not supported");
    s.function().savedRegisters |=
        Convention::unpreservedBy(signature) - s.function().attributes.reservedRegisters;
    const size_t defCount = operands.size();
    const Operand clobbers = Convention::clobbersOf(signature.convention);
    if (inst.callKind() == mir::CallKind::Patchable) {
      if (isOnlyForCpus(signature.convention)) fail("a patch point cannot be in this convention");
      s.outgoingSlot(passArguments(s, inst, signature, operands));
      return selectPatchPoint(s, inst, operands.items().first(defCount),
                              operands.items().subspan(defCount), clobbers, Convention::store);
    }
    const Operands callee = direct ? *direct : Convention::calleeOperand(s, signature, inst.use(1));
    for (const Operand item : callee.items()) operands.add(item);
    s.outgoingSlot(passArguments(s, inst, signature, operands));
    if (const int32_t popped = poppedBy(s, signature)) {
      // Until the stack pointer is back, only a frame pointer tells an unwinder where the frame is.
      s.function().attributes.keepsFramePointer = true;
      s.outgoingSlot(popped);
      addStackChange(popped, operands);
    }
    operands.add(clobbers);
    // A callee that does not return may throw, and the unwinder trusts the return address.
    if (s.canary && s.next()->opcode == mir::G_UNREACHABLE)
      emitOnCanary(s, Convention::kCheckCanary);
    s.emit(Convention::kCall, variant, defCount, operands.items());
    // No tail is merged across this.
    if (inst.has(mir::kNoDuplicate)) s.emit(Convention::kKeep, 0, {}, {});
  }

  static void selectReturn(Selector& s, mir::Inst inst) {
    const mir::Signature& signature = ownSignature(s);
    RegisterOperands operands;
    typename Convention::ResultPlacer placer;
    for (size_t at = 0; at < signature.results.size(); ++at) {
      const Parameter& result = signature.results[at];
      operands.add(
          Operand::fixed(Convention::extended(s, result, inst.use(at)), placer.place(result)));
    }
    Convention::addHiddenResults(s, operands);
    if (const mir::RegSet* preserved = Convention::alsoPreservedBy(signature.convention)) {
      addEntryValues(s, *preserved, operands);
    }
    addStackChange(poppedBy(s, signature), operands);
    emitOnCanary(s, Convention::kCheckCanary);
    s.emit(Convention::kReturn, 0, 0, operands.items());
  }
};

}  // namespace lathe::isel
