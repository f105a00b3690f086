// Turns LLVM IR into generic MIR, one function at a time. It reads the IR and never changes it.
// What it cannot translate exactly, it refuses with the function and instruction named.
#pragma once

#include <memory>

#include <lathe/options.h>

#include "jit/llvm/subtarget.h"
#include "jit/pipeline/function_source.h"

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
  OptLevel level = OptLevel::O2;
  /// A JIT's linker reaches any address, whatever the module's code model.
  bool forJit = false;
  /// ORC marks a weak definition `available_externally` once another has overridden it, so such a
  /// body need not do what the symbol does. It is inlined only if it demands that.
  bool hasOverriddenBodies = false;
  MachineOptions machine;
};

/// Keeps its memory from one function and module to the next. It serves one thread.
class Translator final : public FunctionSource {
 public:
  Translator();
  ~Translator() override;

  /// Fills the empty `module` with the symbols and data of `source`, which must be valid IR with
  /// the target's data layout. Both must stay while bodies are built.
  void begin(const llvm::Module& source, const TranslateOptions& options, mir::Module& module);

  std::span<const Definition> definitions() const override;
  bool listUsers(size_t index, std::vector<uint32_t>& users) override;
  mir::Function& build(size_t index, mir::Function& spare) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::jit
