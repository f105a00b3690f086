// Builds a kernel that follows kernel.h, for the host and for a GPU, and runs both on the same
// input. The host's result is the reference for any back end's code object.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tools/simulator/simulator.h"

namespace lathe::bench::kernels {

/// The C files in a folder, by name.
std::vector<std::filesystem::path> sourcesIn(const std::filesystem::path& folder);
/// Those in bench/kernels.
std::vector<std::filesystem::path> benchmarkSources();

/// The IR text that clang makes at a `level` such as "-O2".
std::string irOf(const std::filesystem::path& source, std::string_view gpu, std::string_view level);
/// The code object that llc makes at `level`.
std::string compileWithLlvm(std::string_view ir, std::string_view gpu, std::string_view level);
/// Makes a code object of a relocatable one.
std::string link(std::string_view object);

struct Run {
  /// The buffer `out`.
  std::vector<uint32_t> words;
  tools::gpu::Statistics statistics;
};

std::vector<uint32_t> runOnHost(const std::filesystem::path& source);
/// Fails if the simulator stops the kernel, or if it does not end.
Run runOnSimulator(std::string_view codeObject);

/// Where two results first differ, or an empty string.
std::string differenceOf(const std::vector<uint32_t>& actual,
                         const std::vector<uint32_t>& expected);

}  // namespace lathe::bench::kernels
