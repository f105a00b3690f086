// What an Object knows of a GPU's function besides its code. The code-object writer needs the whole
// module's, since a kernel must be given the registers, stack and LDS of all that it calls.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "support/bits.h"
#include "support/gpu_inputs.h"
#include "support/linkage.h"

namespace lathe::runtime {

/// A field in a function's code. With S the symbol's address, A the addend and P that of the field:
struct GpuReference {
  enum class Kind : uint8_t {
    DistanceLow,    ///< The low 32 bits of S + A - P
    DistanceHigh,   ///< Its high 32 bits
    AddressLow,     ///< The low 32 bits of S + A
    SharedAddress,  ///< S + A in LDS, in 32 bits
    SharedOffset,   ///< The same in 16
  };

  /// From the start of the function.
  uint64_t offset = 0;
  int32_t addend = 0;
  SymbolId symbol;
  Kind kind = Kind::DistanceLow;
  /// The symbol's.
  Align align;

  bool isShared() const { return kind >= Kind::SharedAddress; }
  uint32_t partOf(uint64_t distance) const {
    return kind == Kind::DistanceHigh ? distance >> 32 : distance;
  }
};

struct KernelArgument {
  enum class Kind : uint8_t { Bytes, GlobalBuffer, ConstantBuffer, FlatBuffer, SharedPointer };

  uint32_t offset = 0;
  uint32_t size = 0;
  Kind kind = Kind::Bytes;
};

/// Under Mesa's ABI, a kernel's code starts with room for its description.
inline constexpr uint32_t kMesaKernelHeaderBytes = 256;

/// Of a kernel or a shader.
struct GpuKernel {
  bool isShader = false;
  std::vector<KernelArgument> arguments;
  uint32_t argumentBytes = 0;
  uint32_t hiddenOffset = 0;
  Align argumentAlign;
  /// What its code expects. The services count only if it reads its hidden arguments.
  GpuInputs inputs;
  /// The scalar registers before the work-group ids.
  uint8_t userScalars = 0;
  bool setsUpFlatScratch = false;
  bool usesScratch = false;
  uint16_t largestGroup = kLargestWorkGroup;
  /// All zero if any will do.
  std::array<uint16_t, 3> requiredGroup{};
};

struct GpuFunction {
  SymbolId symbol;
  /// One more than the highest that it names.
  uint32_t vectorRegisters = 0;
  uint32_t scalarRegisters = 0;
  uint32_t frameBytes = 0;
  /// What it writes past its frame, for its callees.
  uint32_t outgoingBytes = 0;
  bool hasDynamicFrame = false;
  bool callsIndirectly = false;
  /// Whether its own code reads a GpuInput, and whether it has none to hand to its callees.
  bool readsInputs = false;
  bool lacksInputs = false;
  std::vector<GpuReference> references;
  std::optional<GpuKernel> kernel;
};

}  // namespace lathe::runtime
