// Pieces of LLVM IR that shapes are made of.
#pragma once

#include <cstdint>
#include <string>

#include "support/error.h"

namespace lathe::bench::growth {

std::string repeated(unsigned count, auto lineAt) {
  std::string text;
  for (unsigned at = 0; at < count; ++at) text += lineAt(at) + '\n';
  return text;
}

/// The body is that of `@f(ptr %p)`.
std::string moduleWith(const auto&... body) {
  return concat("define i1 @test(ptr %p) {\n%bit = load volatile i1, ptr %p\nret i1 %bit\n}\n",
                "define void @f(ptr %p) {\nentry:\n", body..., "ret void\n}\n");
}

/// A number below `bound` that looks random, and is the same in every run.
inline unsigned scattered(unsigned at, unsigned salt, unsigned bound) {
  uint64_t bits = (uint64_t{at} << 8 | salt) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
  return (bits >> 32) % bound;
}

}  // namespace lathe::bench::growth
