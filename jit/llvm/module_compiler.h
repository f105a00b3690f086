// Joins the translator to the pipeline: a whole module goes in, as LLVM IR or as MIR, and an Object
// or MIR text comes out. The command, the ORC layer and the benchmark all compile through it.
#pragma once

#include <string>

#include "jit/llvm/translate/translator.h"
#include "jit/pipeline/pipeline.h"
#include "jit/pipeline/pool.h"
#include "mir/text/text.h"

namespace lathe::jit {

struct CompileOptions {
  /// See `TranslateOptions::features`.
  Features features;
  PipelineOptions pipeline;
  MachineOptions machine;
  /// See `TranslateOptions::hasOverriddenBodies`.
  bool hasOverriddenBodies = false;
};

/// The object if the pipeline ran to its end, and the MIR text if it stopped before.
struct Compiled {
  runtime::Object object;
  std::string text;
  std::vector<CallWarning> warnings;
};

/// `runtime::writeElf`, with its time counted as `emit`'s if there are `times`.
std::string toElf(const runtime::Object& object, StageTimes* times);

/// Keeps its memory from one module to the next, also after a failure. It serves one thread.
class ModuleCompiler {
 public:
  explicit ModuleCompiler(Arch arch) : arch_(arch), pipeline_(arch) {}

  /// `source` is valid IR that has been through `adoptTarget`.
  Compiled compile(const llvm::Module& source, const CompileOptions& options);
  /// It uses the program up.
  Compiled compile(mir::Program& program, const CompileOptions& options);

 private:
  Compiled run(mir::Module& module, FunctionSource& source, const PipelineOptions& options);

  Arch arch_;
  Translator translator_;
  Pipeline pipeline_;
};

/// Borrows a compiler, and gives it back unless it has grown large.
Compiled compileWithOneOf(Pool<ModuleCompiler>& compilers, Arch arch, const llvm::Module& source,
                          const CompileOptions& options);

}  // namespace lathe::jit
