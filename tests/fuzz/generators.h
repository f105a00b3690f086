// Random programs in LLVM IR. A function keeps its values in variables, so any of its statements
// can be left out, and it takes branches at random until its fuel is spent.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace lathe::fuzz {

struct RandomFunction {
  struct Part {
    std::string text;
    bool isOptional = false;
  };

  explicit RandomFunction(uint64_t seed);

  uint64_t seed;
  std::vector<Part> parts;
};

/// Its `main` prints a line for each function, with the seed and a hash of what it computed.
std::string programOf(std::span<const RandomFunction> functions);

}  // namespace lathe::fuzz
