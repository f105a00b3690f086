#include "tests/fuzz/runner.h"

#include <sys/resource.h>
#include <unistd.h>

#include <iterator>
#include <sstream>

#include "jit/llvm/target.h"
#include "jit/pipeline/pipeline.h"
#include "mir/text/text.h"
#include "runtime/loader/loader.h"
#include "runtime/loader/process_symbols.h"
#include "runtime/object_file.h"
#include "tests/unit/interpreter/interpreter.h"
#include "tools/common/diagnostic.h"
#include "tools/common/files.h"
#include "tools/common/process.h"
#include "tools/simulator/simulator.h"

namespace lathe::fuzz {
namespace {

using Words = std::vector<std::string>;

constexpr rlim_t kMostSeconds = 120;

Words wordsOf(const std::string& command) {
  std::istringstream stream(command);
  return {std::istream_iterator<std::string>(stream), {}};
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// `bytes` has the outputs of one function after another.
Outputs divide(const Batch& batch, Caller caller, std::string_view bytes) {
  Outputs outputs;
  for (const TestFunction& function : batch.functions) {
    if (function.needsCpu && caller != Caller::Cpu) continue;
    const size_t size = function.outputBytes * batch.inputs.runs;
    outputs[function.name] = bytes.substr(0, size);
    bytes = bytes.substr(size);
  }
  return outputs;
}

/// `call(own, common, out)` makes one run. Strings are aligned to 16 bytes.
std::string runAll(const Inputs& inputs, const TestFunction& function, const auto& call) {
  std::string out(function.outputBytes * inputs.runs, kUnwritten);
  for (unsigned run = 0; run < inputs.runs; ++run) {
    const char* common = inputs.bytes.data();
    call(common + run * inputs.stride, common, out.data() + run * function.outputBytes);
  }
  return out;
}

std::string runHere(const Batch& batch, const runtime::Object& object) {
  const runtime::Image image({&object, 1}, runtime::findInProcess);
  std::string bytes;
  for (const TestFunction& function : batch.functions) {
    using Code = void(const char*, const char*, char*);
    bytes += runAll(batch.inputs, function, reinterpret_cast<Code*>(image.find(function.name)));
  }
  return bytes;
}

std::string linkAndRun(const Batch& batch, Arch arch, std::string_view elf) {
  const tools::ScratchFolder folder;
  const std::string program = folder.pathOf("program");
  tools::writeFile(program + ".o", elf);
  const bool isEmulated = isArm(arch);
  tools::runToSuccess(wordsOf(isEmulated ? LATHE_ARM64_LINKER : LATHE_HOST_LINKER) +
                      Words{isEmulated ? LATHE_ARM64_DRIVER : LATHE_HOST_DRIVER, program + ".o",
                            "-rdynamic", "-lm", "-lstdc++", "-o", program});
  Words command = wordsOf(isEmulated ? LATHE_ARM64_LAUNCHER : "") +
                  Words{program, concat(batch.inputs.runs), concat(batch.inputs.stride),
                        concat(int{kUnwritten})};
  for (const TestFunction& function : batch.functions) {
    command.insert(command.end(), {function.name, concat(function.outputBytes)});
  }
  tools::ProcessResult result = tools::runProcess(command, batch.inputs.bytes);
  if (result.status != 0) fail("the program ended with status ", result.status, ' ', result.errors);
  return std::move(result.output);
}

std::string simulate(const Batch& batch, Caller caller, const std::string& elf) {
  namespace hsa = runtime::hsa;
  const hsa::CodeObject object = hsa::readCodeObject(elf);
  const unsigned runs = batch.inputs.runs;
  std::string bytes;
  for (const TestFunction& function : batch.functions) {
    if (function.needsCpu) continue;
    std::string out(function.outputBytes * runs, kUnwritten);
    tools::gpu::simulate(object, function.name,
                         {.grid = {runs, 1, 1},
                          .group = {caller == Caller::Lanes ? runs : 1, 1, 1},
                          .arguments = {hsa::Buffer{batch.inputs.bytes}, hsa::inOut(out)}});
    bytes += out;
  }
  return bytes;
}

std::string inChildProcess(const auto& work) {
  const tools::ScratchFolder folder;
  const std::string path = folder.pathOf("result");
  tools::writeFile(path, "");
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process");
  if (child == 0) {
    const rlimit limit = {kMostSeconds, kMostSeconds};
    setrlimit(RLIMIT_CPU, &limit);
    const Result<std::string> result = guarded(work);
    tools::writeFile(path, result ? *result : result.error().message());
    _exit(result ? 0 : 1);
  }
  const int status = tools::waitFor(child);
  if (status != 0) fail("status ", status, ": ", tools::readFile(path));
  return tools::readFile(path);
}

}  // namespace

bool hasEmulator() { return !std::string_view(LATHE_ARM64_LAUNCHER).empty(); }

Outputs runWithLathe(const Batch& batch, const Way& way) {
  if (batch.text(way.caller).empty()) return {};
  const std::string bytes = inChildProcess([&] {
    const runtime::Object object = compile(batch, way);
    if (way.arch == Arch::X86_64) return runHere(batch, object);
    const std::string elf = runtime::writeElf(object);
    return isGpu(way.arch) ? simulate(batch, way.caller, elf) : linkAndRun(batch, way.arch, elf);
  });
  return divide(batch, way.caller, bytes);
}

Outputs runWithLlvm(const Batch& batch, Arch arch) {
  const tools::ProcessResult llc =
      tools::runProcess({concat(LATHE_LLVM_TOOLS, "/llc"), "-O2", "-relocation-model=pic",
                         "-filetype=obj", "-mtriple=" + jit::tripleOf(arch)},
                        inputOf(batch, arch, Caller::Cpu));
  if (llc.status != 0) fail("llc ended with status ", llc.status, ": ", llc.errors);
  return divide(batch, Caller::Cpu, linkAndRun(batch, arch, llc.output));
}

Outputs interpret(const Batch& batch) {
  const mir::Program program = mir::parse(batch.text(Caller::Cpu), jit::machineFor(Arch::X86_64));
  test::Interpreter interpreter;
  for (const auto& function : program.functions) {
    interpreter.callees[function->symbol] = function.get();
  }
  const auto pointer = [](const char* address) {
    return test::Lanes{reinterpret_cast<uintptr_t>(address)};
  };
  Outputs outputs;
  for (const TestFunction& function : batch.functions) {
    const mir::Function& code = *interpreter.callees[program.module->findSymbol(function.name)];
    outputs[function.name] = runAll(batch.inputs, function, [&](auto... addresses) {
      interpreter.run(code, {pointer(addresses)...});
    });
    if (interpreter.metUnspecified) fail(function.name, " has more than one right result");
  }
  return outputs;
}

}  // namespace lathe::fuzz
