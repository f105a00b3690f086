#include "jit/pipeline/pipeline.h"

#include <deque>

#include "isel/emit/object_builder.h"
#include "jit/pipeline/call_graph.h"
#include "jit/pipeline/compile_threads.h"
#include "mir/inline_asm.h"
#include "mir/text/text.h"
#include "opt/inline/inline_cost.h"
#include "support/error.h"

namespace lathe::jit {
namespace {

constexpr size_t kMostSpareBodies = 32;

/// How far one function has come.
struct Progress {
  bool isVisited = false;
  bool isNeeded = false;
  /// How many of its references have been followed.
  uint32_t followed = 0;
  /// After the early passes, if it may yet be inlined or needed.
  std::optional<opt::Callee> kept;
  /// Its uses in functions that are yet to be prepared.
  uint32_t unseenUses = 0;
  opt::Agenda agenda;
  /// Null unless it is compiled.
  isel::CompiledFunction* output = nullptr;
  std::string text;
};

opt::Overriding overridingFor(const PipelineOptions& options, const mir::Machine& machine) {
  if (options.allowsOverriding) return opt::Overriding::Always;
  // A GPU's code object is linked whole.
  return options.forJit || machine.isGpu() ? opt::Overriding::None : opt::Overriding::ByLinker;
}

void forEachReference(const mir::Function& function, auto visit) {
  if (function.personality) visit(function.personality);
  for (const mir::Inst& inst : function.insts) {
    if (inst.opcode == mir::G_GLOBAL_VALUE) {
      if (function.values[inst.def()].uses != 0) visit(inst.input(0).symbol());
    } else if (function.stage >= mir::Stage::Select) {
      for (const mir::Operand input : inst.inputs()) {
        if (input.is(mir::OperandKind::Symbol)) visit(input.symbol());
      }
    }
  }
}

}  // namespace

struct Pipeline::State {
  explicit State(Arch arch) : runner(arch), threads(arch, runner) {}

  void compileAll();
  void submitAwaited();
  void needLibraryFunctions();
  void visitFrom(uint32_t root);
  void prepare(uint32_t index);
  mir::Function* build(uint32_t index);
  void keep(uint32_t index, const mir::Function& function, bool isInlinable);
  void releaseCallees(uint32_t caller);
  std::unique_ptr<mir::Function> takeBody(uint32_t index);
  void recycle(std::unique_ptr<mir::Function> body);
  void submitKept(uint32_t index);
  void need(SymbolId symbol);
  void submit(uint32_t index, mir::Function& function, std::optional<opt::Agenda> afterEarly);
  void forgetDropped();
  mir::Function& spare();

  mir::Module* module = nullptr;
  FunctionSource* source = nullptr;
  PipelineOptions options;
  /// Whoever looks at a function after a pass must find it done.
  bool usesThreads = false;
  opt::ModuleFacts facts;
  CallGraph graph;
  /// In the order of the source.
  std::vector<Progress> progress;
  Table<SymbolId, const opt::Callee*> callees;
  /// Some use of the symbol has outlasted the early passes.
  Table<SymbolId, uint8_t> isStillUsed;
  std::vector<uint32_t> path;
  /// Those that have come to be needed, and are yet to be submitted.
  std::vector<uint32_t> awaited;
  Table<mir::Value, mir::Value> numbers;
  std::unique_ptr<mir::Function> lent;
  /// Most callees are inlined soon after they are kept, and their memory is then still in the
  /// cache.
  std::vector<std::unique_ptr<mir::Function>> spareBodies;
  std::deque<isel::CompiledFunction> outputs;
  isel::ObjectBuilder object;
  PassRunner runner;
  /// Last, so that the threads end before what they use.
  CompileThreads threads;
};

mir::Function& Pipeline::State::spare() {
  if (!lent) lent = threads.takeSpare();
  return *lent;
}

void Pipeline::State::compileAll() {
  for (uint32_t index = 0; index < progress.size(); ++index) {
    progress[index].isNeeded = !graph[index].mayBeDropped;
    progress[index].unseenUses = graph[index].useCount;
  }
  for (uint32_t index = 0; index < progress.size(); ++index) {
    if (graph[index].mayBeDropped) continue;
    visitFrom(index);
    submitAwaited();
  }
  if (usesThreads) threads.wait();
  if (graph.hasDroppable()) needLibraryFunctions();
}

void Pipeline::State::submitAwaited() {
  while (!awaited.empty()) {
    const uint32_t next = awaited.back();
    awaited.pop_back();
    visitFrom(next);
    if (progress[next].output == nullptr) submitKept(next);
  }
}

/// The module may have its own `memset` or `fmod`, which only the back end comes to call.
void Pipeline::State::needLibraryFunctions() {
  for (size_t seen = 0; seen < outputs.size();) {
    for (; seen < outputs.size(); ++seen) {
      for (const isel::CompiledFunction::Local& local : outputs[seen].locals) {
        if (const auto* const called = std::get_if<isel::CompiledFunction::LibrarySymbol>(&local))
          need(module->findSymbol(called->name));
      }
    }
    submitAwaited();
    if (usesThreads) threads.wait();
  }
}

/// A depth-first search, with a stack of its own.
void Pipeline::State::visitFrom(uint32_t root) {
  const auto open = [&](uint32_t index) {
    progress[index].isVisited = true;
    path.push_back(index);
  };
  if (!progress[root].isVisited) open(root);
  while (!path.empty()) {
    const uint32_t index = path.back();
    Progress& current = progress[index];
    const std::vector<uint32_t>& references = graph[index].references;
    if (current.followed < references.size()) {
      const uint32_t next = references[current.followed++];
      if (!progress[next].isVisited && graph[next].mayBeInlined) open(next);
      continue;
    }
    path.pop_back();
    prepare(index);
  }
}

void Pipeline::State::prepare(uint32_t index) {
  const CallGraph::Node& node = graph[index];
  Progress& own = progress[index];
  mir::Function* const function = build(index);
  if (function == nullptr) return;
  if (own.isNeeded && !node.mayBeInlined && node.references.empty())
    return submit(index, *function, std::nullopt);

  own.agenda = runner.runEarly(*function, {callees, node.isRecursive});
  timed(options.times, mir::Stage::Optimize, [&] {
    if (node.mayBeInlined || !own.isNeeded)
      keep(index, *function, node.mayBeInlined && own.unseenUses != 0);
    const mir::Function& compact = own.kept ? *own.kept->body : *function;
    if (!node.references.empty())
      forEachReference(compact, [&](SymbolId symbol) {
        isStillUsed.resize(module->symbols().size());
        isStillUsed[symbol] = 1;
      });
  });
  if (own.isNeeded) submit(index, *function, own.agenda);
  releaseCallees(index);
}

/// Null for a body that is only there to be inlined, if it cannot be translated.
mir::Function* Pipeline::State::build(uint32_t index) {
  const Definition& definition = source->definitions()[index];
  mir::Function* function = nullptr;
  try {
    timed(options.times, mir::Stage::Translate, [&] { function = &source->build(index, spare()); });
  } catch (const Error&) {
    if (!module->symbol(definition.symbol).isAvailableExternally ||
        definition.inlining == mir::Inlining::Always)
      throw;
  }
  return function;
}

void Pipeline::State::keep(uint32_t index, const mir::Function& function, bool isInlinable) {
  opt::CalleeSummary summary(function);
  summary.hasOneUse = graph[index].useCount == 1 && graph[index].mayBeDropped;
  isInlinable &= summary.isWorthKeeping(function);
  if (!isInlinable && (progress[index].isNeeded || !graph.droppable(function.symbol))) return;
  if (spareBodies.empty()) spareBodies.push_back(std::make_unique<mir::Function>());
  const opt::Callee& kept = progress[index].kept.emplace(summary, std::move(spareBodies.back()));
  spareBodies.pop_back();
  kept.body->copyFrom(function, numbers);
  if (!isInlinable) return;
  if (!callees.contains(function.symbol)) callees.resize(module->symbols().size());
  callees[function.symbol] = &kept;
}

void Pipeline::State::releaseCallees(uint32_t caller) {
  for (const uint32_t index : graph[caller].references) {
    Progress& callee = progress[index];
    if (--callee.unseenUses != 0 || !callee.kept) continue;
    const SymbolId symbol = callee.kept->body->symbol;
    const bool isUsed = isStillUsed.contains(symbol) && isStillUsed[symbol] != 0;
    if (!isUsed && (!callee.isNeeded || callee.output != nullptr)) recycle(takeBody(index));
  }
}

std::unique_ptr<mir::Function> Pipeline::State::takeBody(uint32_t index) {
  std::unique_ptr<mir::Function> body = std::move(progress[index].kept->body);
  progress[index].kept.reset();
  if (callees.contains(body->symbol)) callees[body->symbol] = nullptr;
  return body;
}

void Pipeline::State::recycle(std::unique_ptr<mir::Function> body) {
  if (body && spareBodies.size() < kMostSpareBodies) spareBodies.push_back(std::move(body));
}

void Pipeline::State::submitKept(uint32_t index) {
  // Only the text of asm, or the back end, can name a function after its last use has gone.
  if (!progress[index].kept) return prepare(index);
  const mir::Function& body = *progress[index].kept->body;
  if (callees.contains(body.symbol) && callees[body.symbol] != nullptr) {
    timed(options.times, mir::Stage::Optimize, [&] { spare().copyFrom(body, numbers); });
    return submit(index, *lent, progress[index].agenda);
  }
  std::unique_ptr<mir::Function> usual = std::exchange(lent, takeBody(index));
  submit(index, *lent, progress[index].agenda);
  recycle(std::exchange(lent, std::move(usual)));
}

void Pipeline::State::need(SymbolId symbol) {
  const std::optional<uint32_t> index = graph.droppable(symbol);
  if (index && !std::exchange(progress[*index].isNeeded, true)) awaited.push_back(*index);
}

void Pipeline::State::submit(uint32_t index, mir::Function& function,
                             std::optional<opt::Agenda> afterEarly) {
  if (graph.hasDroppable()) {
    forEachReference(function, [&](SymbolId symbol) { need(symbol); });
    for (mir::AsmId id(0); function.hasInlineAsm(id); id = mir::AsmId(id.index() + 1))
      CallGraph::forEachSymbolIn(*module, function.inlineAsm(id).text,
                                 [&](SymbolId symbol) { need(symbol); });
  }
  isel::CompiledFunction& output = outputs.emplace_back();
  progress[index].output = &output;
  if (usesThreads)
    return threads.submit({outputs.size(), &function, &output, afterEarly,
                           &function == lent.get() ? std::move(lent) : nullptr});
  runner.run(function, output, afterEarly);
  if (!options.stopsEarly()) return;
  progress[index].text = mir::print(function);
  // The module's text must declare what the function's text names.
  for (const mir::Symbol& symbol : function.librarySymbols())
    need(module->librarySymbol(symbol.name, symbol.kind));
}

void Pipeline::State::forgetDropped() {
  for (size_t index = 0; index < progress.size(); ++index) {
    progress[index].kept.reset();
    if (progress[index].output != nullptr) continue;
    mir::Symbol& symbol = module->symbol(source->definitions()[index].symbol);
    symbol.isDefined = symbol.isAvailableExternally = false;
  }
}

Pipeline::Pipeline(Arch arch) : state_(std::make_unique<State>(arch)) {}

Pipeline::~Pipeline() = default;

void Pipeline::compile(mir::Module& module, FunctionSource& source,
                       const PipelineOptions& options) {
  State& state = *state_;
  state.module = &module;
  state.source = &source;
  state.options = options;
  state.usesThreads = options.threads > 1 && options.observer == nullptr && !options.stopsEarly();
  state.outputs.clear();
  state.callees.clear();
  state.isStillUsed.clear();
  state.path.clear();
  state.awaited.clear();
  state.progress.clear();
  state.progress.resize(source.definitions().size());
  state.facts.begin(module, overridingFor(options, module.machine()));
  state.runner.begin(state.options, state.facts);
  const bool inlines = !options.stopsEarly() || !state.runner.stopsBefore("always-inline");
  timed(options.times, mir::Stage::Optimize, [&] {
    state.graph.build(module, source, state.facts,
                      {options.level == OptLevel::O2, inlines, options.keepsLinkOnce});
  });
  if (state.usesThreads) state.threads.begin(state.options, state.facts);
  try {
    state.compileAll();
  } catch (...) {
    // This throws instead if an earlier function has failed.
    if (state.usesThreads) state.threads.wait();
    throw;
  }
  state.runner.reportTimes();
  state.forgetDropped();
}

std::vector<CallWarning> Pipeline::warnings() const {
  const mir::Module& module = *state_->module;
  std::vector<CallWarning> warnings;
  for (const Progress& each : state_->progress) {
    if (each.output == nullptr) continue;
    for (const SymbolId callee : each.output->warnedCallees) {
      warnings.push_back({std::string(module.symbol(each.output->symbol).name),
                          std::string(module.symbol(callee).name),
                          std::string(module.symbol(callee).callBanReason)});
    }
  }
  return warnings;
}

std::string Pipeline::text() const {
  std::string text = mir::printModuleScope(*state_->module);
  for (const Progress& each : state_->progress) {
    if (each.output != nullptr) text += '\n' + each.text;
  }
  return text;
}

runtime::Object Pipeline::finish() {
  State& state = *state_;
  const PipelineOptions& options = state.options;
  state.object.begin(*state.module,
                     {options.forJit, options.emulatesThreadLocals.value_or(options.forJit),
                      options.assembler, options.sections});
  for (const Progress& each : state.progress) {
    if (each.output == nullptr) continue;
    const isel::CompiledFunction function = std::move(*each.output);
    try {
      state.object.add(function);
    } catch (const Error& error) {
      throw error.within(concat("in function '", state.module->symbol(function.symbol).name, "'"));
    }
  }
  state.progress.clear();
  state.outputs.clear();
  return state.object.finish();
}

}  // namespace lathe::jit
