#include "jit/pipeline/pipeline.h"

#include <deque>

#include "isel/emit/object_builder.h"
#include "jit/pipeline/compile_threads.h"
#include "jit/pipeline/pass_runner.h"
#include "support/error.h"

namespace lathe::jit {

struct Pipeline::State {
  explicit State(Arch arch) : runner(arch), threads(arch, runner) {}

  mir::Module* module = nullptr;
  PipelineOptions options;
  /// Whoever looks at a function after a pass must find it done.
  bool usesThreads = false;
  std::unique_ptr<mir::Function> lent;
  /// In the order of the source.
  std::deque<isel::CompiledFunction> outputs;
  isel::ObjectBuilder object;
  PassRunner runner;
  /// Last, so that the threads end before what they use.
  CompileThreads threads;
};

Pipeline::Pipeline(Arch arch) : state_(std::make_unique<State>(arch)) {}

Pipeline::~Pipeline() = default;

void Pipeline::begin(mir::Module& module, const PipelineOptions& options) {
  State& state = *state_;
  if (state.usesThreads) state.threads.abandon();
  state.module = &module;
  state.options = options;
  state.usesThreads = options.threads > 1 && options.observer == nullptr && !options.stopsEarly();
  state.outputs.clear();
  state.runner.begin(state.options);
  if (state.usesThreads) state.threads.begin(state.options);
}

mir::Function& Pipeline::lendFunction() {
  if (!state_->lent) state_->lent = state_->threads.takeSpare();
  return *state_->lent;
}

void Pipeline::compile(mir::Function& function) {
  State& state = *state_;
  isel::CompiledFunction& output = state.outputs.emplace_back();
  if (state.usesThreads) {
    return state.threads.submit({state.outputs.size(), &function, &output,
                                 &function == state.lent.get() ? std::move(state.lent) : nullptr});
  }
  state.runner.run(function, output);
  if (!state.options.stopsEarly()) return;
  // The module's text must declare what the function's text names.
  for (const mir::Symbol& symbol : function.librarySymbols())
    state.module->librarySymbol(symbol.name, symbol.kind);
}

void Pipeline::wait() {
  if (state_->usesThreads) state_->threads.wait();
  state_->runner.reportTimes();
}

std::vector<CallWarning> Pipeline::warnings() const {
  const mir::Module& module = *state_->module;
  std::vector<CallWarning> warnings;
  for (const isel::CompiledFunction& function : state_->outputs) {
    for (const SymbolId callee : function.warnedCallees) {
      warnings.push_back({std::string(module.symbol(function.symbol).name),
                          std::string(module.symbol(callee).name),
                          std::string(module.symbol(callee).callBanReason)});
    }
  }
  return warnings;
}

runtime::Object Pipeline::finish() {
  wait();
  State& state = *state_;
  const PipelineOptions& options = state.options;
  state.object.begin(*state.module,
                     {options.forJit, options.emulatesThreadLocals.value_or(options.forJit),
                      options.assembler, options.sections});
  for (; !state.outputs.empty(); state.outputs.pop_front()) {
    const isel::CompiledFunction& function = state.outputs.front();
    try {
      state.object.add(function);
    } catch (const Error& error) {
      throw error.within(concat("in function '", state.module->symbol(function.symbol).name, "'"));
    }
  }
  return state.object.finish();
}

}  // namespace lathe::jit
