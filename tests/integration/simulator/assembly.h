// Makes small kernels for tests, with llvm-mc or from IR, and simulates them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tools/simulator/simulator.h"

namespace lathe::tools::gpu {

/// A kernel `run` with one buffer of 256 words. It starts with the buffer's address in s[4:5], the
/// group's number in s2, and the work-item's in v0.
struct Assembly {
  std::string gpu;
  /// Instructions, with semicolons between them.
  std::string body;
  /// Those of `.amdhsa_kernel`, without the prefix, that differ from 8 VGPRs and 16 SGPRs.
  std::map<std::string, unsigned> directives;
  uint32_t grid = 32;
  uint32_t group = 32;

  std::string codeObject() const;
  /// The buffer afterwards. Before, each word holds its index.
  std::vector<uint32_t> run() const;
  /// Why the simulator stops, or an empty string.
  std::string fault() const;
};

/// Compiles IR that leaves out its triple.
std::string codeObjectOf(std::string_view ir, std::string_view gpu = "gfx1100");

runtime::hsa::Buffer inOut(std::vector<uint32_t>& words);

}  // namespace lathe::tools::gpu
