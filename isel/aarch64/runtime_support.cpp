#include "isel/aarch64/runtime_support.h"

#include "isel/aarch64/emit/branch.h"
#include "isel/aarch64/select/select.h"

namespace lathe::aarch64 {

using namespace mir;
using enum runtime::RelocationKind;

namespace {

struct Port {
  static constexpr Opcode kArrival = Parameters;
  static constexpr Opcode kAddressOf = AddressOf;
  static constexpr Opcode kThreadPointer = ThreadPointer;
  static constexpr Opcode kThreadAddress = ThreadAddress;
  static constexpr Opcode kThreadCall = ThreadCall;
  static constexpr Reg kException = x0;
  static constexpr Reg kSelector = x0 + 1;
  static constexpr Operand kClobbers = kCallClobbers;
};

constexpr uint32_t kYield = 0xd503'203f;
constexpr uint32_t kShiftedBy12 = 1U << 22;

constexpr uint32_t page(Reg to) { return 0x9000'0000 | codeOf(to); }
constexpr uint32_t load(Reg to, Reg base) { return 0xf940'0000 | codeOf(base) << 5 | codeOf(to); }
constexpr uint32_t addNumberTo(Reg reg) { return 0x9100'0000 | codeOf(reg) << 5 | codeOf(reg); }
constexpr uint32_t callThrough(Reg reg) { return 0xd63f'0000 | codeOf(reg) << 5; }

void putAddThreadPointer(FixedCode& code, Reg reg) {
  code.putWord(readThreadPointer(x16));
  code.putWord(0x8b00'0000 | codeOf(x16) << 16 | codeOf(reg) << 5 | codeOf(reg));
}

void putThreadAddress(FixedCode& code, Reg result, SymbolId variable, const Module& module) {
  if (module.symbol(variable).threadModel == ThreadModel::LocalExec) {
    code.putWord(readThreadPointer(result));
    code.putWord(addNumberTo(result) | kShiftedBy12, A64ThreadHigh, variable);
    code.putWord(addNumberTo(result), A64ThreadLow, variable);
    return;
  }
  code.putWord(page(result), A64ThreadGotPage, variable);
  code.putWord(load(result, result), A64ThreadGotLoad, variable);
  putAddThreadPointer(code, result);
}

void putThreadCall(FixedCode& code, SymbolId variable, const PassContext& context) {
  if (context.options.emulatesThreadLocals) {
    code.putWord(page(x0), A64GotPage, variable);
    code.putWord(load(x0, x0), A64GotLoad, variable);
    code.putWord(Branch::call().to(0), A64Call,
                 context.output.addLocal(
                     CompiledFunction::LibrarySymbol{std::string(runtime::kThreadGetter)}));
    return;
  }
  code.putWord(page(x0), A64ThreadPage, variable);
  code.putWord(load(x0 + 1, x0), A64ThreadLoad, variable);
  code.putWord(addNumberTo(x0), A64ThreadAdd, variable);
  code.putWord(callThrough(x0 + 1), A64ThreadCall, variable);
  putAddThreadPointer(code, x0);
}

}  // namespace

void addRuntimeRules(SelectionRules& rules) {
  RuntimeSelector<Port>::addRules(rules);
  rules.on({G_SPIN_HINT}, selectAsIs<Yield>);
}

FixedCode fixedCodeOf(Inst inst, const PassContext& context) {
  FixedCode code;
  switch (rowOf(inst.opcode)) {
    case Row::ThreadPointer: code.putWord(readThreadPointer(inst.first[0].reg())); break;
    case Row::ThreadAddress:
      putThreadAddress(code, inst.first[0].reg(), inst.input(0).symbol(),
                       context.function.module());
      break;
    case Row::ThreadCall: putThreadCall(code, inst.input(0).symbol(), context); break;
    default: code.putWord(kYield); break;
  }
  return code;
}

}  // namespace lathe::aarch64
