#include "isel/x86/runtime_support.h"

#include "isel/x86/select/select.h"

namespace lathe::x86 {

using namespace mir;
using enum runtime::RelocationKind;

namespace {

struct Port {
  static constexpr Opcode kArrival = Parameters;
  static constexpr Opcode kAddressOf = Lea;
  static constexpr Opcode kThreadPointer = ThreadPointer;
  static constexpr Opcode kThreadAddress = ThreadAddress;
  static constexpr Opcode kThreadCall = ThreadCall;
  static constexpr Reg kException = rax;
  static constexpr Reg kSelector = rdx;
  static constexpr Operand kClobbers = kCallClobbers;
};

void refuseUnderCet(const Function& function) {
  if (function.attributes.marksBranchTargets ||
      function.module().protections.contains(Protection::ShadowStack)) {
    fail("the builtin setjmp and longjmp are not supported with -fcf-protection");
  }
}

/// A long jump restores only rbp and rsp, so every other register counts as written.
void selectSetJump(Selector& s, Inst inst) {
  refuseUnderCet(s.function());
  s.function().attributes.keepsFramePointer = true;
  s.outgoingSlot(0);
  const auto lost = [&](Reg reg) { return Operand::fixed(s.temporary(s64), reg); };
  s.emit(SetJump, 0,
         {Operand::fixed(inst.def(), rax), lost(rbx), lost(r12), lost(r13), lost(r14), lost(r15)},
         {Operand::fixed(inst.use(0), rdi), kCallClobbers});
}

void selectLongJump(Selector& s, Inst inst) {
  refuseUnderCet(s.function());
  s.emit(LongJump, 0, {}, {Operand::fixed(inst.use(0), rdi)});
}

constexpr uint8_t kFs = 0x64;
constexpr uint8_t kAdd = 0x03;
constexpr uint8_t kMov = 0x8b;

/// A 64-bit `opcode reg, memory` up to its ModRM byte, whose r/m field is `memory`.
FixedCode& putHead(FixedCode& code, uint8_t opcode, Reg reg, uint8_t memory) {
  return code.put({static_cast<uint8_t>(reg < r8 ? 0x48 : 0x4c), opcode,
                   static_cast<uint8_t>(numberOf(reg) % 8 << 3 | memory)});
}

/// `opcode reg, fs:[offset]`. The thread's block starts with its own address.
FixedCode& putWithThreadPointer(FixedCode& code, uint8_t opcode, Reg reg, int32_t offset = 0) {
  return putHead(code.put({kFs}), opcode, reg, 0b100).put({0x25}).putWord(offset);
}

void putLoad(FixedCode& code, Reg reg, runtime::RelocationKind kind, SymbolId symbol) {
  putHead(code, kMov, reg, 0b101).putWord(0, kind, symbol, -4);
}

void putThreadAddress(FixedCode& code, Reg result, SymbolId variable, const Module& module) {
  if (module.symbol(variable).threadModel == ThreadModel::LocalExec) {
    // mov result, variable@tpoff
    code.put({static_cast<uint8_t>(result < r8 ? 0x48 : 0x49), 0xc7,
              static_cast<uint8_t>(0xc0 | numberOf(result) % 8)})
        .putWord(0, X86ThreadOffset, variable);
  } else {
    putLoad(code, result, X86ThreadGotLoad, variable);
  }
  putWithThreadPointer(code, kAdd, result);
}

void putThreadCall(FixedCode& code, SymbolId variable, const PassContext& context) {
  const bool isEmulated = context.options.emulatesThreadLocals;
  if (isEmulated) {
    putLoad(code, rdi, X86GotLoad, variable);
  } else {
    // lea rdi, variable@tlsgd. The idle prefixes make room for what a linker may put here instead.
    code.put({0x66, 0x48, 0x8d, 0x3d})
        .putWord(0, X86ThreadIndex, variable, -4)
        .put({0x66, 0x66, 0x48});
  }
  const SymbolId getter = context.output.addLocal(CompiledFunction::LibrarySymbol{
      std::string(isEmulated ? runtime::kThreadGetter : "__tls_get_addr")});
  code.put({0xe8}).putWord(0, X86Call, getter, -4);
}

/// The buffer holds the frame pointer, where to go on, and the stack pointer.
void putSetJump(FixedCode& code) {
  code.put({0x48, 0x8d, 0x05}).putWord(8);  // lea rax, [rip + 8]
  code.put({0x48, 0x89, 0x47, 0x08});       // mov [rdi + 8], rax
  code.put({0x31, 0xc0, 0xeb, 0x05});       // xor eax, eax; jump over the next
  code.put({0xb8}).putWord(1);              // mov eax, 1
}

void putLongJump(FixedCode& code) {
  code.put({0x48, 0x8b, 0x47, 0x08});  // mov rax, [rdi + 8]
  code.put({0x48, 0x8b, 0x2f});        // mov rbp, [rdi]
  code.put({0x48, 0x8b, 0x67, 0x10});  // mov rsp, [rdi + 16]
  code.put({0xff, 0xe0});              // jmp rax
}

}  // namespace

void addRuntimeRules(SelectionRules& rules) {
  RuntimeSelector<Port>::addRules(rules);
  rules.on({G_SETJMP}, selectSetJump);
  rules.on({G_LONGJMP}, selectLongJump);
  rules.on({G_SPIN_HINT}, selectAsIs<Pause>);
}

FixedCode loadFromThreadBlock(Reg to, int32_t offset) {
  FixedCode code;
  putWithThreadPointer(code, kMov, to, offset);
  return code;
}

FixedCode fixedCodeOf(Inst inst, const PassContext& context) {
  FixedCode code;
  switch (rowOf(inst.opcode)) {
    case Row::ThreadPointer: putWithThreadPointer(code, kMov, inst.first[0].reg()); break;
    case Row::ThreadAddress:
      putThreadAddress(code, inst.first[0].reg(), inst.input(0).symbol(),
                       context.function.module());
      break;
    case Row::ThreadCall: putThreadCall(code, inst.input(0).symbol(), context); break;
    case Row::SetJump: putSetJump(code); break;
    default: putLongJump(code); break;
  }
  return code;
}

}  // namespace lathe::x86
