// Intrinsics that name a CPU's registers: reads and writes of one, and trampolines, which put a
// nested function's static chain in its own.

#include <llvm/IR/Constants.h>
#include <llvm/IR/Metadata.h>

#include "jit/llvm/translate/instructions/instructions.h"
#include "jit/llvm/versions.h"

namespace lathe::jit::translate {
namespace {

using mir::p0;
using mir::s32;
using mir::s64;

llvm::StringRef registerNamedBy(const llvm::CallInst& call) {
  const auto* const list = llvm::dyn_cast<llvm::MDNode>(
      llvm::cast<llvm::MetadataAsValue>(call.getOperand(0))->getMetadata());
  const auto* const name = list != nullptr && list->getNumOperands() == 1
                               ? llvm::dyn_cast_or_null<llvm::MDString>(list->getOperand(0))
                               : nullptr;
  if (name == nullptr) fail("a register must be named by a string");
  return name->getString();
}

bool isStackPointer(const Context& context, llvm::StringRef name) {
  return isArm(context.function().machine().arch) ? name == "sp" : name == "rsp" || name == "esp";
}

/// Any other register holds whatever the allocator has put there.
Value numberOfReserved(Context& context, llvm::StringRef name) {
  llvm::StringRef digits = name;
  uint8_t number = 0;
  if (!(digits.consume_front("x") || digits.consume_front("w")) ||
      digits.getAsInteger(10, number) || number > 28 ||
      !context.function().attributes.reservedRegisters.contains(static_cast<mir::Reg>(number))) {
    fail("the register '", name.str(), "' is not reserved, so it cannot be used by name");
  }
  return context.builder.constant(s32, number);
}

Value readRegister(Context& context, llvm::StringRef name) {
  mir::Builder& builder = context.builder;
  mir::Function& function = context.function();
  const bool isFramePointer = isArm(function.machine().arch) ? name == "x29" || name == "fp"
                                                             : name == "rbp" || name == "ebp";
  if (isFramePointer || isStackPointer(context, name)) {
    function.attributes.keepsFramePointer = true;
    return builder.cast(G_PTRTOINT, s64,
                        builder.emit(isFramePointer ? G_FRAME_ADDRESS : G_STACKSAVE, p0, {}));
  }
  const Value number = numberOfReserved(context, name);
  return builder.emit(G_INTRINSIC_W_SIDE_EFFECTS, s64,
                      {function.machine().intrinsicNamed("reserved.read"), number});
}

void writeRegister(Context& context, llvm::StringRef name, Value value) {
  mir::Builder& builder = context.builder;
  mir::Function& function = context.function();
  value = builder.resize(G_ZEXT, s64, value);
  if (isStackPointer(context, name)) {
    function.attributes.keepsFramePointer = true;
    return builder.emitEffect(G_STACKRESTORE, {builder.cast(G_INTTOPTR, p0, value)});
  }
  const Value number = numberOfReserved(context, name);
  builder.emitEffect(G_INTRINSIC_W_SIDE_EFFECTS,
                     {function.machine().intrinsicNamed("reserved.write"), number, value});
}

/// The code is no longer than LLVM's, for which front ends make room.
void writeTrampoline(Context& context, const llvm::CallInst& call) {
  if (context.isForJit && llvm::isa<llvm::AllocaInst>(call.getOperand(0)->stripInBoundsOffsets()))
    fail("a trampoline on the stack is not supported in a JIT, whose stack cannot be executed");
  mir::FunctionAttributes& attributes = context.function().attributes;
  if (attributes.marksBranchTargets)
    fail("a trampoline has no room for the mark of a branch target");
  attributes.needsExecutableStack = true;
  mir::Builder& builder = context.builder;
  const Value start = context.valueOf(call.getOperand(0));
  const Value target = context.valueOf(call.getOperand(1));
  const Value chain = context.valueOf(call.getOperand(2));
  int64_t size = 0;
  const auto put = [&](Value piece) {
    builder.store(piece, builder.pointerAdd(start, size), {});
    size += builder.typeOf(piece).bytes();
  };
  if (isArm(context.function().machine().arch)) {
    put(builder.constant(s32, 0x5800008f));  // ldr x15, chain
    put(builder.constant(s32, 0x580000b1));  // ldr x17, target
    put(builder.constant(s64, 0xd61f0220));  // br x17, and padding
    put(chain);
    put(target);
    callLibrary(context, "__clear_cache", {}, {start, builder.pointerAdd(start, size)});
    return;
  }
  put(builder.constant(mir::s16, 0xbb49));  // movabs r11
  put(target);
  put(builder.constant(mir::s16, 0xba49));  // movabs r10
  put(chain);
  put(builder.constant(mir::s16, 0xff41));  // jmp r11
  put(builder.constant(mir::s8, 0xe3));
}

}  // namespace

bool translateRegisterIntrinsic(Context& context, const llvm::CallInst& call, unsigned intrinsic) {
  if (context.function().machine().isGpu()) return false;
  switch (intrinsic) {
    case id::read_register:
    case id::read_volatile_register:
      context.bind(&call, context.builder.resize(G_ZEXT, context.layouts.typeOf(call.getType()),
                                                 readRegister(context, registerNamedBy(call))));
      return true;
    case id::write_register:
      writeRegister(context, registerNamedBy(call), context.valueOf(call.getOperand(1)));
      return true;
    case id::init_trampoline: writeTrampoline(context, call); return true;
    case id::adjust_trampoline:
      context.bind(&call, context.valueOf(call.getOperand(0)));
      return true;
    default: return false;
  }
}

}  // namespace lathe::jit::translate
