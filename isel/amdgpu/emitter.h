// The last stage for a GPU: lists, times and encodes a function, and tells the object what it needs
// of registers and stack.
#pragma once

#include "isel/amdgpu/encoder.h"
#include "isel/amdgpu/lister.h"
#include "isel/object_builder.h"

namespace lathe::amdgpu {

class Emitter {
 public:
  void run(const mir::Function& function, isel::ObjectBuilder& builder);

 private:
  runtime::GpuFunction describe(const mir::Function& function) const;
  runtime::GpuKernel describeKernel(const mir::Function& function) const;

  Frame frame_;
  Lister lister_;
  Listing listing_;
  Encoder encoder_;
};

}  // namespace lathe::amdgpu
