// Collects the lines of a test function, in either language, and divides them into parts.
#pragma once

#include <utility>

#include "support/bits.h"
#include "tests/fuzz/batch.h"
#include "tests/fuzz/data_type.h"

namespace lathe::fuzz {

class BodyWriter {
 public:
  explicit BodyWriter(TestFunction& function) : function_(function) {}

  TypedValue fresh(DataType type) { return {type, concat("%v", next_++)}; }
  void line(const auto&... pieces) { text_ += concat("  ", pieces..., '\n'); }
  void label(const auto&... pieces) { text_ += concat(pieces..., ":\n"); }
  TypedValue define(DataType type, const auto&... pieces) {
    const TypedValue result = fresh(type);
    line(result.text, " = ", pieces...);
    return result;
  }

  /// The lines since the last part.
  std::string take() { return std::exchange(text_, {}); }
  void endPart(std::optional<std::string> simpler = {}) {
    function_.body.push_back({take(), std::move(simpler)});
  }

  /// The offset of a new place in `out`, which is aligned to 16 and has a gap after it.
  unsigned addOutput(unsigned bytes) {
    const unsigned end = Align(16).roundUp(function_.outputBytes + bytes + 1);
    return std::exchange(function_.outputBytes, end);
  }
  void needCpu() { function_.needsCpu = true; }

 private:
  TestFunction& function_;
  std::string text_;
  unsigned next_ = 0;
};

}  // namespace lathe::fuzz
