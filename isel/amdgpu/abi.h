// How kernels and functions get their inputs. A kernel follows the HSA ABI, and a function LLVM's
// convention; LLVM's "User Guide for AMDGPU Backend" states both.
#pragma once

#include <vector>

#include "isel/amdgpu/machine.h"
#include "isel/legalize/rules.h"
#include "runtime/object/gpu_function.h"

namespace lathe::amdgpu {

/// Where the hardware puts what a kernel asks for, before its first instruction.
class EntryState {
 public:
  EntryState(const Gpu& gpu, GpuInputs inputs, bool setsUpFlatScratch);
  /// From the Imm of a `Parameters` instruction, and back.
  static EntryState unpacked(const Gpu& gpu, int32_t packed);
  int32_t packed() const;

  GpuInputs inputs() const { return inputs_; }
  bool setsUpFlatScratch() const { return setsUpFlatScratch_; }
  mir::Reg placeOf(GpuInput input) const { return places_[static_cast<size_t>(input)]; }
  mir::Reg flatScratchBase() const { return flatScratchBase_; }
  /// The wave's offset into private memory follows all else, if the kernel asks for it.
  mir::Reg waveOffset() const { return waveOffset_; }
  /// How many registers come before the first work-group id.
  unsigned userScalars() const { return indexOf(placeOf(GpuInput::GroupX)); }

 private:
  GpuInputs inputs_;
  bool setsUpFlatScratch_;
  std::array<mir::Reg, static_cast<size_t>(GpuInput::ItemZ) + 1> places_;
  mir::Reg flatScratchBase_ = mir::Reg::None;
  mir::Reg waveOffset_ = mir::Reg::None;
};

/// The three work-item ids share one register, ten bits each.
constexpr bool isItemId(GpuInput input) {
  return input >= GpuInput::ItemX && input <= GpuInput::ItemZ;
}
inline constexpr unsigned kItemIdBits = 10;

mir::Type typeOf(GpuInput input);
/// Where a caller puts it. No function is handed `GpuInput::Arguments`.
mir::Reg placeInCall(GpuInput input);

/// A kernel's arguments in memory. The hidden ones follow at `hiddenOffset`.
struct ArgumentLayout {
  explicit ArgumentLayout(const mir::Signature& signature);

  std::vector<runtime::KernelArgument> arguments;
  uint32_t size = 0;
  Align align{4};

  uint32_t hiddenOffset() const { return Align(8).roundUp(size); }
};

/// Hands out the places of a function's parameters, which it must be given in order.
class ArgumentPlacer {
 public:
  struct Place {
    /// None for the stack.
    mir::Reg reg = mir::Reg::None;
    uint32_t stackOffset = 0;
  };

  Place place(const mir::Parameter& parameter);
  uint32_t stackBytes() const { return stackBytes_; }

 private:
  unsigned registers_ = 0;
  uint32_t stackBytes_ = 0;
};

/// A legal signature has 32-bit pieces only.
isel::CallRules callRules();

}  // namespace lathe::amdgpu
