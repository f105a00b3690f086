// Which values of an innermost loop are affine: they start somewhere and change by the same step in
// each round. It is a small part of what LLVM's scalar evolution knows, found in one walk.
#pragma once

#include "mir/edit/cloner.h"
#include "opt/loops/inductions.h"

namespace lathe::opt {

struct Evolution {
  /// The step is this, times `factor` if there is one. It is 0 for a value that is not affine.
  int64_t step = 0;
  /// Invariant, and as wide as the value.
  mir::Value factor;
  /// An induction variable that it comes from.
  mir::Value counter;
  /// The `IntegerFlag`s that hold from round to round.
  uint8_t flags = 0;
  /// What computing it from its counter takes in each round: additions of what is not constant, and
  /// products that no address can form.
  uint8_t sums = 0;
  uint8_t products = 0;
  /// It is an extension, and affine only while its input does not wrap.
  bool isAssumed = false;
  /// It comes from an extension. If an early round breaks a promise of flags, and does not use the
  /// result, later values cannot be told from the first.
  bool isExtended = false;

  explicit operator bool() const { return step != 0; }
};

/// Keeps its memory from one loop to the next.
class Evolutions {
 public:
  explicit Evolutions(const LoopNest& nest) : nest_(nest) {}

  /// With `seesExtensions`, each instruction must run in every round.
  void begin(const mir::Function& function, mir::LoopId loop, bool seesExtensions);
  /// Has a value of the loop count as invariant.
  void markUniform(mir::Value value);
  /// In the order of the instructions. False if its result is not affine.
  bool learn(mir::Inst inst);

  bool isUniform(mir::Value value) const {
    return nest_.isInvariant(loop_, value) || entries_[value].isUniform;
  }
  Evolution of(mir::Value value) const {
    return entries_.contains(value) ? entries_[value].evolution : Evolution();
  }

  /// Builds what each affine or uniform value is in the first round. `cloner.copyOf` then gives it.
  void buildStarts(mir::Cloner& cloner) const;

 private:
  struct Entry {
    Evolution evolution;
    bool isUniform = false;
  };

  Evolution evolve(mir::Inst inst) const;
  Evolution sumOf(mir::Inst inst) const;
  Evolution productOf(mir::Inst inst) const;
  Evolution extensionOf(mir::Inst inst) const;

  const LoopNest& nest_;
  const mir::Function* function_ = nullptr;
  mir::LoopId loop_;
  bool seesExtensions_ = false;
  Table<mir::Value, Entry> entries_;
  /// Those that are affine or uniform, in order.
  Vector<mir::Value> known_;
};

}  // namespace lathe::opt
