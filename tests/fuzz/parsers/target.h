// What each parser's fuzz target defines. It aborts for a fault, and takes any error as an answer.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "support/error.h"

namespace lathe::fuzz {

void parse(std::string_view bytes);

[[noreturn]] void report(const auto&... fault) {
  std::fputs(concat(fault..., '\n').c_str(), stderr);
  std::abort();
}

/// An exception that Lathe did not mean to throw is a fault too.
template <typename Work>
auto attempt(const Work& work) {
  auto result = guarded(work);
  if (!result && result.error().message().starts_with("internal error")) {
    report(result.error().message());
  }
  return result;
}

}  // namespace lathe::fuzz
