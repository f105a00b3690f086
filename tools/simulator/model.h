// The GPUs that the simulator knows, as far as a program can tell them apart.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lathe::tools::gpu {

enum class Family : uint8_t { Cdna, Rdna };

struct Model {
  std::string_view name;
  /// Its number in the ELF header's flags.
  uint8_t machine;
  Family family;
  /// False if a kernel must add its wave's offset to the scratch base itself.
  bool setsUpScratch;
  /// With error correction in the registers, a load of one half clears the other.
  bool hasEcc;
};

inline constexpr std::array<Model, 3> kModels = {{{"gfx1100", 0x41, Family::Rdna, true, false},
                                                  {"gfx942", 0x4c, Family::Cdna, true, true},
                                                  {"gfx90a", 0x3f, Family::Cdna, false, true}}};

}  // namespace lathe::tools::gpu
