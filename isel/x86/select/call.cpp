// Parameters, calls, returns and va_start, in the System V convention.

#include "isel/select/call_selector.h"
#include "isel/x86/abi.h"
#include "isel/x86/select/select.h"

namespace lathe::x86 {

using namespace mir;

namespace {

unsigned firstSavedXmm(const Selector& s, const ArgumentPlacer& named) {
  return s.function().attributes.noFloatRegisters ? kArgumentXmms : named.xmmsUsed();
}

struct SystemV {
  using ResultPlacer = x86::ResultPlacer;

  static constexpr Opcode kParameters = Parameters;
  static constexpr Opcode kCall = Call;
  static constexpr Opcode kKeep = Keep;
  static constexpr Opcode kTailCall = TailCall;
  static constexpr Opcode kReturn = Ret;
  static constexpr Opcode kAddressOf = Lea;
  static constexpr Opcode kSetCanary = SetCanary;
  static constexpr Opcode kCheckCanary = CheckCanary;
  static constexpr RegSet kArgumentRegisters =
      RegSet{rax, rdi, rsi, rdx, rcx, r8, r9} | RegSet::range(xmm0, xmm0 + (kArgumentXmms - 1));

  static constexpr auto unpreservedBy = x86::unpreservedBy;
  static constexpr auto load = emitLoad;
  static constexpr auto store = emitStore;
  static constexpr auto sourceAddress = addressOf;

  /// Other conventions may leave no two registers for an address.
  static Operands calleeOperand(const Selector& s, const Signature& signature, Value callee) {
    if (signature.convention != CallingConvention::C) return registerOrSlot(callee);
    return registerOrMemory(s, callee, 8);
  }

  /// These are LLVM's sets. A register that holds a result is never preserved.
  static const RegSet* alsoPreservedBy(CallingConvention convention) {
    static constexpr RegSet kMost = {rax, rcx, rdx, rsi, rdi, r8, r9, r10};
    static constexpr RegSet kAll = kMost | RegSet::range(xmm0, xmm15);
    static constexpr RegSet kCold = (kAll | RegSet{r11}) - RegSet{rax};
    switch (convention) {
      case CallingConvention::PreserveMost: return &kMost;
      case CallingConvention::PreserveAll: return &kAll;
      case CallingConvention::Cold: return &kCold;
      default: return nullptr;
    }
  }

  static Operand clobbersOf(CallingConvention convention) {
    if (convention == CallingConvention::Ghc) return kGhcClobbers;
    return convention == CallingConvention::PreserveNone ? kPreserveNoneClobbers : kCallClobbers;
  }

  static Reg tailCallee(const Selector& /*s*/, CallingConvention convention) {
    return convention == CallingConvention::PreserveNone ? r10 : r11;
  }

  /// With the return address, it is a multiple of 16.
  static uint32_t poppedBytes(uint32_t stackBytes) { return Align(16).roundUp(stackBytes + 8) - 8; }

  static unsigned noteConvention(Selector& s, CallingConvention convention) {
    if (convention == CallingConvention::Ghc) s.usesFramePointerFreely = true;
    return 8;
  }

  static ArgumentPlacer placerFor(const Selector& /*s*/, const Signature& signature) {
    return ArgumentPlacer(signature.convention);
  }

  static Value extended(Selector& s, const Parameter& parameter, Value value) {
    if (parameter.extension == Extension::None) return value;
    if (parameter.extension == Extension::Zero && s.hasZerosAbove(value) && !s.matchLoad(value))
      return value;
    return extendedTo32(s, parameter.extension == Extension::Zero ? G_ZEXT : G_SEXT, value);
  }

  static void storeArgument(Selector& s, ArgumentPlace /*place*/, const Parameter& parameter,
                            Value argument, const Address& address) {
    if (parameter.extension != Extension::None && bytesOf(s, argument) < 4) {
      return s.emit(Store, 4, {}, {address, argument});
    }
    emitStore(s, argument, address);
  }

  static void copyLarge(Selector& s, Value to, Value from, uint32_t size) {
    s.emit(CopyBytes, 0,
           {Operand::fixed(s.temporary(p0), rdi), Operand::fixed(s.temporary(p0), rsi),
            Operand::fixed(s.temporary(s64), rcx)},
           {Operand::fixed(to, rdi), Operand::fixed(from, rsi),
            Operand::fixed(s.function().constant(s64, size), rcx)});
  }

  static void saveVarargs(Selector& s, const ArgumentPlacer& named) {
    s.emit(SaveVarargs, 0, {},
           {s.registerSaveSlot, imm(named.gprsUsed()), imm(firstSavedXmm(s, named))});
  }

  /// al tells a variadic callee how many vector registers hold arguments.
  static void addHiddenArguments(Selector& s, const Signature& signature,
                                 const ArgumentPlacer& placer, RegisterOperands& operands) {
    if (signature.isVariadic())
      operands.add(Operand::fixed(s.function().constant(s32, placer.xmmsUsed()), rax));
  }

  /// A function that returns through memory also returns that memory's address.
  static void addHiddenResults(Selector& s, RegisterOperands& operands) {
    const Signature& signature = ownSignature(s);
    const Parameter* hidden = structReturnOf(signature);
    if (hidden == nullptr || !signature.results.empty()) return;
    operands.add(Operand::fixed(ownParameters(s).def(hidden - signature.parameters.data()), rax));
  }
};

using Calls = CallSelector<SystemV>;

void selectVaStart(Selector& s, Inst inst) {
  if (!s.registerSaveSlot)
    s.registerSaveSlot = s.function().slots.add({kRegisterSaveBytes, Align(16)});
  const ArgumentPlacer named = Calls::placeAll(s, ownSignature(s));
  const Address list = addressOf(s, inst.use(0));
  s.emit(Store, 4, {}, {list.plus(va_field::kGprOffset), imm(8 * named.gprsUsed())});
  s.emit(Store, 4, {},
         {list.plus(va_field::kVectorOffset), imm(kSavedGprBytes + 16 * firstSavedXmm(s, named))});
  emitStore(s, s.function().addressOf(addIncomingSlot(s, named.stackBytes(), 0)),
            list.plus(va_field::kStack));
  emitStore(s, s.function().addressOf(s.registerSaveSlot), list.plus(va_field::kSaveArea));
}

}  // namespace

void addCallRules(isel::SelectionRules& rules) {
  Calls::addRules(rules);
  rules.on({G_VASTART}, selectVaStart);
}

}  // namespace lathe::x86
