// The GPUs that the simulator knows, as far as a program can tell them apart. It shares no table
// with the compiler, so that a wrong row there shows.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lathe::tools::gpu {

enum class Series : uint8_t { Gfx8, Gfx90a, Gfx942, Gfx950, Gfx10, Gfx11, Gfx12 };

struct Model {
  std::string_view name;
  /// Its number in the ELF header's flags.
  uint8_t machine = 0;
  Series series = Series::Gfx8;
  /// With error correction in the registers, a load of one half clears the other.
  bool hasEcc = false;

  bool isRdna() const { return series >= Series::Gfx10; }
  bool isCdna() const { return series != Series::Gfx8 && !isRdna(); }
  bool packsItemIds() const { return series != Series::Gfx8 && series != Series::Gfx10; }
  /// False if a kernel must add its wave's offset to the scratch base itself.
  bool setsUpScratch() const { return packsItemIds() && series != Series::Gfx90a; }
};

inline constexpr auto kModels = std::to_array<Model>({
    {"gfx803", 0x2a, Series::Gfx8},
    {"gfx90a", 0x3f, Series::Gfx90a, true},
    {"gfx942", 0x4c, Series::Gfx942, true},
    {"gfx950", 0x4f, Series::Gfx950, true},
    {"gfx1030", 0x36, Series::Gfx10},
    {"gfx1100", 0x41, Series::Gfx11},
    {"gfx1101", 0x46, Series::Gfx11},
    {"gfx1102", 0x47, Series::Gfx11},
    {"gfx1103", 0x44, Series::Gfx11},
    {"gfx1150", 0x43, Series::Gfx11},
    {"gfx1151", 0x4a, Series::Gfx11},
    {"gfx1200", 0x48, Series::Gfx12},
    {"gfx1201", 0x4e, Series::Gfx12},
});

}  // namespace lathe::tools::gpu
