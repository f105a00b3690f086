// Which calls may be inlined, and which are worth it. A callee is summed up once, when its own
// calls have been inlined and it has been simplified, so a decision takes constant time.
#pragma once

#include <memory>

#include "mir/function.h"

namespace lathe::opt {

struct CalleeSummary {
  explicit CalleeSummary(const mir::Function& function);

  /// Whether some call of it could be inlined.
  bool isWorthKeeping(const mir::Function& function) const;

  /// As `sizeOf` counts. Code that hardly ever runs counts half.
  unsigned size = 0;
  uint64_t frameBytes = 0;
  unsigned returnCount = 0;
  /// Of those that it is likely to make.
  unsigned callCount = 0;
  /// Nothing in it depends on its being a function of its own.
  bool isInlinable = true;
  /// It has inline asm, or looks at its frame or grows it. Only `alwaysinline` overrides that.
  bool prefersOwnFrame = false;
  bool growsStack = false;
  bool hasTailCalls = false;
  /// It has a G_INVOKE or a G_RESUME.
  bool handlesExceptions = false;
  bool mayThrow = false;
  /// Its landing pads pass on, by a G_RESUME, what they do not catch.
  bool fitsInInvoke = true;
  /// The registers for those depend on the CPU's features.
  bool passesLongVectors = false;
  /// It can be dropped once its one call is inlined.
  bool hasOneUse = false;
};

struct Callee {
  CalleeSummary summary;
  std::unique_ptr<mir::Function> body;
};

/// What the inliner knows of the function at hand, and of those that it may call.
struct CallGraphView {
  /// Null for a symbol that has no body to inline.
  const Table<SymbolId, const Callee*>& callees;
  /// The function lies on a cycle of calls, so each byte of its frame may be needed many times.
  bool isRecursive = false;
};

struct CallSite {
  mir::Inst call;
  mir::BlockId block;
};

/// Judges the calls of one function, and keeps it within its budget.
class InlineCost {
 public:
  /// Unless `weighs`, only `alwaysinline` counts. A callee's uses are counted in the source, so
  /// `trustsUseCounts` only before anything has been inlined.
  struct Options {
    bool weighs = false;
    bool trustsUseCounts = false;
    bool isRecursive = false;
  };

  InlineCost(const mir::Function& caller, Options options);

  /// If so, it is charged to the budget.
  bool accepts(CallSite site, const Callee& callee);

 private:
  bool isLegal(CallSite site, const Callee& callee) const;
  unsigned thresholdFor(CallSite site, const Callee& callee) const;

  const mir::Function& caller_;
  Options options_;
  int64_t sizeLeft_ = 0;
  int64_t frameLeft_ = 0;
  /// What the caller will have once the accepted calls are inlined.
  SymbolId personality_;
  const std::vector<SymbolId>* caughtTypes_;
};

}  // namespace lathe::opt
