// AMDGPU code objects, as the simulator loads them for a launch. It runs no instruction.

#include "tests/fuzz/parsers/target.h"
#include "tools/simulator/simulator.h"

namespace lathe::fuzz {
namespace {

namespace hsa = runtime::hsa;

hsa::Argument argumentFor(const hsa::Parameter& parameter) {
  if (parameter.kind == "by_value") return hsa::Value{std::string(parameter.size, 0)};
  if (parameter.kind == "global_buffer") return hsa::Buffer{};
  return hsa::LdsBlock{16};
}

void load(std::string_view bytes) {
  constexpr size_t kMostArguments = 64;
  const hsa::CodeObject object = hsa::readCodeObject(bytes);
  if (object.kernels.empty()) return;
  const hsa::Kernel& kernel = object.kernels.front();
  hsa::Dispatch dispatch = {.group = kernel.requiredGroup.value_or(hsa::Extent{1, 1, 1})};
  for (const hsa::Parameter& parameter : kernel.parameters) {
    if (parameter.isHidden() || dispatch.arguments.size() == kMostArguments) continue;
    dispatch.arguments.push_back(argumentFor(parameter));
  }
  tools::gpu::checkLaunch(object, kernel.name, dispatch);
}

}  // namespace

void parse(std::string_view bytes) {
  std::ignore = attempt([&] { load(bytes); });
}

}  // namespace lathe::fuzz
