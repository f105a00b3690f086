// Checks everything that the next stage takes for granted, so that none of them has to.
//
// A value narrower than its register has unspecified upper bits, at every stage: an s1 is bit 0 and
// nothing more. Whoever needs those bits extends the value, or proves from its definition what they
// are.
#pragma once

#include <optional>
#include <string>

#include "mir/function.h"
#include "support/error.h"

namespace lathe::mir {

/// Where in a function something is wrong. What does not apply is none.
struct Location {
  BlockId block;
  InstId inst;
  std::optional<size_t> operand;
};

/// What the verifier throws. Its message is the reason, with the location spelled out.
class Flaw : public Error {
 public:
  Flaw(const Function& function, Location location, std::string reason);

  const Location& location() const { return location_; }
  const std::string& reason() const { return reason_; }

 private:
  Location location_;
  std::string reason_;
};

/// Fails, naming the block and instruction, unless the function is well formed for its stage.
void verify(const Function& function);
/// The part of `verify` that holds before ControlFlowAnalysis has run, and that it relies on:
/// everything but the order of blocks, loops, frequencies and dominance.
void verifyUnordered(const Function& function);

}  // namespace lathe::mir
