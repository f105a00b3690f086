#include "tools/cli/launch.h"

#include <cstdio>

#include "runtime/gpu/hsa/device.h"
#include "tools/cli/launch_options.h"
#include "tools/common/compilation.h"
#include "tools/common/diagnostic.h"
#include "tools/common/files.h"
#include "tools/simulator/driver_object.h"
#include "tools/simulator/simulator.h"

namespace lathe::tools::gpu {
namespace {

namespace hsa = runtime::hsa;

std::string codeObjectFor(const LaunchOptions& options) {
  std::string contents = readFile(options.input);
  if (hsa::isElf(contents)) return contents;
  Command command = {.action = Action::Compile, .level = options.level, .verify = options.verify};
  if (!options.target.empty()) command.target = parseTarget(options.target);
  Input input(sourceOf(std::move(contents)), command.target, parseGpuAbi(options.target));
  if (!isGpu(input.arch())) {
    fail("the target is ", nameOf(input.arch()), ", which is no GPU; choose one with '--target'");
  }
  return jit::toElf(compile(input, optionsFor(command, input.arch())).object, nullptr);
}

std::string counted(uint64_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

void run(const LaunchOptions& options) {
  const std::string bytes = codeObjectFor(options);
  const hsa::CodeObject object = readGpuObject(bytes);
  const std::string& target = options.target;
  // A triple may leave the GPU open.
  if (!target.empty() && nameOf(parseTarget(target, object.gpu)) != object.gpu) {
    fail("the code object is for ", object.gpu, ", not for ", target);
  }
  std::string reason;
  if (!options.simulates && object.abi == GpuAbi::Hsa) {
    const Result<hsa::Device> device = guarded([&] { return hsa::Device(object.gpu); });
    if (device) return device->launch(object, options.kernel, options.dispatch);
    reason = concat(" (", device.error().message(), ')');
  }
  const Statistics statistics = simulate(object, options.kernel, options.dispatch);
  const std::string notice = concat("lathe: simulated ", object.gpu, reason, ": ",
                                    counted(statistics.instructions, "instruction"), " in ",
                                    counted(statistics.waves, "wave"), '\n');
  std::fputs(notice.c_str(), stderr);
}

}  // namespace

void launch(Arguments arguments) {
  const std::optional<LaunchOptions> options = parseLaunchOptions(arguments);
  if (!options) return writeFile("-", launchHelp());
  inFile(inputName(options->input), [&] { run(*options); });
  for (const BufferFile& file : options->files) {
    if (file.isWrittenBack) inFile(file.path, [&] { writeFile(file.path, file.contents); });
  }
}

}  // namespace lathe::tools::gpu
