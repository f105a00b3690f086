// The GPU's global memory: a few regions, far apart, with nothing in between. An access that is not
// wholly inside one fails.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/loader/mapping.h"

namespace lathe::tools::gpu {

/// The 4 GiB windows through which a flat address reaches LDS and scratch.
inline constexpr uint64_t kLdsAperture = uint64_t{1} << 48;
inline constexpr uint64_t kScratchAperture = uint64_t{2} << 48;

/// Of the first wave's scratch: just below a multiple of 4 GiB, so that adding an offset carries.
inline constexpr uint64_t kScratchAddress = (uint64_t{0x7fff} << 32) - 256;
/// How far that is from a base that gfx8 keeps to itself.
inline constexpr uint32_t kGfx8ScratchOffset = 0x12'3400;

enum class Access : uint8_t {
  Read,
  /// Compilers widen these up to their alignment, so an aligned one may pass the end of a region.
  ScalarRead,
  Write,
};

/// Stands for whatever an earlier kernel left behind. It is the same in every run.
void fillWithJunk(std::span<std::byte> bytes);

class Memory {
 public:
  /// Returns the new region's address, which has the alignment given. The bytes before
  /// `writableFrom` are read-only. Zeros take no memory until they are touched.
  uint64_t addZeros(std::string name, uint64_t size, uint64_t writableFrom, uint64_t align);
  uint64_t add(std::string name, std::string_view contents, uint64_t writableFrom = 0);
  /// Writes as a loader does, to read-only parts too.
  void load(uint64_t address, std::string_view bytes);
  char* at(uint64_t address, uint64_t size, Access access);

  /// Writes to any kind of memory, and counts it if that changes anything.
  void store(char* place, const void* bytes, size_t size);
  /// While this stands still, no wave has anything new to see.
  uint64_t changes = 0;

 private:
  struct Region {
    std::string name;
    uint64_t address;
    uint64_t size;
    uint64_t writableFrom;
    std::unique_ptr<runtime::Mapping> pages;
  };

  std::vector<Region> regions_;
};

}  // namespace lathe::tools::gpu
