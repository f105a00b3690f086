#include "jit/llvm/import/scope.h"

#include <llvm/ADT/StringMap.h>

namespace lathe::jit::llvm_mir {
namespace {

const FrameObject& objectIn(const std::map<uint32_t, FrameObject>& objects, uint32_t id) {
  const auto found = objects.find(id);
  if (found == objects.end()) fail("the function has no such stack object");
  return found->second;
}

void expectType(Text operand, Type expected, Type found) {
  if (expected && expected != found) {
    fail("'", operand.str(), "' has the type ", found, " where ", expected, " is expected");
  }
}

std::string libraryName(Text text) {
  std::string name = unquoted(text);
  if (name.empty() || Text(name).contains('\0')) failExpecting("the name of a function", text);
  return name;
}

}  // namespace

Type Scope::writtenType(Text operand) {
  const size_t open = operand.rfind('(');
  if (open == Text::npos || operand.substr(open).starts_with("(tied-def")) return {};
  return parseType(argumentOf(operand.substr(open), ""));
}

Type Scope::typeOf(Text result) {
  const Type type = writtenType(result);
  if (!type) failExpecting("a virtual register with a type", result);
  return type;
}

Value Scope::use(Text operand) const {
  const Value value = values_.lookup(numberAfter("%", operand));
  if (!value) fail("'", operand.str(), "' is not defined on every path to here");
  expectType(operand, writtenType(operand), builder.typeOf(value));
  return value;
}

Value Scope::use(Text operand, Type expected) const {
  const Value value = use(operand);
  expectType(operand, expected, builder.typeOf(value));
  return value;
}

void Scope::define(Text result, Value value) {
  if (const Type written = writtenType(result)) expectType(result, builder.typeOf(value), written);
  if (!values_.try_emplace(numberAfter("%", result), value).second) {
    fail("'", result.str(), "' is defined twice");
  }
}

Value Scope::fit(Type type, Value value) {
  const unsigned bits = builder.typeOf(value).bits();
  if (bits != type.bits()) {
    if (std::max(bits, type.bits()) > Type::kMaxScalarBits) fail("the value is too wide to copy");
    value = builder.resize(G_ANYEXT, Type::scalar(type.bits()),
                           context.reinterpret(Type::scalar(bits), value));
  }
  return context.reinterpret(type, value);
}

Value Scope::addressOf(Text symbol) {
  Text rest = symbol;
  Text name = takeWord(rest);
  if (name == "target-flags(x86-plt)") name = takeWord(rest);
  const bool isBelow = rest.consume_front("- ");
  uint32_t offset = 0;
  if ((isBelow || rest.consume_front("+ ")) ? rest.getAsInteger(10, offset) : !rest.empty()) {
    failExpecting("a symbol and an offset", symbol);
  }
  mir::Module& module = context.module();
  const SymbolId id = name.consume_front("&") ? module.librarySymbol(libraryName(name))
                                              : context.symbols.of(names.global(name));
  const Value start = module.symbol(id).isThreadLocal()
                          ? builder.emit(G_THREAD_LOCAL, mir::p0, {id})
                          : function().addressOf(id);
  return builder.pointerAdd(start, isBelow ? -int64_t{offset} : offset);
}

Value Scope::frameAddressOf(Text object) {
  if (object.starts_with("%fixed-stack.")) {
    const FrameObject& fixed = objectIn(document.fixedStack, numberAfter("%fixed-stack.", object));
    if (!incomingArea) return builder.emit(G_CALLER_STACK, mir::p0, {});
    return builder.pointerAdd(incomingArea, fixed.offset);
  }
  const uint32_t id = numberAfter("%stack.", object);
  const FrameObject& local = objectIn(document.stack, id);
  Value& address = slots_[id];
  if (!address) address = builder.stackAllocate(local.size, Align(local.align));
  return address;
}

mir::Opcode opcodeNamed(Text name) {
  static const llvm::StringMap<mir::Opcode> kByName = [] {
    llvm::StringMap<mir::Opcode> opcodes;
    for (uint16_t number = 0; const mir::OpcodeInfo& info : mir::kGenericOpcodes) {
      opcodes[info.name] = static_cast<mir::Opcode>(number++);
    }
    return opcodes;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? mir::kNoOpcode : found->second;
}

}  // namespace lathe::jit::llvm_mir
