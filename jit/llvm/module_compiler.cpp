#include "jit/llvm/module_compiler.h"

#include "jit/llvm/assembler/assembler.h"
#include "runtime/object/elf_writer.h"

namespace lathe::jit {
namespace {

using Clock = std::chrono::steady_clock;

/// Runs `work`, and gives its time if there are `times` to add that to.
std::chrono::nanoseconds timed(const StageTimes* times, const auto& work) {
  const Clock::time_point start = times ? Clock::now() : Clock::time_point();
  work();
  return times ? Clock::now() - start : Clock::duration();
}

void charge(StageTimes* times, mir::Stage stage, std::chrono::nanoseconds time) {
  if (times) (*times)[static_cast<size_t>(stage)] += time;
}

}  // namespace

std::string toElf(const runtime::Object& object, StageTimes* times) {
  std::string elf;
  charge(times, mir::Stage::Emit, timed(times, [&] { elf = runtime::writeElf(object); }));
  return elf;
}

Compiled ModuleCompiler::compile(const llvm::Module& source, const CompileOptions& options) {
  mir::Module module(machineFor(arch_));
  return run(module, options.pipeline, [&] { translate(source, options, module); });
}

Compiled ModuleCompiler::compile(mir::Program& program, const CompileOptions& options) {
  return run(*program.module, options.pipeline, [&] {
    for (const std::unique_ptr<mir::Function>& function : program.functions) {
      function->attributes.allow(options.features);
      compileFunction(*function, options.pipeline);
    }
  });
}

Compiled ModuleCompiler::run(mir::Module& module, const PipelineOptions& options,
                             const std::function<void()>& addFunctions) {
  functionTexts_.clear();
  PipelineOptions withAssembler = options;
  withAssembler.assembler = &llvmAssembler();
  pipeline_.begin(module, withAssembler);
  try {
    addFunctions();
  } catch (...) {
    // This throws instead if an earlier function has failed.
    pipeline_.wait();
    throw;
  }
  pipeline_.wait();
  return finish(module, options);
}

void ModuleCompiler::translate(const llvm::Module& source, const CompileOptions& options,
                               mir::Module& module) {
  StageTimes* const times = options.pipeline.times;
  std::chrono::nanoseconds compiling{};
  const FunctionSink sink = {[&]() -> mir::Function& { return pipeline_.lendFunction(); },
                             [&](mir::Function& function) {
                               compiling += timed(
                                   times, [&] { compileFunction(function, options.pipeline); });
                             }};
  const TranslateOptions settings = {.features = options.features,
                                     .optimize = options.pipeline.optimize,
                                     .forJit = options.pipeline.forJit,
                                     .machine = options.machine};
  const std::chrono::nanoseconds whole =
      timed(times, [&] { translator_.translate(source, settings, module, sink); });
  charge(times, mir::Stage::Translate, whole - compiling);
}

void ModuleCompiler::compileFunction(mir::Function& function, const PipelineOptions& options) {
  pipeline_.compile(function);
  if (options.stopsEarly()) functionTexts_ += '\n' + mir::print(function);
}

Compiled ModuleCompiler::finish(const mir::Module& module, const PipelineOptions& options) {
  Compiled compiled = {.warnings = pipeline_.warnings()};
  if (options.stopsEarly()) {
    // Printed last, to declare the library functions that the passes call.
    compiled.text = mir::printModuleScope(module) + functionTexts_;
  } else {
    charge(options.times, mir::Stage::Emit,
           timed(options.times, [&] { compiled.object = pipeline_.finish(); }));
  }
  return compiled;
}

}  // namespace lathe::jit
