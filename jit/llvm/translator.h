// Turns LLVM IR into generic MIR, one function at a time. It reads the IR and never changes it.
// What it cannot translate exactly, it refuses with the function and instruction named.
#pragma once

#include <functional>
#include <memory>

#include "mir/function.h"

namespace llvm {
class Module;
}

namespace lathe::jit {

struct TranslateOptions {
  /// Features that every function may use, besides those that its attributes name.
  Features features;
  /// False leaves allocas in memory.
  bool optimize = true;
};

/// Keeps its memory from one function and module to the next. It serves one thread.
class Translator {
 public:
  Translator();
  ~Translator();

  /// Fills the empty `module` with the symbols and data of `source`, which must be valid IR with
  /// the target's data layout, and hands each function body to `consume`. The next body reuses the
  /// memory of the last.
  void translate(const llvm::Module& source, const TranslateOptions& options, mir::Module& module,
                 const std::function<void(mir::Function&)>& consume);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lathe::jit
