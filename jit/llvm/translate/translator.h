// Turns LLVM IR into generic MIR, one function at a time. It reads the IR and never changes it.
// What it cannot translate exactly, it refuses with the function and instruction named.
#pragma once

#include <functional>
#include <memory>

#include "jit/llvm/subtarget.h"
#include "mir/function.h"

namespace llvm {
class Module;
}

namespace lathe::jit {

/// What LLVM's TargetMachine would say.
struct MachineOptions {
  /// A function's own "target-cpu" replaces the one, and its "target-features" the other.
  CpuSpec spec;
  /// False keeps the product and the sum of `llvm.fmuladd` apart.
  bool fusesMultiplyAdd = true;
};

struct TranslateOptions {
  /// More features for every function. One that names its own gets none that it turns off, and none
  /// that would change how it passes a value.
  Features features;
  /// False marks every function as one for -O0.
  bool optimize = true;
  /// A JIT's linker reaches any address, whatever the module's code model.
  bool forJit = false;
  MachineOptions machine;
};

/// Where the function bodies go.
struct FunctionSink {
  /// Gives the memory to build the next one in.
  std::function<mir::Function&()> lend;
  std::function<void(mir::Function&)> consume;
};

/// Keeps its memory from one function and module to the next. It serves one thread.
class Translator {
 public:
  Translator();
  ~Translator();

  /// Fills the empty `module` with the symbols and data of `source`, which must be valid IR with
  /// the target's data layout, and hands each function body to `sink`.
  void translate(const llvm::Module& source, const TranslateOptions& options, mir::Module& module,
                 const FunctionSink& sink);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::jit
