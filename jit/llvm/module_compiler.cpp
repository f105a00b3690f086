#include "jit/llvm/module_compiler.h"

#include <numeric>

#include "jit/llvm/assembler/assembler.h"
#include "runtime/elf_writer.h"

namespace lathe::jit {
namespace {

using Clock = std::chrono::steady_clock;

std::chrono::nanoseconds sumOf(const StageTimes& times) {
  return std::accumulate(times.begin(), times.end(), std::chrono::nanoseconds());
}

/// Runs `work`. If there are `times`, adds to `stage` whatever time `work` does not add itself.
void chargeTo(mir::Stage stage, StageTimes* times, const auto& work) {
  if (!times) return work();
  const std::chrono::nanoseconds chargedBefore = sumOf(*times);
  const Clock::time_point start = Clock::now();
  work();
  const std::chrono::nanoseconds elapsed = Clock::now() - start;
  (*times)[static_cast<size_t>(stage)] += elapsed - (sumOf(*times) - chargedBefore);
}

}  // namespace

std::string toElf(const runtime::Object& object, StageTimes* times) {
  std::string elf;
  chargeTo(mir::Stage::Emit, times, [&] { elf = runtime::writeElf(object); });
  return elf;
}

Compiled ModuleCompiler::compile(const llvm::Module& source, const CompileOptions& options) {
  mir::Module module(machineFor(arch_));
  begin(module, options.pipeline);
  chargeTo(mir::Stage::Translate, options.pipeline.times, [&] {
    translator_.translate(
        source,
        {.features = options.features,
         .optimize = options.pipeline.optimize,
         .forJit = options.pipeline.forJit,
         .machine = options.machine},
        module, [&](mir::Function& function) { compileFunction(function, options.pipeline); });
  });
  return finish(module, options.pipeline);
}

Compiled ModuleCompiler::compile(mir::Program& program, const CompileOptions& options) {
  begin(*program.module, options.pipeline);
  for (const std::unique_ptr<mir::Function>& function : program.functions) {
    function->attributes.allow(options.features);
    compileFunction(*function, options.pipeline);
  }
  return finish(*program.module, options.pipeline);
}

void ModuleCompiler::begin(mir::Module& module, const PipelineOptions& options) {
  functionTexts_.clear();
  PipelineOptions withAssembler = options;
  withAssembler.assembler = &llvmAssembler();
  pipeline_.begin(module, withAssembler);
}

void ModuleCompiler::compileFunction(mir::Function& function, const PipelineOptions& options) {
  pipeline_.compile(function);
  if (options.stopAfter != mir::Stage::Emit) functionTexts_ += '\n' + mir::print(function);
}

Compiled ModuleCompiler::finish(const mir::Module& module, const PipelineOptions& options) {
  Compiled compiled;
  for (const auto& [caller, callee] : module.warnedCalls) {
    compiled.warnings.push_back({std::string(module.symbol(caller).name),
                                 std::string(module.symbol(callee).name),
                                 std::string(module.symbol(callee).callBanReason)});
  }
  if (options.stopAfter == mir::Stage::Emit) {
    chargeTo(mir::Stage::Emit, options.times, [&] { compiled.object = pipeline_.finish(); });
  } else {
    // Printed last, since the stages declare the library functions that they call.
    compiled.text = mir::printModuleScope(module) + functionTexts_;
  }
  return compiled;
}

}  // namespace lathe::jit
