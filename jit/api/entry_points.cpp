// The functions of <lathe/jit_c.h>, and those of <lathe/runtime_c.h> that build. Each looks at its
// pointers, hands the work on, and catches what that throws.

#include <bit>
#include <new>

#include "jit/api/module.h"
#include "support/version.h"

using namespace lathe;
using api::attempt;
using api::Body;
using api::Prototype;

struct LatheJit {
  std::shared_ptr<api::Context> context;
  /// Why there is no context. Every module inherits it.
  api::OwnedError error;
};

namespace {

std::string_view viewOf(const char* text) { return text ? text : ""; }

template <typename T>
T& required(T* pointer, std::string_view what) {
  if (!pointer) fail(what, " is null");
  return *pointer;
}

/// Runs `work` unless the module has failed. If it fails now, it keeps the error, with `place()`.
template <typename Work>
auto build(api::Module* module, const auto& place, const Work& work) {
  using Outcome = decltype(work());
  if (!module || module->error) return Outcome();
  try {
    return work();
  } catch (const Error& error) {
    module->error.reset(attempt([&] { throw error.within(place()); }));
  } catch (const std::exception&) {
    module->error.reset(api::currentError());
  }
  return Outcome();
}

auto buildSymbol(LatheModule* module, std::string_view doing, const char* name, const auto& work) {
  return build(module, [&] { return concat(doing, " '", viewOf(name), "'"); }, work);
}

template <typename Outcome, typename... Arguments>
Outcome step(Body* body, Outcome (Body::*method)(Arguments...),
             std::type_identity_t<Arguments>... arguments) {
  return build(
      body ? &body->module() : nullptr, [&] { return body->place(); },
      [&] { return (body->*method)(arguments...); });
}

LatheModule* newModule(LatheJit* jit, const auto& start) {
  auto* const module = new (std::nothrow) LatheModule();
  if (!module) return nullptr;
  module->error.reset(jit && jit->error ? api::copyOf(*jit->error) : attempt([&] {
    start(*module, required(jit, "the JIT").context);
  }));
  return module;
}

/// Clears `*output`, and sets it to what `work` gives unless the module fails or has failed.
template <typename Output>
LatheError* produce(LatheModule* module, Output* output, const auto& work) {
  if (output) *output = {};
  if (module && !module->error) {
    module->error.reset(attempt([&] {
      Output& place = required(output, "the place for the result");
      place = work();
    }));
  }
  return latheModuleCheck(module);
}

}  // namespace

const char* latheVersion() {
  static constexpr const char* kVersion = kProducer.data() + kProducer.find(' ') + 1;
  return kVersion;
}

LatheJit* latheJitCreate(uint64_t flags) {
  auto* const jit = new (std::nothrow) LatheJit();
  if (jit) jit->error.reset(attempt([&] { jit->context = std::make_shared<api::Context>(flags); }));
  return jit;
}

void latheJitFree(LatheJit* jit) { delete jit; }

// Modules.

LatheModule* latheModuleCreate(LatheJit* jit, const char* target) {
  return newModule(jit, [&](api::Module& module, const auto& context) {
    module.create(context, viewOf(target));
  });
}

LatheModule* latheModuleParse(LatheJit* jit, const char* text, size_t size, const char* target) {
  return newModule(jit, [&](api::Module& module, const auto& context) {
    module.parse(context, {size == 0 ? "" : &required(text, "the text"), size}, viewOf(target));
  });
}

void latheModuleFree(LatheModule* module) { delete module; }

void latheModuleSetFeatures(LatheModule* module, const char* features) {
  buildSymbol(module, "setting the features", features,
              [&] { module->setFeatures(viewOf(features)); });
}

LatheSymbol latheModuleDeclare(LatheModule* module, const char* name,
                               const LatheSignature* signature) {
  return buildSymbol(module, "declaring", name,
                     [&] { return module->declare(viewOf(name), Prototype::of(signature)); });
}

LatheSymbol latheModuleBind(LatheModule* module, const char* name, const void* address) {
  return buildSymbol(module, "binding", name, [&] { return module->bind(viewOf(name), address); });
}

LatheFunction* latheModuleDefine(LatheModule* module, const char* name,
                                 const LatheSignature* signature) {
  return buildSymbol(module, "defining", name,
                     [&] { return module->define(viewOf(name), Prototype::of(signature)); });
}

LatheSymbol latheModuleDeclareShared(LatheModule* module, const char* name,
                                     const LatheSignature* signature) {
  return buildSymbol(module, "declaring", name,
                     [&] { return module->declareShared(viewOf(name), Prototype::of(signature)); });
}

LatheFunction* latheModuleDefineShared(LatheModule* module, const char* name,
                                       const LatheSignature* signature) {
  return buildSymbol(module, "defining", name,
                     [&] { return module->defineShared(viewOf(name), Prototype::of(signature)); });
}

LatheSymbol latheModuleAddData(LatheModule* module, const char* name, const void* bytes,
                               size_t size, size_t alignment, uint64_t flags) {
  return buildSymbol(module, "adding the data", name,
                     [&] { return module->addData(viewOf(name), bytes, size, alignment, flags); });
}

LatheError* latheModuleCheck(const LatheModule* module) {
  if (!module) return attempt([] { fail("the module is null"); });
  return module->error ? api::copyOf(*module->error) : nullptr;
}

LatheError* latheModulePrint(LatheModule* module, const char** text) {
  return produce(module, text, [&] { return module->print().c_str(); });
}

void latheModuleKeepMir(LatheModule* module) {
  build(module, [] { return "keeping the MIR"; }, [&] { module->keepMir(); });
}

LatheError* latheModuleMirAfter(LatheModule* module, const char* stage, const char* function,
                                const char** text) {
  return produce(module, text,
                 [&] { return module->mirAfter(viewOf(stage), viewOf(function)).c_str(); });
}

LatheError* latheModuleCompile(LatheModule* module, LatheCode** code) {
  return produce(module, code, [&] { return new LatheCode{module->compile()}; });
}

LatheError* latheModuleEmitObject(LatheModule* module, const void** bytes, size_t* size) {
  if (size) *size = 0;
  return produce(module, bytes, [&] {
    size_t& count = required(size, "the place for the size");
    const std::string& object = module->emitObject();
    count = object.size();
    return object.data();
  });
}

// Code.

LatheError* latheCodeFunction(const LatheCode* code, const char* name,
                              const LatheSignature* signature, LatheFunctionPointer* function) {
  return attempt([&] {
    required(function, "the place for the result") = nullptr;
    *function = reinterpret_cast<LatheFunctionPointer>(
        required(code, "the code").function(name ? name : "", Prototype::of(signature)));
  });
}

LatheError* latheCodeAddress(const LatheCode* code, const char* name, void** address) {
  return attempt([&] {
    required(address, "the place for the result") = nullptr;
    *address = required(code, "the code").address(name ? name : "");
  });
}

LatheError* latheCodeBytes(const LatheCode* code, const char* name, const void** bytes,
                           size_t* size) {
  return attempt([&] {
    required(bytes, "the place for the result") = nullptr;
    required(size, "the place for the size") = 0;
    const std::string_view found = required(code, "the code").bytes(name ? name : "");
    *bytes = found.data();
    *size = found.size();
  });
}

void latheCodeFree(LatheCode* code) { delete code; }

LatheError* latheJitSharedFunction(LatheJit* jit, const char* name, const LatheSignature* signature,
                                   LatheFunctionPointer* function) {
  if (function) *function = nullptr;
  if (jit && jit->error) return api::copyOf(*jit->error);
  return attempt([&] {
    const std::shared_ptr<api::Context>& context = required(jit, "the JIT").context;
    void* const address =
        forwarderOf(context, context->shared->entryFor(viewOf(name), Prototype::of(signature)));
    required(function, "the place for the result") =
        reinterpret_cast<LatheFunctionPointer>(address);
  });
}

void latheJitReleaseReplaced(LatheJit* jit) {
  if (jit && jit->context) jit->context->shared->releaseReplaced();
}

// Values and variables.

LatheValue latheInt(int64_t number) { return {api::kIntLiteral, static_cast<uint64_t>(number)}; }

LatheValue latheUnsigned(uint64_t number) { return {api::kUnsignedLiteral, number}; }

LatheValue latheFloat(double number) {
  return {api::kFloatLiteral, std::bit_cast<uint64_t>(number)};
}

LatheSymbol latheFunctionSymbol(const LatheFunction* function) {
  return function ? function->module().handleOf(function->symbol()) : LatheSymbol();
}

void latheSetInlining(LatheFunction* function, LatheInlining inlining) {
  step(function, &Body::setInlining, inlining);
}

void latheSetFastMath(LatheFunction* function, LatheFastMath flags) {
  step(function, &Body::setFastMath, flags);
}

LatheValue latheParameter(LatheFunction* function, size_t index) {
  return step(function, &Body::parameter, index);
}

LatheValue latheConstant(LatheFunction* function, LatheType type, LatheValue literal) {
  return step(function, &Body::constant, type, literal);
}

LatheValue latheAddressOf(LatheFunction* function, LatheSymbol symbol) {
  return step(function, &Body::addressOf, symbol);
}

LatheValue latheStackSlot(LatheFunction* function, size_t size, size_t alignment) {
  return step(function, &Body::stackSlot, size, alignment);
}

LatheType latheTypeOf(const LatheFunction* function, LatheValue value) {
  return (function ? function->typeOf(value) : api::kVoid).number();
}

LatheVariable latheAddVariable(LatheFunction* function, LatheType type) {
  return step(function, &Body::addVariable, type);
}

LatheValue latheGet(LatheFunction* function, LatheVariable variable) {
  return step(function, &Body::get, variable);
}

void latheSet(LatheFunction* function, LatheVariable variable, LatheValue value) {
  step(function, &Body::set, variable, value);
}

// Instructions.

LatheValue latheBinary(LatheFunction* function, LatheOp op, LatheValue lhs, LatheValue rhs) {
  return step(function, &Body::binary, op, lhs, rhs);
}

LatheValue latheUnary(LatheFunction* function, LatheOp op, LatheValue input) {
  return step(function, &Body::unary, op, input);
}

LatheFlagged latheChecked(LatheFunction* function, LatheOp op, LatheValue lhs, LatheValue rhs) {
  return step(function, &Body::checked, op, lhs, rhs);
}

LatheValue latheSelect(LatheFunction* function, LatheValue condition, LatheValue ifTrue,
                       LatheValue ifFalse) {
  return step(function, &Body::select, condition, ifTrue, ifFalse);
}

LatheValue latheConvert(LatheFunction* function, LatheType type, LatheValue input) {
  return step(function, &Body::convert, type, input);
}

LatheValue latheBitcast(LatheFunction* function, LatheType type, LatheValue input) {
  return step(function, &Body::bitcast, type, input);
}

LatheValue latheLoad(LatheFunction* function, LatheType type, LatheValue address, int64_t offset) {
  return step(function, &Body::load, type, address, offset);
}

void latheStore(LatheFunction* function, LatheValue value, LatheValue address, int64_t offset) {
  step(function, &Body::store, value, address, offset);
}

LatheValue latheResult(LatheFunction* function, LatheValue call, size_t index) {
  return step(function, &Body::result, call, index);
}

LatheValue latheSplat(LatheFunction* function, LatheType vector, LatheValue element) {
  return step(function, &Body::splat, vector, element);
}

LatheValue latheExtractLane(LatheFunction* function, LatheValue vector, LatheValue lane) {
  return step(function, &Body::extractLane, vector, lane);
}

LatheValue latheInsertLane(LatheFunction* function, LatheValue vector, LatheValue lane,
                           LatheValue element) {
  return step(function, &Body::insertLane, vector, lane, element);
}

LatheValue latheShuffle(LatheFunction* function, LatheValue first, LatheValue second,
                        const uint32_t* lanes, size_t count) {
  return step(function, &Body::shuffle, first, second, lanes, count);
}

LatheValue latheReduce(LatheFunction* function, LatheOp op, LatheValue vector) {
  return step(function, &Body::reduce, op, vector);
}

void lathePrefetch(LatheFunction* function, LatheValue address) {
  step(function, &Body::prefetch, address);
}

void latheCopyBytes(LatheFunction* function, LatheValue to, LatheValue from, LatheValue size) {
  step(function, &Body::bulkMemory, mir::G_MEMCPY, to, from, size);
}

void latheMoveBytes(LatheFunction* function, LatheValue to, LatheValue from, LatheValue size) {
  step(function, &Body::bulkMemory, mir::G_MEMMOVE, to, from, size);
}

void latheFillBytes(LatheFunction* function, LatheValue to, LatheValue byte, LatheValue size) {
  step(function, &Body::bulkMemory, mir::G_MEMSET, to, byte, size);
}

LatheValue latheAtomicLoad(LatheFunction* function, LatheType type, LatheValue address,
                           LatheOrdering ordering) {
  return step(function, &Body::atomicLoad, type, address, ordering);
}

void latheAtomicStore(LatheFunction* function, LatheValue value, LatheValue address,
                      LatheOrdering ordering) {
  step(function, &Body::atomicStore, value, address, ordering);
}

LatheValue latheAtomicUpdate(LatheFunction* function, LatheOp op, LatheValue address,
                             LatheValue value, LatheOrdering ordering) {
  return step(function, &Body::atomicUpdate, op, address, value, ordering);
}

LatheValue latheAtomicExchange(LatheFunction* function, LatheValue address, LatheValue value,
                               LatheOrdering ordering) {
  return step(function, &Body::atomicUpdate, std::nullopt, address, value, ordering);
}

LatheFlagged latheCompareExchange(LatheFunction* function, LatheValue address, LatheValue expected,
                                  LatheValue desired, LatheOrdering ordering) {
  return step(function, &Body::compareExchange, address, expected, desired, ordering);
}

void latheFence(LatheFunction* function, LatheOrdering ordering) {
  step(function, &Body::fence, ordering);
}

LatheValue latheCall(LatheFunction* function, LatheSymbol callee, const LatheValue* arguments,
                     size_t count) {
  return step(function, &Body::call, callee, arguments, count);
}

LatheValue latheCallPointer(LatheFunction* function, const LatheSignature* signature,
                            LatheValue callee, const LatheValue* arguments, size_t count) {
  return step(function, &Body::callPointer, signature, callee, arguments, count);
}

// Blocks and terminators.

LatheBlock latheAddBlock(LatheFunction* function, const char* name) {
  return step(function, &Body::addBlock, name);
}

void latheSetBlock(LatheFunction* function, LatheBlock block) {
  step(function, &Body::setBlock, block);
}

LatheBlock latheCurrentBlock(const LatheFunction* function) {
  return function ? function->currentBlock() : LatheBlock();
}

bool latheHasEnded(const LatheFunction* function) {
  return function && !function->module().error && function->hasEnded();
}

void latheJump(LatheFunction* function, LatheBlock target) { step(function, &Body::jump, target); }

void latheBranch(LatheFunction* function, LatheValue condition, LatheBlock ifTrue,
                 LatheBlock ifFalse, double probability) {
  step(function, &Body::branch, condition, ifTrue, ifFalse, probability);
}

void latheSwitch(LatheFunction* function, LatheValue value, const LatheCase* cases, size_t count,
                 LatheBlock otherwise) {
  step(function, &Body::switchOn, value, cases, count, otherwise);
}

void latheReturn(LatheFunction* function, LatheValue value) {
  step(function, &Body::returnValue, value);
}

void latheReturnVoid(LatheFunction* function) { step(function, &Body::returnVoid); }

void latheReturnValues(LatheFunction* function, const LatheValue* values, size_t count) {
  step(function, &Body::returnValues, values, count);
}

void latheTailCall(LatheFunction* function, LatheSymbol callee, const LatheValue* arguments,
                   size_t count) {
  step(function, &Body::tailCall, callee, arguments, count);
}

void latheTailCallPointer(LatheFunction* function, const LatheSignature* signature,
                          LatheValue callee, const LatheValue* arguments, size_t count) {
  step(function, &Body::tailCallPointer, signature, callee, arguments, count);
}

void latheTrap(LatheFunction* function) { step(function, &Body::trap); }

// For runtimes.

void latheStackMap(LatheFunction* function, uint64_t id, size_t size, const LatheValue* values,
                   size_t count) {
  step(function, &Body::stackMap, id, size, values, count);
}

LatheValue lathePatchPoint(LatheFunction* function, const LathePatchPoint* point,
                           const LatheValue* arguments, size_t argumentCount,
                           const LatheValue* values, size_t valueCount) {
  return step(function, &Body::patchPoint, point, arguments, argumentCount, values, valueCount);
}

void latheInlineCode(LatheFunction* function, const LatheInlineCode* code, const LatheValue* inputs,
                     size_t inputCount, LatheValue* results) {
  if (code && results) std::fill_n(results, code->resultCount, LatheValue{});
  step(function, &Body::inlineCode, code, inputs, inputCount, results);
}

void latheStartLifetime(LatheFunction* function, LatheValue stackSlot) {
  step(function, &Body::markLifetime, stackSlot, true);
}

void latheEndLifetime(LatheFunction* function, LatheValue stackSlot) {
  step(function, &Body::markLifetime, stackSlot, false);
}

void latheSetLocation(LatheFunction* function, const char* file, uint32_t line, uint32_t column) {
  step(function, &Body::setLocation, file, line, column);
}

void latheNameValue(LatheFunction* function, const char* name, LatheValue value) {
  step(function, &Body::nameValue, name, value);
}
