// What both CPUs do for the unwinder and for threads: the selectors of invokes, landing pads, frame
// addresses and thread-local variables, and a holder for the fixed code that those turn into.
#pragma once

#include <cstring>
#include <vector>

#include "isel/emit/code_stream.h"
#include "isel/pass.h"
#include "isel/select/call_selector.h"
#include "support/vector.h"

namespace lathe::isel {

/// `Port` has these static members:
///   kArrival, kAddressOf, kThreadPointer, kThreadAddress, kThreadCall    opcodes
///   kException, kSelector    where the unwinder leaves them; a call's result comes in the first
///   kClobbers                what a C call overwrites
template <typename Port>
class RuntimeSelector {
 public:
  static void addRules(SelectionRules& rules) {
    rules.on({mir::G_INVOKE}, selectInvoke);
    rules.on({mir::G_LANDINGPAD}, selectLandingPad);
    rules.on({mir::G_FRAME_ADDRESS}, selectFrameAddress);
    rules.on({mir::G_CALLER_STACK}, selectCallerStack);
    rules.on({mir::G_THREAD_POINTER}, selectThreadPointer);
    rules.on({mir::G_THREAD_LOCAL}, selectThreadLocal);
  }

 private:
  using Operand = mir::Operand;

  static void selectInvoke(Selector& s, mir::Inst inst) {
    s.adoptInvokedCall(Port::kArrival);
    s.emit(s.function().machine().invoke, 0, 0, inst.operands());
  }

  static void selectLandingPad(Selector& s, mir::Inst inst) {
    s.emit(Port::kArrival, 0,
           {Operand::fixed(inst.def(0), Port::kException),
            Operand::fixed(inst.def(1), Port::kSelector)},
           {});
  }

  static void selectFrameAddress(Selector& s, mir::Inst inst) {
    s.function().attributes.keepsFramePointer = true;
    s.emit(Port::kAddressOf, 8, {inst.def()}, {Address{s.function().machine().framePointer}});
  }

  static void selectCallerStack(Selector& s, mir::Inst inst) {
    s.emit(Port::kAddressOf, 8, {inst.def()}, {Address{addIncomingSlot(s, 0, 0)}});
  }

  static void selectThreadPointer(Selector& s, mir::Inst inst) {
    s.emit(Port::kThreadPointer, 8, {inst.def()}, {});
  }

  /// Whether the call is native or emulated is left to the emitter.
  static void selectThreadLocal(Selector& s, mir::Inst inst) {
    const SymbolId variable = inst.input(0).symbol();
    if (s.hasFixedThreadOffset(variable))
      return s.emit(Port::kThreadAddress, 8, {inst.def()}, {variable});
    s.outgoingSlot(0);
    s.emit(Port::kThreadCall, 8, {Operand::fixed(inst.def(), Port::kException)},
           {variable, Port::kClobbers});
  }
};

/// A sequence that an ABI spells out byte for byte, since linkers recognise and rewrite it.
class FixedCode {
 public:
  FixedCode& put(std::initializer_list<uint8_t> more) {
    bytes.insert(bytes.end(), more);
    return *this;
  }
  FixedCode& putWord(uint32_t word) {
    bytes.resize(bytes.size() + sizeof word);
    std::memcpy(&bytes[bytes.size() - sizeof word], &word, sizeof word);
    return *this;
  }
  /// A word that a relocation completes.
  FixedCode& putWord(uint32_t word, runtime::RelocationKind kind, SymbolId symbol,
                     int64_t addend = 0) {
    relocations_.push_back({bytes.size(), addend, symbol, kind});
    return putWord(word);
  }

  /// For code that starts at `start`.
  void relocateIn(CodeStream& stream, uint32_t start) const {
    for (const runtime::Relocation& each : relocations_) {
      stream.relocate(start + each.offset, each.kind, each.symbol, each.addend);
    }
  }

  std::vector<uint8_t> bytes;

 private:
  Vector<runtime::Relocation> relocations_;
};

}  // namespace lathe::isel
