#include "jit/llvm/module_compiler.h"

#include <llvm/IR/Module.h>

#include "jit/llvm/assembler/assembler.h"
#include "runtime/object_file.h"

namespace lathe::jit {

std::string toElf(const runtime::Object& object, StageTimes* times) {
  std::string elf;
  timed(times, mir::Stage::Emit, [&] { elf = runtime::writeElf(object); });
  return elf;
}

Compiled ModuleCompiler::compile(const llvm::Module& source, const CompileOptions& options) {
  mir::Module module(machineFor(arch_));
  const TranslateOptions settings = {.features = options.features,
                                     .level = options.pipeline.level,
                                     .forJit = options.pipeline.forJit,
                                     .hasOverriddenBodies = options.hasOverriddenBodies,
                                     .machine = options.machine};
  timed(options.pipeline.times, mir::Stage::Translate,
        [&] { translator_.begin(source, settings, module); });
  return run(module, translator_, options.pipeline);
}

Compiled ModuleCompiler::compile(mir::Program& program, const CompileOptions& options) {
  BuiltFunctions functions(program, options.features);
  return run(*program.module, functions, options.pipeline);
}

Compiled ModuleCompiler::run(mir::Module& module, FunctionSource& source,
                             const PipelineOptions& options) {
  PipelineOptions withAssembler = options;
  withAssembler.assembler = &llvmAssembler();
  pipeline_.compile(module, source, withAssembler);
  Compiled compiled = {.warnings = pipeline_.warnings()};
  if (options.stopsEarly()) {
    compiled.text = pipeline_.text();
  } else {
    timed(options.times, mir::Stage::Emit, [&] { compiled.object = pipeline_.finish(); });
  }
  return compiled;
}

Compiled compileWithOneOf(Pool<ModuleCompiler>& compilers, Arch arch, const llvm::Module& source,
                          const CompileOptions& options) {
  Pool<ModuleCompiler>::Loan compiler = compilers.borrow(arch);
  try {
    Compiled compiled = compiler->compile(source, options);
    if (isTooLargeToKeep(source.getInstructionCount(), compiled.object)) {
      Pool<ModuleCompiler>::discard(compiler);
    }
    return compiled;
  } catch (...) {
    // There is no telling how much it took before it stopped.
    Pool<ModuleCompiler>::discard(compiler);
    throw;
  }
}

}  // namespace lathe::jit
