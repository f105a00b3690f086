#include <lathe/gpu.h>

#include "runtime/gpu/hsa/device.h"
#include "support/error.h"

namespace lathe {

namespace hsa = runtime::hsa;

struct KernelArgument::State {
  hsa::Argument argument;
};

KernelArgument::KernelArgument(State state) : state_(std::make_shared<State>(std::move(state))) {}

KernelArgument KernelArgument::bytes(const void* data, size_t size) {
  return KernelArgument({hsa::Value{std::string(static_cast<const char*>(data), size)}});
}

KernelArgument KernelArgument::in(const void* data, size_t size) {
  return KernelArgument({hsa::Buffer{{static_cast<const char*>(data), size}}});
}

KernelArgument KernelArgument::inOut(void* data, size_t size) {
  char* const first = static_cast<char*>(data);
  return KernelArgument({hsa::Buffer{{first, size}, first}});
}

KernelArgument KernelArgument::local(uint32_t size) {
  return KernelArgument({hsa::LdsBlock{size}});
}

struct Gpu::State {
  hsa::Device device;
};

Expected<Gpu> Gpu::open(std::string_view name) {
  Gpu gpu;
  const Status status =
      guarded([&] { gpu.state_ = std::make_shared<State>(State{hsa::Device(name)}); });
  if (!status) return Failure{status.error().message()};
  return gpu;
}

std::string Gpu::name() const { return state_ ? state_->device.name() : ""; }

std::optional<Failure> Gpu::launch(std::string_view codeObject, const KernelLaunch& launch) const {
  const Status status = guarded([&] {
    if (!state_) fail("no GPU is open");
    hsa::Dispatch dispatch = {.grid = {launch.grid.x, launch.grid.y, launch.grid.z},
                              .group = {launch.block.x, launch.block.y, launch.block.z},
                              .dynamicLdsBytes = launch.dynamicLdsBytes,
                              .dynamicStackBytes = launch.stackBytes};
    for (const KernelArgument& argument : launch.arguments) {
      if (!argument.state_) fail("an argument has been moved from");
      dispatch.arguments.push_back(argument.state_->argument);
    }
    state_->device.launch(hsa::readCodeObject(codeObject), launch.kernel, dispatch);
  });
  if (status) return std::nullopt;
  return Failure{status.error().message()};
}

}  // namespace lathe
