// Runs the kernels of AMDGPU code objects, through ROCm's HSA runtime. That is opened at run time,
// so a program that uses this still starts on a machine without it. It needs C++17, and no LLVM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <lathe/expected.h>

namespace lathe {

/// One of a kernel's explicit arguments. A buffer's memory must last until the launch returns.
class KernelArgument {
 public:
  /// A number or a structure, of the very size that the kernel takes.
  template <typename T>
  static KernelArgument value(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    return bytes(&value, sizeof value);
  }
  static KernelArgument bytes(const void* data, size_t size);
  /// A buffer that is copied to the GPU.
  static KernelArgument in(const void* data, size_t size);
  /// The same, and copied back if the kernel ends well.
  static KernelArgument inOut(void* data, size_t size);
  /// An OpenCL `local` pointer to this much LDS.
  static KernelArgument local(uint32_t size);

 private:
  friend class Gpu;
  struct State;
  explicit KernelArgument(State state);

  std::shared_ptr<const State> state_;
};

/// Later releases may add fields at the end, with defaults that change nothing.
struct KernelLaunch {
  /// In work-items, not groups. A dimension that is left out, as in `{512}`, is 1.
  struct Size {
    uint32_t x = 1;
    uint32_t y = 1;
    uint32_t z = 1;
  };

  std::string kernel;
  Size grid;
  Size block;
  std::vector<KernelArgument> arguments;
  /// For HIP's `extern __shared__`.
  uint32_t dynamicLdsBytes = 0;
  /// For each work-item of a kernel whose use of the stack is not fixed. The default is 16 KiB.
  std::optional<uint32_t> stackBytes = std::nullopt;
};

/// Keeps the runtime started for as long as any copy of it lives. Threads may share one.
class Gpu {
 public:
  /// The first GPU that has a `name` such as "gfx1100", or else the first of any kind if the name
  /// is empty.
  static Expected<Gpu> open(std::string_view name = {});

  /// The target to compile for.
  std::string name() const;

  /// Loads the code object, runs the kernel and waits for it. Gives nothing if all went well.
  [[nodiscard]] std::optional<Failure> launch(std::string_view codeObject,
                                              const KernelLaunch& launch) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace lathe
