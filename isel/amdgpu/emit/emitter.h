// The last stage for a GPU: lists, times and encodes a function, and tells what it needs
// of registers and stack.
#pragma once

#include "isel/amdgpu/emit/encoder.h"
#include "isel/amdgpu/emit/lister.h"
#include "isel/compiled_function.h"

namespace lathe::amdgpu {

class Emitter {
 public:
  // The passes, in this order.
  void layOutFrame(const mir::Function& function) { frame_.layOut(function); }
  void list(mir::Function& function);
  void placeWaits(const mir::Function& function);
  void avoidHazards(const mir::Function& function);
  void emit(const mir::Function& function, isel::CompiledFunction& output);

 private:
  runtime::GpuFunction describe(const mir::Function& function) const;
  runtime::GpuKernel describeKernel(const mir::Function& function) const;

  Frame frame_;
  Lister lister_;
  Listing listing_;
  Encoder encoder_;
};

}  // namespace lathe::amdgpu
