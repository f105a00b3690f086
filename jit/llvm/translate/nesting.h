// The limit that keeps recursion over types and constant expressions within a small stack.
#pragma once

#include <string_view>

#include "support/error.h"

namespace lathe::jit::translate {

/// The most levels in a type, and the most operations in one constant expression.
inline constexpr unsigned kMaxNesting = 128;

/// Whoever catches this must not have LLVM print the culprit, since its printer recurses too.
class NestingError : public Error {
 public:
  explicit NestingError(std::string_view what)
      : Error(concat(what, " is nested more than ", kMaxNesting, " deep")) {}
};

/// Counts the operations of one constant expression. A shared part counts each time that it is
/// used, so this bounds time as well as depth.
class ExpressionBudget {
 public:
  void spend() {
    if (++spent_ > kMaxNesting) throw NestingError("a constant expression");
  }

 private:
  unsigned spent_ = 0;
};

}  // namespace lathe::jit::translate
