// A row of a target's table of passes, and what a pass is given.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "isel/compiled_function.h"
#include "mir/function.h"
#include "opt/optimizer.h"
#include "regalloc/allocator_limits.h"

namespace lathe::isel {

class Assembler;

struct PassOptions {
  /// Runs the checks that only a pass itself can, such as the allocator's checker.
  bool verify = false;
  /// The code is for this process, where its sites can be patched.
  bool forJit = false;
  /// No other object can override a strong definition of this module.
  bool bindsLocally = false;
  /// See `runtime::kThreadRecordPrefix`.
  bool emulatesThreadLocals = false;
  /// Thread-local variables can be at offsets that a system linker works out.
  bool linksThreadLocals = false;
  /// Without one, asm that has text is refused.
  const Assembler* assembler = nullptr;
  /// Where a pass tells a person what it chose, if anywhere.
  std::string* remarks = nullptr;
  regalloc::AllocatorLimits allocatorLimits;
};

/// A pass changes nothing but the function and its output.
struct PassContext {
  mir::Function& function;
  CompiledFunction& output;
  const PassOptions& options;
  const opt::Context& optimizer;
};

struct Pass {
  /// The code is right without an optional pass. -O0 runs none, and -O1 none that is `Optimizing`.
  enum class Need : uint8_t { Required, Optional, Optimizing };

  std::string_view name;
  /// The last pass of a stage brings the function into that stage's form. The others keep the form
  /// that they are given.
  mir::Stage stage;
  Need need = Need::Required;
  std::string_view summary;
  std::function<void(const PassContext&)> run;
  /// See `opt::Pass` for these two.
  bool (*isDue)(const opt::Context&) = nullptr;
  bool isEarly = false;
};

}  // namespace lathe::isel
