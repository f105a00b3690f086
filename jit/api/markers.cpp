// A body's stack maps, patch points, inline code, lifetimes and debug information.

#include "jit/api/body.h"
#include "jit/api/module.h"
#include "mir/debug_info.h"
#include "mir/inline_asm.h"

namespace lathe::api {
namespace {

template <typename T>
std::span<const T> listOf(const T* items, size_t count, std::string_view what) {
  if (!items && count != 0) fail("the ", what, " are null");
  return {items, count};
}

std::vector<uint8_t> runEmitter(const LatheInlineCode& code, unsigned registersInBank,
                                std::span<const mir::AsmPlace> given) {
  using enum mir::AsmPlace::Kind;
  std::vector<LathePlace> places;
  for (const mir::AsmPlace& place : given) {
    if (place.kind == Symbol) fail("an operand of inline code cannot be a symbol");
    const LathePlaceKind kind = place.kind == Register ? LATHE_IN_REGISTER
                                : place.kind == Memory ? LATHE_IN_MEMORY
                                : place.kind == Number ? LATHE_IS_NUMBER
                                                       : LATHE_NOWHERE;
    places.push_back({kind, place.reg == mir::Reg::None ? 0 : numberOf(place.reg) % registersInBank,
                      place.number});
  }
  std::vector<uint8_t> bytes(64);
  for (int attempt = 0; attempt < 2; ++attempt) {
    const size_t needed =
        code.emit(code.context, places.data(), places.size(), bytes.data(), bytes.size());
    const bool fitted = needed <= bytes.size();
    if (needed > mir::kLargestSite) break;
    bytes.resize(needed);
    if (fitted) return bytes;
  }
  fail("the callback of inline code asks for too many bytes");
}

mir::DebugType::Kind debugKindOf(Type type) {
  switch (type.kind()) {
    case Kind::Signed: return mir::DebugType::Kind::Signed;
    case Kind::Float: return mir::DebugType::Kind::Float;
    case Kind::Pointer: return mir::DebugType::Kind::Pointer;
    default: return mir::DebugType::Kind::Unsigned;
  }
}

}  // namespace

std::vector<mir::Operand> Body::siteOperands(uint64_t id, size_t size, const LatheValue* values,
                                             size_t count) {
  hasSites_ = true;
  if (size > mir::kLargestSite) fail("a site has ", mir::kLargestSite, " bytes at most");
  std::vector<mir::Operand> operands = {builder_.constant(mir::s64, static_cast<int64_t>(id)),
                                        mir::Operand::ofImm(static_cast<int32_t>(size))};
  for (const LatheValue value : listOf(values, count, "values")) {
    const Type type = ownTypeOf(value, "a recorded value");
    if (type.isVector()) fail("a vector cannot be recorded");
    const mir::Value held = use(value, type, "a recorded value");
    operands.emplace_back(type == kBool ? builder_.cast(mir::G_ZEXT, mir::s8, held) : held);
  }
  return operands;
}

void Body::stackMap(uint64_t id, size_t size, const LatheValue* values, size_t count) {
  startInstruction("stack map");
  builder_.emitInst(mir::G_STACKMAP, 0, siteOperands(id, size, values, count));
}

LatheValue Body::patchPoint(const LathePatchPoint* point, const LatheValue* arguments,
                            size_t argumentCount, const LatheValue* values, size_t valueCount) {
  startInstruction("patch point");
  if (!point) fail("the patch point is null");
  if ((point->flags & ~uint64_t{LATHE_ANY_REGISTER}) != 0)
    fail("the patch point has an unknown flag");
  const Prototype prototype = Prototype::of(point->signature);
  if (prototype.isVariadic) fail("a patch point cannot be variadic");
  if (prototype.result.isVector() || std::ranges::any_of(prototype.parameters, &Type::isVector))
    fail("a patch point has no vectors, and one result at most");
  mir::Signature signature = passArguments(prototype, arguments, argumentCount);
  if (point->flags != 0) signature.convention = mir::CallingConvention::AnyRegister;
  builder_.emitInst(mir::G_PATCHPOINT, 0, siteOperands(point->id, point->size, values, valueCount));
  return emitCall(signature, builder_.constant(mir::p0, reinterpret_cast<intptr_t>(point->target)),
                  prototype.result, mir::CallKind::Patchable);
}

void Body::inlineCode(const LatheInlineCode* code, const LatheValue* inputs, size_t count,
                      LatheValue* results) {
  startInstruction("inline code");
  if (!code || !code->constraints || !code->emit)
    fail("the code, its constraints or its callback is null");
  const mir::Machine& machine = function_.machine();
  mir::InlineAsm assembly(machine, "", code->constraints);
  if (assembly.results.size() != code->resultCount || assembly.arguments.size() != count) {
    fail("the constraints have ", assembly.results.size(), " results and ",
         assembly.arguments.size(), " inputs, not ", code->resultCount, " and ", count);
  }
  const unsigned inBank = machine.bank(mir::Bank::Fpr).allocatable.size();
  assembly.emit = [code = *code, inBank](std::span<const mir::AsmPlace> places) {
    return runEmitter(code, inBank, places);
  };

  const std::span<const LatheType> types =
      listOf(code->resultTypes, code->resultCount, "result types");
  listOf(results, types.size(), "places for the results");
  std::vector<mir::Operand> operands;
  for (const LatheType type : types)
    operands.emplace_back(function_.addValue(Type::ofValue(type).lowered()));
  operands.emplace_back(function_.addInlineAsm(assembly));
  for (size_t at = 0; at < listOf(inputs, count, "inputs").size(); ++at) {
    const std::string role = concat("input ", at + 1);
    const Type type = assembly.argument(at).isIndirect ? kPtr : ownTypeOf(inputs[at], role);
    const mir::Value held = use(inputs[at], type, role);
    operands.emplace_back(type == kBool ? builder_.cast(mir::G_ZEXT, mir::s8, held) : held);
  }
  builder_.emitInst(mir::G_INLINEASM, types.size(), operands);
  for (size_t at = 0; at < types.size(); ++at)
    results[at] = define(operands[at].value(), Type(types[at]));
}

void Body::markLifetime(LatheValue stackSlot, bool starts) {
  startInstruction(starts ? "start of a lifetime" : "end of a lifetime");
  mir::Value address = use(stackSlot, kPtr, "the slot");
  // A slot that wants more alignment than the stack has lies within a larger one.
  if (function_.values[address].opcode == mir::G_PTRMASK) address = function_.defOf(address).use(0);
  if (function_.values[address].opcode != mir::G_FRAME_INDEX) fail("the value is no stack slot");
  builder_.emitEffect(starts ? mir::G_LIFETIME_START : mir::G_LIFETIME_END,
                      {function_.defOf(address).input(0)});
}

void Body::setLocation(const char* file, uint32_t line, uint32_t column) {
  startStep("location");
  if (!file || line == 0) fail("a location needs a file, and a line from 1 up");
  mir::FunctionDebugInfo& debug = mir::FunctionDebugInfo::of(function_, module_->mir());
  debug.moveToLine({function_.module().debug->fileNamed(file), line, column});
}

void Body::nameValue(const char* name, LatheValue value) {
  startInstruction("naming a value");
  if (!name) fail("the name is null");
  const Type type = ownTypeOf(value, "the value");
  mir::FunctionDebugInfo& debug = mir::FunctionDebugInfo::of(function_, module_->mir());
  const mir::DebugTypeId shown =
      function_.module().debug->plainType(debugKindOf(type), type.lowered().bytes());
  // A parameter keeps its place among the others when its name gets another value.
  const mir::DebugVariableId earlier = debug.firstNamed(name);
  const bool isParameter = owns(value) && value.id < prototype_.parameters.size();
  const uint32_t argument = earlier       ? debug.variables[earlier].argument
                            : isParameter ? value.id + 1
                                          : 0;
  debug.add({.variable = debug.variableNamed(name, shown, argument),
             .place = use(value, type, "the value"),
             .block = builder_.block()});
}

}  // namespace lathe::api
