#include "tools/gpu/launch.h"

#include <cstdio>
#include <filesystem>

#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "tools/diagnostic.h"
#include "tools/files.h"
#include "tools/gpu/launch_options.h"
#include "tools/gpu/simulator.h"
#include "tools/input.h"
#include "tools/process.h"

namespace lathe::tools::gpu {
namespace {

namespace hsa = runtime::hsa;

std::string compile(const std::string& path, const LaunchOptions& options) {
  Input input(path,
              options.target.empty() ? std::nullopt : std::optional(parseTarget(options.target)));
  if (!jit::tripleOf(input.arch()).starts_with("amdgcn")) {
    fail("the target is ", nameOf(input.arch()), ", which is no GPU; choose one with '--target'");
  }
  const jit::CompileOptions how = {
      .features = jit::featuresOf(input.arch(), ""),
      .pipeline = {.optimize = options.optimize, .verify = options.verify}};
  jit::ModuleCompiler compiler(input.arch());
  const jit::Compiled compiled =
      input.ir() ? compiler.compile(*input.ir(), how) : compiler.compile(input.mir(), how);
  return jit::toElf(compiled.object, nullptr);
}

std::string codeObjectFor(const LaunchOptions& options) {
  std::string contents = readFile(options.input);
  if (hsa::isElf(contents)) return contents;
  if (options.input != "-" && std::filesystem::is_regular_file(options.input))
    return compile(options.input, options);
  // A pipe cannot be read a second time.
  const ScratchFolder folder;
  writeFile(folder.pathOf("input"), contents);
  return compile(folder.pathOf("input"), options);
}

void run(const LaunchOptions& options) {
  const std::string bytes = codeObjectFor(options);
  const hsa::CodeObject object = hsa::readCodeObject(bytes);
  if (!options.target.empty() && options.target != object.gpu &&
      !options.target.starts_with("amdgcn")) {
    fail("the code object is for ", object.gpu, ", not for ", options.target);
  }
  const Statistics statistics = simulate(object, options.kernel, options.dispatch);
  std::fprintf(stderr, "%s\n",
               concat("lathe: simulated ", object.gpu, ": ", statistics.instructions,
                      " instructions in ", statistics.waves, " waves")
                   .c_str());
}

}  // namespace

void launch(Arguments arguments) {
  const std::optional<LaunchOptions> options = parseLaunchOptions(arguments);
  if (!options) return writeFile("-", launchHelp());
  inFile(options->input == "-" ? "<stdin>" : options->input, [&] { run(*options); });
  for (const BufferFile& file : options->files) {
    if (file.isWrittenBack) inFile(file.path, [&] { writeFile(file.path, file.contents); });
  }
}

}  // namespace lathe::tools::gpu
