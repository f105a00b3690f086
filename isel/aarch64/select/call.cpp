// Parameters, calls, returns and va_start, in AAPCS64 and in Apple's variant of it.

#include "isel/aarch64/abi.h"
#include "isel/aarch64/select/select.h"
#include "isel/select/call_selector.h"

namespace lathe::aarch64 {

using namespace mir;

namespace {

/// The `index`th of the registers that pass nothing and that no callee keeps.
Reg temporaryRegister(const Selector& s, unsigned index) {
  for (Reg reg = x9; reg < x15; reg = reg + 1) {
    if (!s.function().attributes.reservedRegisters.contains(reg) && index-- == 0) return reg;
  }
  fail("a call needs more of x9 to x14 than are left unreserved");
}

unsigned firstSavedVector(const Selector& s, const ArgumentPlacer& named) {
  return s.function().attributes.noFloatRegisters ? kArgumentRegisters : named.vectorsUsed();
}

struct Aapcs {
  using ResultPlacer = aarch64::ResultPlacer;

  static constexpr Opcode kParameters = Parameters;
  static constexpr Opcode kCall = Call;
  static constexpr Opcode kKeep = Keep;
  static constexpr Opcode kTailCall = TailCall;
  static constexpr Opcode kReturn = Ret;
  static constexpr Opcode kAddressOf = AddressOf;
  static constexpr Opcode kSetCanary = SetCanary;
  static constexpr Opcode kCheckCanary = CheckCanary;
  static constexpr RegSet kArgumentRegisters = RegSet::range(x0, x8) | RegSet::range(v0, v0 + 7);

  static constexpr auto unpreservedBy = aarch64::unpreservedBy;
  static constexpr auto load = emitLoad;
  static constexpr auto store = emitStore;

  /// These are LLVM's sets. Its coldcc is the C convention.
  static const RegSet* alsoPreservedBy(CallingConvention convention) {
    static constexpr RegSet kMost = RegSet::range(x9, x15);
    static constexpr RegSet kAll = kMost | RegSet::range(v8, v31);
    if (convention == CallingConvention::PreserveAll) return &kAll;
    return convention == CallingConvention::PreserveMost ? &kMost : nullptr;
  }

  static Operand clobbersOf(CallingConvention convention) {
    return keepsNoRegisters(convention) ? kAllClobbers : kCallClobbers;
  }
  static Reg tailCallee(const Selector& s, CallingConvention convention) {
    return convention == CallingConvention::PreserveNone ? x8 : temporaryRegister(s, 0);
  }
  static uint32_t poppedBytes(uint32_t stackBytes) { return Align(16).roundUp(stackBytes); }
  static unsigned noteConvention(Selector& /*s*/, CallingConvention convention) {
    return convention == CallingConvention::Ghc ? kLosesFramePointer : 8;
  }
  static Operands calleeOperand(const Selector& /*s*/, const Signature& /*signature*/,
                                Value callee) {
    return callee;
  }
  static Address sourceAddress(const Selector& /*s*/, Value pointer) { return {pointer}; }

  static ArgumentPlacer placerFor(const Selector& s, const Signature& signature) {
    return {signature, followsApple(s.function())};
  }

  /// The giver of a boolean makes it 0 or 1 even if no attribute asks for that.
  static Value extended(Selector& s, const Parameter& parameter, Value value) {
    if (parameter.extension == Extension::Sign) return extendedTo32(s, G_SEXT, value);
    const bool wantsZeros = parameter.extension == Extension::Zero || parameter.type == s1;
    return wantsZeros ? extendedTo32(s, G_ZEXT, value) : value;
  }

  static void storeArgument(Selector& s, ArgumentPlace place, const Parameter& parameter,
                            Value argument, const Address& address) {
    const unsigned bytes = parameter.type.bytes();
    if (place.stackSize == 16) return emitStore(s, argument, address);
    // Among Apple's extra arguments a narrow float travels as a double.
    if (parameter.isFloat && place.stackSize > bytes) {
      const Value promoted = s.temporary(s64, Bank::Fpr);
      s.emit(ToDouble, bytes, {promoted}, {std::exchange(argument, promoted)});
    }
    s.emit(Store, place.stackSize, {}, {registerOrZero(s, argument), address});
  }

  static void copyLarge(Selector& s, Value to, Value from, uint32_t size) {
    const Value toEnd = s.temporary(p0);
    const Value fromEnd = s.temporary(p0);
    const auto in = [&](unsigned index, Value value) {
      return Operand::fixed(value, temporaryRegister(s, index));
    };
    s.emit(CopyBytes, 0, {in(0, toEnd), in(1, fromEnd), in(2, s.temporary(s64))},
           {in(0, to), in(1, from), in(2, s.function().constant(s64, size / 16))});
    // The last word may overlap what is copied already.
    for (auto end = static_cast<int32_t>(size % 16); end > 0; end -= 8) {
      const Value word = s.temporary(s64);
      emitLoad(s, word, Address{fromEnd}.plus(end - 8));
      emitStore(s, word, Address{toEnd}.plus(end - 8));
    }
  }

  static void saveVarargs(Selector& s, const ArgumentPlacer& named) {
    s.emit(SaveVarargs, 0, {},
           {s.registerSaveSlot, imm(named.gprsUsed()), imm(firstSavedVector(s, named))});
  }

  static void addHiddenArguments(Selector& /*s*/, const Signature& /*signature*/,
                                 const ArgumentPlacer& /*placer*/, RegisterOperands& /*operands*/) {
  }
  static void addHiddenResults(Selector& /*s*/, RegisterOperands& /*operands*/) {}
};

using Calls = CallSelector<Aapcs>;

void selectVaStart(Selector& s, Inst inst) {
  Function& function = s.function();
  const ArgumentPlacer named = Calls::placeAll(s, ownSignature(s));
  const Address list = addressOf(s, inst.use(0), 8, /*mayIndex=*/false);
  const auto set = [&](int32_t field, Value value) { emitStore(s, value, list.plus(field)); };
  set(va_field::kStack, function.addressOf(addIncomingSlot(s, named.stackBytes(), 0)));
  if (followsApple(function)) return;

  if (!s.registerSaveSlot) s.registerSaveSlot = function.slots.add({kRegisterSaveBytes, Align(16)});
  const auto unnamed = [&](unsigned used, int64_t bytes) {
    return function.constant(s32, -bytes * (kArgumentRegisters - used));
  };
  set(va_field::kGprTop, function.addressOf(s.registerSaveSlot, kSavedGprBytes));
  set(va_field::kVectorTop, function.addressOf(s.registerSaveSlot, kRegisterSaveBytes));
  set(va_field::kGprOffset, unnamed(named.gprsUsed(), 8));
  set(va_field::kVectorOffset, unnamed(firstSavedVector(s, named), 16));
}

/// Whether some 128-bit value may be in a register across a call. One that is used only in its own
/// block, with no call since its definition, is not.
bool mayHoldWideValueAcrossCall(const Function& function) {
  Table<Value, uint32_t> definedIn;
  definedIn.assign(function.values.size());
  uint32_t stretch = 0;
  for (const Block& block : function.blocks) {
    ++stretch;
    for (const InstId id : block.insts) {
      const Inst inst = function.insts[id];
      for (const Operand input : inst.inputs()) {
        if (!input.isValue() || function.typeOf(input.value()).bits() <= 64) continue;
        if (definedIn[input.value()] != stretch || inst.opcode == G_PHI) return true;
      }
      if (isCall(inst)) ++stretch;
      for (const Operand def : inst.defs()) definedIn[def.value()] = stretch;
    }
  }
  return false;
}

void widenClobbersIfNeeded(Function& function) {
  const auto isWide = [](const ValueInfo& value) {
    return value.type.bits() > 64 && value.bank == Bank::Fpr;
  };
  if (std::ranges::none_of(function.values, isWide) || !mayHoldWideValueAcrossCall(function))
    return;
  for (const Inst& inst : function.insts) {
    if (isCall(inst) && inst.operands().back() != kAllClobbers)
      inst.operands().back() = kWideCallClobbers;
  }
}

}  // namespace

void addCallRules(SelectionRules& rules) {
  Calls::addRules(rules);
  rules.on({G_VASTART}, selectVaStart);
  rules.finish = widenClobbersIfNeeded;
}

}  // namespace lathe::aarch64
