// Induction variables, which change by a constant in each round of a loop, and the tests of them
// that end it. The loop must have a preheader and a latch.
#pragma once

#include "opt/loops/loop_nest.h"

namespace lathe::opt {

struct Induction {
  mir::Value phi;
  mir::Value start;
  mir::Value next;
  int64_t step = 0;
  /// The `IntegerFlag`s of the step.
  uint8_t flags = 0;
};

/// If the value is a phi of the loop's header that is one.
std::optional<Induction> inductionOf(const mir::Function& function, const LoopNest& nest,
                                     mir::LoopId loop, mir::Value value);

/// The loop goes on while `counter + offset PREDICATE bound`.
struct ExitTest {
  Induction counter;
  int64_t offset = 0;
  mir::Predicate predicate = mir::Predicate::Ne;
  /// It need not be invariant.
  mir::Value bound;
  /// The successor that leaves.
  uint32_t exit = 0;
};

/// If the block's branch is one.
std::optional<ExitTest> exitTestOf(const mir::Function& function, const LoopNest& nest,
                                   mir::LoopId loop, mir::BlockId block);

/// How often the test runs, if that is a constant up to `limit`.
std::optional<unsigned> constantTripCount(const mir::Function& function, const ExitTest& test,
                                          unsigned limit);

}  // namespace lathe::opt
