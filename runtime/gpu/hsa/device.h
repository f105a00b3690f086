// Runs kernels on a real GPU, through ROCm's HSA runtime.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runtime/gpu/hsa/code_object.h"
#include "runtime/gpu/hsa/dispatch.h"
#include "runtime/gpu/hsa/library.h"

namespace lathe::runtime::hsa {

class Device {
 public:
  /// The first GPU that has a `name` such as "gfx1100", or any name if that is empty. Fails with
  /// the reason if there is none.
  explicit Device(std::string_view name);

  const std::string& name() const { return name_; }

  /// Waits for the kernel to end. Copies the buffers back only if it ends well.
  void launch(const CodeObject& object, std::string_view kernel, const Dispatch& dispatch) const;

 private:
  std::unique_ptr<Library> hsa_;
  Handle agent_;
  std::string name_;
};

}  // namespace lathe::runtime::hsa
