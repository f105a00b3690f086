#include "jit/api/module.h"

#include "mir/builtins.h"
#include "runtime/loader/process_symbols.h"
#include "runtime/object/architecture.h"
#include "runtime/object_file.h"

namespace lathe::api {
namespace {

const mir::Machine& machineNamed(std::string_view target) {
  return jit::machineFor(jit::chooseTarget({}, target));
}

/// Keeps the text of one function after one stage.
class StageRecorder final : public jit::Observer {
 public:
  StageRecorder(std::string_view stage, std::string_view function)
      : stage_(stage), function_(function) {}

  void observe(const mir::Function& function, std::string_view pass,
               const std::string& /*remarks*/) override {
    if (pass == stage_ && function.symbolOf(function.symbol).name == function_)
      text = mir::print(function);
  }

  std::string text;

 private:
  std::string_view stage_;
  std::string_view function_;
};

}  // namespace

void* forwarderOf(const std::shared_ptr<Context>& context, SharedFunctions::Entry& entry) {
  if (void* const known = entry.forwarder) return known;
  Module module;
  module.create(context, "");
  const std::string name = entry.name + ".forwarder";
  Body& body = *module.define(name, entry.prototype);
  std::vector<LatheValue> arguments(entry.prototype.parameters.size());
  for (size_t at = 0; at < arguments.size(); ++at) arguments[at] = body.parameter(at);
  body.tailCall(module.declareShared(entry.name, entry.prototype), arguments.data(),
                arguments.size());
  const Code code = module.compile();
  return context->shared->adoptForwarder(entry, code.address(name), code.image);
}

Module::~Module() {
  // The pool keeps dozens of bodies, and a Jit lives as long as its host.
  constexpr size_t kMostItemsKept = 4 << 10;
  for (jit::Pool<LatheFunction>::Loan& body : bodies_) {
    if (body->itemCount() > kMostItemsKept) jit::Pool<LatheFunction>::discard(body);
  }
}

void Module::create(std::shared_ptr<Context> context, std::string_view target) {
  adopt(std::move(context), {std::make_unique<mir::Module>(machineNamed(target))});
  program_.module->gpuAbi = parseGpuAbi(target).value_or(GpuAbi::Hsa);
}

void Module::parse(std::shared_ptr<Context> context, std::string_view text,
                   std::string_view target) {
  const std::string named = target.empty() ? mir::targetNamedIn(text) : std::string(target);
  adopt(std::move(context), mir::parse(text, machineNamed(named)));
  program_.module->gpuAbi = parseGpuAbi(target).value_or(program_.module->gpuAbi);
  for (const std::unique_ptr<mir::Function>& function : program_.functions) {
    infoOf(function->symbol).parsedSignature = function->signature;
  }
}

void Module::adopt(std::shared_ptr<Context> context, mir::Program program) {
  context_ = std::move(context);
  identity_ = context_->newIdentity();
  program_ = std::move(program);
}

void Module::requireUncompiled() const {
  if (isCompiled_) fail("the module has been compiled already");
}

Module::SymbolInfo& Module::infoOf(SymbolId symbol) {
  if (!symbols_.contains(symbol)) symbols_.resize(symbol.index() + 1);
  return symbols_[symbol];
}

SymbolId Module::idOf(LatheSymbol symbol) const {
  if (symbol.owner != identity_ || symbol.id >= symbols_.size()) {
    fail("the symbol is not one of this module");
  }
  return SymbolId(symbol.id);
}

const Prototype& Module::prototypeOf(SymbolId symbol) const {
  const std::optional<Prototype>& prototype = symbols_[symbol].prototype;
  if (!prototype) fail("'", mir().symbol(symbol).name, "' was not declared as a function");
  return *prototype;
}

SymbolId Module::findOrAdd(std::string_view name) {
  requireUncompiled();
  if (name.empty()) return mir().addSymbol({.linkage = Linkage::Internal});
  const SymbolId known = mir().findSymbol(name);
  return known ? known : mir().addSymbol({.name = name});
}

SymbolId Module::declareFunction(SymbolId symbol, Prototype prototype) {
  const std::string_view name = mir().symbol(symbol).name;
  SymbolInfo& info = infoOf(symbol);
  if (mir().symbol(symbol).kind != SymbolKind::Function) fail("the name is taken by data");
  if (info.prototype) requireSignature(name, *info.prototype, prototype);
  if (info.parsedSignature)
    requireSignature(name, mir().signature(info.parsedSignature), prototype);
  info.prototype = std::move(prototype);
  return symbol;
}

LatheSymbol Module::declare(std::string_view name, Prototype prototype) {
  if (name.empty()) fail("it needs a name");
  return handleOf(declareFunction(findOrAdd(name), std::move(prototype)));
}

LatheSymbol Module::bind(std::string_view name, const void* address) {
  if (name.empty()) fail("it needs a name");
  if (!address) fail("the address is null");
  const SymbolId symbol = findOrAdd(name);
  const void*& bound = infoOf(symbol).hostAddress;
  if (mir().symbol(symbol).isDefined) fail("the module defines it");
  if (bound && bound != address) fail("it is bound to another address already");
  bound = address;
  mir().symbol(symbol).isNoBuiltin |= mir::builtinNamed(name) != mir::kNoOpcode;
  return handleOf(symbol);
}

LatheFunction* Module::define(std::string_view name, Prototype prototype) {
  const SymbolId symbol = findOrAdd(name);
  if (mir().symbol(symbol).isDefined) fail("it is defined already");
  if (infoOf(symbol).hostAddress) fail("it is bound to a host address");
  if (prototype.isVariadic) fail("a variadic function can be defined in MIR text only");
  declareFunction(symbol, std::move(prototype));
  mir().symbol(symbol).isDefined = true;
  LatheFunction& body = *bodies_.emplace_back(context_->bodies.borrow());
  body.begin(*this, symbol, prototypeOf(symbol), context_->newIdentity());
  return &body;
}

// The module may define the name too, so what stands for the latest definition has another.
LatheSymbol Module::declareShared(std::string_view name, Prototype prototype) {
  if (name.empty()) fail("it needs a name");
  if (prototype.isVariadic) fail("a shared function cannot be variadic");
  SharedFunctions::Entry& entry = context_->shared->entryFor(name, prototype);
  const SymbolId entrySymbol = idOf(bind(concat(name, ".shared.entry"), &entry.latest));
  mir().symbol(entrySymbol).kind = SymbolKind::Data;
  const SymbolId symbol = declareFunction(findOrAdd(concat(name, ".shared")), std::move(prototype));
  infoOf(symbol).entry = &entry;
  infoOf(symbol).entrySymbol = entrySymbol;
  usesSharedFunctions_ = true;
  return handleOf(symbol);
}

LatheFunction* Module::defineShared(std::string_view name, Prototype prototype) {
  if (name.empty()) fail("it needs a name");
  LatheFunction* const body = define(name, std::move(prototype));
  sharedDefinitions_.push_back(&context_->shared->entryFor(name, prototypeOf(body->symbol())));
  usesSharedFunctions_ = true;
  return body;
}

LatheSymbol Module::addData(std::string_view name, const void* bytes, size_t size, size_t alignment,
                            uint64_t flags) {
  constexpr size_t kLargestSize = size_t{1} << 30;
  constexpr size_t kLargestAlignment = size_t{1} << 21;
  if ((flags & ~uint64_t{LATHE_WRITABLE}) != 0) fail("the flags are unknown");
  if (size > kLargestSize) fail(size, " bytes are too many; bind host memory instead");
  if (!name.empty() && mir().findSymbol(name)) fail("the name is taken");
  const SymbolId id = findOrAdd(name);
  infoOf(id);
  mir::Symbol& symbol = mir().symbol(id);
  symbol.kind = SymbolKind::Data;
  symbol.isDefined = true;
  symbol.align = alignmentOf(alignment, kLargestAlignment);
  const auto* const first = static_cast<const uint8_t*>(bytes);
  mir().globals.push_back({id, flags == 0, size, {first, first + (first ? size : 0)}});
  return handleOf(id);
}

std::vector<mir::Function*> Module::finishFunctions() {
  requireUncompiled();
  std::vector<mir::Function*> functions;
  functions.reserve(program_.functions.size() + bodies_.size());
  for (const auto& parsed : program_.functions) functions.push_back(parsed.get());
  for (const auto& body : bodies_) {
    try {
      functions.push_back(&body->finish());
    } catch (const Error& mistake) {
      throw mistake.within(body->place());
    }
  }
  return functions;
}

const std::string& Module::print() {
  if (isCompiled_ && keepsMir_) return keptText_;
  const std::vector<mir::Function*> functions = finishFunctions();
  output_ = mir::printModuleScope(mir());
  for (const mir::Function* function : functions) output_ += '\n' + mir::print(*function);
  return output_;
}

// Compiling is repeatable, so the text is all that must be kept.
const std::string& Module::mirAfter(std::string_view stage, std::string_view function) {
  if (!mir::stageNamed(stage)) fail("there is no stage '", stage, "'");
  if (isCompiled_ && !keepsMir_)
    fail("the module has been compiled, and was not asked to keep its MIR");
  const Arch arch = mir().machine().arch;
  mir::Program copy = mir::parse(print(), mir().machine());
  StageRecorder recorder(stage, function);
  jit::PipelineOptions options = context_->pipelineOptions;
  options.forJit = arch == runtime::hostArch();
  options.observer = &recorder;
  jit::BuiltFunctions source(copy, featuresFor(options.forJit));
  jit::Pipeline(arch).compile(*copy.module, source, options);
  if (recorder.text.empty()) fail("no function '", function, "' goes through that stage");
  return output_ = std::move(recorder.text);
}

Features Module::featuresFor(bool forJit) const {
  return applyFeatureList(forJit ? context_->hostFeatures : Features(), featureList_);
}

runtime::Object Module::runPipeline(bool forJit) {
  if (keepsMir_) keptText_ = print();
  const std::vector<mir::Function*> functions = finishFunctions();
  isCompiled_ = true;
  jit::PipelineOptions options = context_->pipelineOptions;
  options.forJit = forJit;

  const Arch arch = mir().machine().arch;
  const auto pipelines = context_->pipelines.borrow();
  jit::Pipeline& pipeline = pipelines->try_emplace(arch, arch).first->second;
  try {
    jit::BuiltFunctions source(mir(), functions, featuresFor(forJit));
    pipeline.compile(mir(), source, options);
    size_t mostInstructions = 0;
    for (const mir::Function* function : functions)
      mostInstructions = std::max<size_t>(mostInstructions, function->insts.size());
    runtime::Object object = pipeline.finish();
    if (jit::isTooLargeToKeep(mostInstructions, object)) pipelines->erase(arch);
    return object;
  } catch (...) {
    // It stopped in the middle of a stage, and may hold all the memory that there is.
    pipelines->erase(arch);
    throw;
  }
}

const std::string& Module::emitObject() {
  if (usesSharedFunctions_) fail("an object file cannot have shared functions");
  return object_ = runtime::writeElf(runPipeline(false));
}

void* Module::resolve(const std::string& name) {
  const SymbolId symbol = mir().findSymbol(name);
  if (symbols_.contains(symbol) && symbols_[symbol].entry)
    return forwarderOf(context_, *symbols_[symbol].entry);
  const void* const bound = symbols_.contains(symbol) ? symbols_[symbol].hostAddress : nullptr;
  return bound ? const_cast<void*>(bound) : runtime::findInProcess(name);
}

Code Module::compile() {
  const Arch arch = mir().machine().arch;
  if (arch != runtime::hostArch()) {
    fail("code for ", nameOf(arch), " cannot run in this process; emit an object instead");
  }
  const runtime::Object object = runPipeline(true);
  Code code = {context_->shared,
               std::make_shared<runtime::Image>(
                   std::span(&object, 1), [this](const std::string& name) { return resolve(name); },
                   context_->loadOptions)};
  for (const SymbolId id : symbols_.ids()) {
    const mir::Symbol& symbol = mir().symbol(id);
    SymbolInfo& info = symbols_[id];
    if (!symbol.isDefined || symbol.linkage == Linkage::Internal) continue;
    if (info.parsedSignature) {
      code.functions.emplace(symbol.name, Code::Function{mir().signature(info.parsedSignature)});
    } else if (info.prototype) {
      code.functions.emplace(symbol.name, Code::Function{std::move(*info.prototype)});
    }
  }
  for (const runtime::Symbol& symbol : object.symbols) {
    const auto found = code.functions.find(symbol.name);
    if (found != code.functions.end()) found->second.size = symbol.size;
  }
  code.image->runConstructors();
  if (!sharedDefinitions_.empty()) context_->shared->publish(sharedDefinitions_, code.image);
  return code;
}

}  // namespace lathe::api
