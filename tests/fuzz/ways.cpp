#include "tests/fuzz/ways.h"

#include "jit/llvm/target.h"
#include "tests/fuzz/random.h"
#include "tests/fuzz/runner.h"
#include "tools/common/compilation.h"
#include "tools/common/process.h"

namespace lathe::fuzz {
namespace {

using Family = std::vector<Way>;

constexpr std::array kModes = {Mode::Optimized, Mode::Unoptimized, Mode::Starved};
constexpr std::array kLevels = {OptLevel::O2, OptLevel::O0, OptLevel::O1};

std::vector<Family> families() {
  Family x86 = {{Arch::X86_64, "x86-64"}};
  if (__builtin_cpu_supports("sse4.2")) x86.push_back({Arch::X86_64, "x86-64-v2"});
  if (__builtin_cpu_supports("avx")) x86.push_back({Arch::X86_64, "sandybridge"});
  if (__builtin_cpu_supports("avx2")) x86.push_back({Arch::X86_64, "x86-64-v3"});
  Family gpus;
  for (const Arch arch : {Arch::Gfx803, Arch::Gfx90a, Arch::Gfx942, Arch::Gfx950, Arch::Gfx1030,
                          Arch::Gfx1100, Arch::Gfx1151, Arch::Gfx1201}) {
    gpus.insert(gpus.end(), {{arch, "", Caller::Lanes}, {arch, "", Caller::Groups}});
  }
  if (!hasEmulator()) return {x86, gpus};
  return {x86, gpus, {{Arch::AArch64}, {Arch::AppleArm64, "apple-m1"}}};
}

/// Leaves each bank what its largest instruction needs, and a little that calls preserve.
regalloc::AllocatorLimits starvationOf(const mir::Machine& machine) {
  regalloc::AllocatorLimits allocatorLimits = {.livenessStepsPerInstruction = 1};
  for (const mir::BankInfo& bank : machine.banks) {
    unsigned callerSaved = machine.isGpu() ? 20 : 5;
    unsigned calleeSaved = machine.isGpu() ? 4 : 1;
    bank.allocatable.forEach([&](mir::Reg reg) {
      unsigned& left = machine.calleeSaved.contains(reg) ? calleeSaved : callerSaved;
      if (left == 0) return allocatorLimits.withheld.insert(reg);
      --left;
    });
  }
  return allocatorLimits;
}

}  // namespace

void appendTo(std::string& text, const Way& way) {
  constexpr std::array kModeNames = {"-O2", "-O0", "-O1 with few registers"};
  constexpr std::array kCallerNames = {"", " by lanes", " by groups"};
  text += concat(way.cpu.empty() ? nameOf(way.arch) : way.cpu,
                 kCallerNames[static_cast<size_t>(way.caller)], " at ",
                 kModeNames[static_cast<size_t>(way.mode)]);
}

std::vector<Way> allWays() {
  std::vector<Way> ways;
  for (const Family& family : families()) {
    for (const Way& way : family) {
      for (const Mode mode : kModes) ways.emplace_back(way).mode = mode;
    }
  }
  return ways;
}

std::vector<Way> someWays(uint64_t seed) {
  Random random(seed);
  std::vector<Way> ways;
  for (const Family& family : families()) {
    for (const Mode mode : kModes) ways.emplace_back(random.among(family)).mode = mode;
  }
  return ways;
}

std::string inputOf(const Batch& batch, Arch arch, Caller caller) {
  if (batch.language != Language::C) return batch.text(caller);
  tools::ProcessResult clang = tools::runProcess(
      {concat(LATHE_LLVM_TOOLS, "/clang"), "--target=" + jit::tripleOf(arch), "-xc", "-", "-w",
       "-O2", "-fPIC", "-fno-strict-aliasing", "-ffp-contract=off", "-fno-stack-protector",
       "-nostdlibinc", "-flax-vector-conversions=all", "-Xclang", "-disable-llvm-passes", "-S",
       "-emit-llvm", "-o", "-"},
      batch.text(caller));
  if (clang.status != 0) fail("clang ended with status ", clang.status, ": ", clang.errors);
  return std::move(clang.output);
}

runtime::Object compile(const Batch& batch, const Way& way) {
  const bool isIr = batch.language != Language::Mir;
  tools::Input input({inputOf(batch, way.arch, way.caller),
                      isIr ? tools::InputFormat::IrText : tools::InputFormat::Mir},
                     way.arch);
  jit::CompileOptions options = {.features = jit::featuresOf(way.arch, way.cpu),
                                 .pipeline = {.level = kLevels[static_cast<size_t>(way.mode)],
                                              .verify = true,
                                              .forJit = way.arch == Arch::X86_64}};
  if (!way.disabledPass.empty()) options.pipeline.disabledPasses.emplace_back(way.disabledPass);
  if (way.mode == Mode::Starved)
    options.pipeline.allocatorLimits = starvationOf(jit::machineFor(way.arch));
  return tools::compile(input, options).object;
}

}  // namespace lathe::fuzz
