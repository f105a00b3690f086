// Encodes one x86-64 instruction at a time through asmjit's assembler, which nothing else sees.
// Jumps between blocks, and whatever needs the frame's shape, are the emitter's.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <span>

#include "isel/pass.h"
#include "isel/x86/emit/code_stream.h"
#include "isel/x86/emit/frame.h"

namespace lathe::x86 {

class Encoder {
 public:
  Encoder(const Frame& frame, CodeStream& stream);
  ~Encoder();

  /// When verifying, asmjit checks each instruction against its own tables first.
  void begin(const isel::PassContext& context);
  uint32_t offset() const;
  std::span<const uint8_t> bytes() const;

  /// Any allocated instruction but a return, a jump to a block or what the expander takes. A tail
  /// call is just its jump, and a jump table's entries are left to the caller.
  void encode(mir::Inst inst);
  void putBytes(std::span<const uint8_t> bytes);
  void putBytes(std::initializer_list<uint8_t> bytes) { putBytes(std::span(bytes)); }
  /// What `body` encodes, which is short, runs only if the condition holds.
  void putIf(Condition condition, const std::function<void()>& body);

  void push(mir::Reg reg);
  void pop(mir::Reg reg);
  void clearUpperHalves();
  void markBranchTarget();
  void ret(int32_t popped);
  /// A push finds its word from rsp as it was, and a pop from rsp as it will be.
  void pushFromStack(int32_t offset);
  void popToStack(int32_t offset);
  /// to = base + offset, which may change the flags.
  void add(mir::Reg to, mir::Reg base, int32_t offset);
  void alignStackPointer(Align align);

 private:
  class Assembly;
  std::unique_ptr<Assembly> assembly_;
};

}  // namespace lathe::x86
