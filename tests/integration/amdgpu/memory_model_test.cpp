// Each kind of access gets the instruction, the cache bits and the cache controls that llc gives
// it, and passes no earlier access that llc waits for. No simulation could tell.

#include <map>
#include <regex>
#include <set>

#include <gtest/gtest.h>

#include "support/error.h"
#include "tests/integration/amdgpu/building.h"
#include "tests/integration/amdgpu/samples.h"
#include "tools/common/process.h"
#include "tools/common/text.h"

namespace lathe::amdgpu {
namespace {

constexpr std::array kPointers = {"ptr %flat", "ptr addrspace(1) %global",
                                  "ptr addrspace(3) %shared"};
constexpr std::array kScopes = {"syncscope(\"wavefront\")", "syncscope(\"workgroup\")",
                                "syncscope(\"agent\")", ""};

/// Stores to memory and to LDS lie on both sides of the access, which gives `%old`.
std::string kernelFor(size_t number, std::string_view access) {
  const std::string_view type = access.find("i64") != std::string::npos      ? "i64"
                                : access.find("double") != std::string::npos ? "double"
                                : access.find("float") != std::string::npos  ? "float"
                                : access.find("half") != std::string::npos   ? "<2 x half>"
                                                                             : "i32";
  return filledIn(
      concat(
          "define amdgpu_kernel void @k", number,
          R"((ptr %f, ptr addrspace(1) %g, ptr addrspace(3) %s, ptr addrspace(1) %m, ptr addrspace(3) %l, TYPE %x) {
    %me = call i32 @llvm.amdgcn.workitem.id.x()
    %flat = getelementptr i64, ptr %f, i32 %me
    %global = getelementptr i64, ptr addrspace(1) %g, i32 %me
    %shared = getelementptr i64, ptr addrspace(3) %s, i32 %me
    %byte = trunc i32 %me to i8
    store i8 %byte, ptr addrspace(1) %m
    fence syncscope("singlethread") seq_cst
    store i8 %byte, ptr addrspace(3) %l
    fence syncscope("singlethread") seq_cst
    )",
          access, R"(
    fence syncscope("singlethread") seq_cst
    store i8 0, ptr addrspace(1) %m
    )",
          access.starts_with("%old") ? "store TYPE %old, ptr addrspace(1) %global" : "",
          "\nret void\n}\n"),
      "TYPE", type);
}

struct Step {
  /// The mnemonic and the cache bits.
  std::string what;
  /// The kinds of earlier access that may be under way: 'l'oads, 's'tores and L'd'S.
  std::set<char> pending;
};
using Steps = std::vector<Step>;

class Tracer {
 public:
  explicit Tracer(const Gpu& gpu) : countsStores_(gpu.has(GpuTrait::WorkgroupProcessors)) {}

  void read(std::string_view line) {
    const auto has = [&](std::string_view part) { return line.find(part) != std::string::npos; };
    const std::string name(line.substr(0, line.find(' ')));
    if (name.starts_with("s_wait")) {
      const bool isSplit = !name.starts_with("s_waitcnt") && has(" 0x0 ");
      if (has("vmcnt(0)") || (isSplit && has("loadcnt"))) pending_.erase('l');
      if (has("vscnt null, 0x0") || (isSplit && has("storecnt"))) pending_.erase('s');
      if (has("lgkmcnt(0)") || (isSplit && has("dscnt"))) pending_.erase('d');
      return;
    }
    if (!std::regex_search(name, access_)) return;
    Step step = {name, pending_};
    for (const char* bit : {" glc", " dlc", " sc0", " sc1", "_RETURN", "_SE", "_DEV", "_SYS"})
      step.what += has(bit) ? bit : "";
    steps.push_back(step);
    if (name.starts_with("ds_")) {
      pending_.insert('d');
    } else if (!has("inv")) {
      const bool returns = has("load") || (has("atomic") && (has(" glc") || has("_RETURN")));
      pending_.insert(returns || !countsStores_ ? 'l' : 's');
    }
  }

  Steps steps;

 private:
  const std::regex access_{"^(flat|global|buffer|ds)_"};
  bool countsStores_;
  std::set<char> pending_;
};

std::map<std::string, Steps> stepsIn(const std::string& object, const Gpu& gpu) {
  const std::string listing =
      tools::runProcess({concat(LATHE_LLVM_TOOLS, "/llvm-objdump"), "-d", "--no-leading-addr", "-"},
                        object)
          .output;
  std::map<std::string, Tracer> tracers;
  Tracer* current = nullptr;
  for (const std::string_view line : tools::linesOf(listing)) {
    if (line.starts_with("<k"))
      current =
          &tracers.try_emplace(std::string(line.substr(2, line.size() - 4)), gpu).first->second;
    if (current && line.starts_with('\t')) current->read(line.substr(1));
  }
  std::map<std::string, Steps> steps;
  for (auto& [name, tracer] : tracers) steps[name] = std::move(tracer.steps);
  return steps;
}

std::string textOf(const Steps& steps) {
  std::string text;
  for (const Step& step : steps)
    text +=
        concat("  ", step.what, " [", std::string(step.pending.begin(), step.pending.end()), ']');
  return text;
}

void compare(Arch gpu, std::span<const std::string> accesses, auto agree) {
  std::string ir;
  for (size_t at = 0; at < accesses.size(); ++at) ir += kernelFor(at, accesses[at]);
  auto ours = stepsIn(buildWithLathe(ir, gpu), *gpuOf(gpu));
  auto theirs = stepsIn(buildWithLlc(ir, gpu), *gpuOf(gpu));
  ASSERT_EQ(theirs.size(), accesses.size());
  for (size_t at = 0; at < accesses.size(); ++at) {
    const std::string name = concat(at);
    EXPECT_TRUE(agree(ours[name], theirs[name]))
        << accesses[at] << "\nLathe:" << textOf(ours[name]) << "\nllc:  " << textOf(theirs[name]);
  }
}

std::vector<std::string> orderedAccesses() {
  std::vector<std::string> accesses;
  for (const char* pointer : kPointers) {
    accesses.push_back(concat("%old = load volatile i32, ", pointer));
    accesses.push_back(concat("store volatile i32 %x, ", pointer));
    for (const char* scope : kScopes) {
      for (const char* order : {" monotonic", " acquire", " seq_cst"})
        accesses.push_back(
            concat("%old = load atomic i32, ", pointer, ' ', scope, order, ", align 4"));
      for (const char* order : {" monotonic", " release"})
        accesses.push_back(
            concat("store atomic i32 %x, ", pointer, ' ', scope, order, ", align 4"));
      for (const char* order : {" monotonic", " acquire", " acq_rel"})
        accesses.push_back(concat("%old = atomicrmw add ", pointer, ", i32 %x ", scope, order));
    }
  }
  for (const char* scope : kScopes) {
    for (const char* order : {" acquire", " release", " seq_cst"})
      accesses.push_back(concat("fence ", scope, order));
    accesses.push_back(
        concat("%unused = atomicrmw add ", kPointers[1], ", i32 %x ", scope, " acq_rel"));
  }
  return accesses;
}

class MemoryModel : public testing::TestWithParam<Gpu> {};

TEST_P(MemoryModel, OrdersAccessesAsLlvmDoes) {
  compare(GetParam().arch, orderedAccesses(), [](const Steps& ours, const Steps& theirs) {
    return std::ranges::equal(ours, theirs, [](const Step& our, const Step& their) {
      return our.what == their.what && std::ranges::includes(their.pending, our.pending);
    });
  });
}

INSTANTIATE_TEST_SUITE_P(Gpus, MemoryModel, testing::ValuesIn(allGpus().begin(), allGpus().end()),
                         [](const auto& info) { return std::string(nameOf(info.param.arch)); });

std::vector<std::string> updates() {
  constexpr std::array kPromises = {
      "", ", !amdgpu.no.remote.memory !{}", ", !amdgpu.no.fine.grained.memory !{}",
      ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.ignore.denormal.mode !{}"};
  std::vector<std::string> accesses;
  for (const char* update :
       {"xchg @, i32", "or @, i32", "umax @, i64", "uinc_wrap @, i32", "fadd @, float",
        "fadd @, double", "fadd @, <2 x half>", "fmax @, float", "fmin @, double"}) {
    const auto add = [&](const char* pointer, const char* scope, const char* promise) {
      accesses.push_back(concat("%old = atomicrmw ", filledIn(update, "@", pointer), " %x ", scope,
                                " monotonic", promise, ", !noalias.addrspace !{i32 5, i32 6}"));
    };
    add(kPointers[2], "", "");
    for (const char* promise : kPromises) {
      for (const char* scope : {kScopes[2], kScopes[3]}) {
        add(kPointers[0], scope, promise);
        add(kPointers[1], scope, promise);
      }
    }
  }
  return accesses;
}

class AtomicUpdates : public testing::TestWithParam<Arch> {};

// A loop of compare-exchanges is always right, and PCIe carries it.
TEST_P(AtomicUpdates, AreOneInstructionOnlyWhereLlvmsAre) {
  const auto updateIn = [](const Steps& steps) {
    const auto found = std::ranges::find_if(steps, [](const Step& step) {
      return step.what.find("atomic") != std::string::npos ||
             step.what.find("_rtn") != std::string::npos;
    });
    return found == steps.end() ? "none" : found->what;
  };
  compare(GetParam(), updates(), [&](const Steps& ours, const Steps& theirs) {
    // For a flat pointer, LLVM can test for each kind of memory where Lathe loops.
    const bool theyBranch =
        updateIn(ours).starts_with("flat_") && !updateIn(theirs).starts_with("flat_");
    return theyBranch ? updateIn(ours).find("cmpswap") != std::string::npos
                      : updateIn(ours) == updateIn(theirs);
  });
}

INSTANTIATE_TEST_SUITE_P(Gpus, AtomicUpdates, testing::ValuesIn(kGpus),
                         [](const auto& info) { return std::string(nameOf(info.param)); });

}  // namespace
}  // namespace lathe::amdgpu
