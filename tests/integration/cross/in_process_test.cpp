// Lathe as a JIT on AArch64: this program and the core are built for that CPU and run under qemu.

#include <fstream>
#include <map>
#include <stdexcept>

#include <gtest/gtest.h>
#include <lathe/jit.h>

#include "isel/aarch64/emit/code_stream.h"
#include "isel/emit/object_builder.h"
#include "jit/pipeline/pipeline.h"
#include "mir/text/text.h"
#include "runtime/loader/loader.h"
#include "runtime/loader/process_symbols.h"
#include "support/error.h"

namespace lathe {
namespace {

using runtime::Image;
using Symbols = std::map<std::string, void*>;

constexpr int64_t kCallReach = int64_t{1} << 27;

Image load(const runtime::Object& object, const Symbols& host = {}) {
  return {std::span(&object, 1), [&](const std::string& name) {
            return host.contains(name) ? host.at(name) : runtime::findInProcess(name);
          }};
}

Image compile(std::string_view text, const Symbols& host = {}) {
  const mir::Program program = mir::parse(text, jit::machineFor(Arch::AArch64));
  jit::Pipeline pipeline(Arch::AArch64);
  jit::BuiltFunctions functions(program);
  pipeline.compile(*program.module, functions, {.verify = true, .forJit = true});
  return load(pipeline.finish(), host);
}

template <typename Result = int64_t, typename... Arguments>
Result call(const Image& image, const std::string& name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(image.find(name))(arguments...);
}

int64_t distance(const void* from, const void* to) {
  return std::abs(reinterpret_cast<intptr_t>(to) - reinterpret_cast<intptr_t>(from));
}

/// As /proc/self/maps gives them, such as "r-x".
std::string permissionsAt(const void* pointer) {
  std::ifstream maps("/proc/self/maps");
  uintptr_t start = 0;
  uintptr_t end = 0;
  char dash = 0;
  std::string permissions;
  for (std::string rest; maps >> std::hex >> start >> dash >> end >> permissions;) {
    if (reinterpret_cast<uintptr_t>(pointer) - start < end - start) return permissions.substr(0, 3);
    std::getline(maps, rest);
  }
  return "";
}

TEST(InProcess, ReachesItsOwnDataAndTheHosts) {
  int64_t hostValue = 40;
  const Image image = compile(R"(
    declare global @host
    declare i64 @strlen(ptr)
    @own = global i64 1, 2
    define double @f() {
      %host:s64 = G_LOAD @host
      %own:s64 = G_LOAD @own + 8
      %length = G_CALL @strlen("four")
      %part = G_ADD %host, %own
      %sum = G_ADD %part, %length
      %real:s64 = G_SITOFP %sum
      %result = G_FADD %real, 0.001
      G_RETURN %result
    })",
                              {{"host", &hostValue}});
  EXPECT_EQ(call<double>(image, "f"), 46.001);
}

TEST(InProcess, NoPageIsWritableAndExecutable) {
  const Image image = compile(R"(
    @variable = global i64 1
    @fixed = constant i64 2
    define void @f() {
      G_RETURN
    })");
  EXPECT_EQ(permissionsAt(image.find("f")), "r-x");
  EXPECT_EQ(permissionsAt(image.find("variable")), "rw-");
  // qemu lists constants with the code before them, since to its host both are only readable.
  EXPECT_EQ(permissionsAt(image.find("fixed")).substr(0, 2), "r-");
}

TEST(InProcess, NewCodeRunsWhereOldCodeWas) {
  const Jit jit;
  for (int64_t round = 0; round < 20; ++round) {
    const Expected<Code> code = jit.parse(concat("@count = global i64 ", round, R"(
      define i64 @f() {
        %old = G_ATOMICRMW_ADD @count, i64 )",
                                                 round, R"(
        %new:s64 = G_LOAD @count
        G_RETURN %new
      })"))
                                    .compile();
    ASSERT_TRUE(code) << code.error().message;
    EXPECT_EQ((*code->function<int64_t()>("f"))(), 2 * round);
  }
}

/// Small modules share pages, which are written through one view and run through another.
TEST(InProcess, PooledCodeIsNotWritableWhereItRuns) {
  const Jit jit;
  for (int64_t round = 0; round < 20; ++round) {
    const Expected<Code> code =
        jit.parse(concat("define i64 @f() {\n G_RETURN ", round, "\n}")).compile();
    ASSERT_TRUE(code) << code.error().message;
    EXPECT_EQ((*code->function<int64_t()>("f"))(), round);
    EXPECT_EQ(permissionsAt(*code->address("f")), "r-x");
  }
}

constexpr std::string_view kFarApart = R"(
  define i64 @low(i64 %n) {
    %done = G_ICMP intpred(eq), %n, 0
    G_BRCOND %done, %end, %more
  more:
    %less = G_SUB %n, 1
    %rest = G_CALL @high(%less)
    %sum = G_ADD %rest, 10
    G_RETURN %sum
  end:
    G_RETURN 1
  }
  define i64 @high(i64 %n) align 268435456 {
    %result = tail G_CALL @low(%n)
    G_RETURN %result
  })";

TEST(InProcess, CallsReachAcrossALargeImage) {
  const Image image = compile(kFarApart);
  ASSERT_GT(distance(image.find("low"), image.find("high")), kCallReach);
  EXPECT_EQ(call(image, "low", int64_t{3}), 31);
}

TEST(InProcess, CallsReachDistantHostFunctions) {
  const Image host = compile(kFarApart);
  const Image image = compile(R"(
    declare i64 @low(i64)
    declare i64 @high(i64)
    define i64 @f() {
      %one = G_CALL @low(0)
      %eleven = G_CALL @high(%one)
      G_RETURN %eleven
    })",
                              {{"low", host.find("low")}, {"high", host.find("high")}});
  ASSERT_GT(std::max(distance(image.find("f"), host.find("low")),
                     distance(image.find("f"), host.find("high"))),
            kCallReach);
  EXPECT_EQ(call(image, "f"), 11);
}

void throwError() { throw std::runtime_error("from the host"); }

TEST(InProcess, ExceptionsPassThroughAndRestoreRegisters) {
  const Image image = compile(R"(
    declare void @raise(ptr)
    define double @f(i64 %size, double %x) {
      %memory = G_DYN_STACKALLOC %size, 64
      G_CALL @raise(%memory)
      %real:s64 = G_SITOFP %size
      %sum = G_FADD %real, %x
      G_RETURN %sum
    }
    define double @outer(double %x) {
      %y = G_CALL @f(100, 2.0)
      %sum = G_FADD %x, %y
      G_RETURN %sum
    })",
                              {{"raise", reinterpret_cast<void*>(&throwError)}});
  EXPECT_THROW(call<double>(image, "outer", 1.0), std::runtime_error);
}

/// A function that returns 1 if it takes the branch over `gap` bytes of nops, and else 2.
Image branchingOver(aarch64::Branch test, uint32_t gap) {
  constexpr uint32_t kCompareWithZero = 0xf100'001f;
  constexpr uint32_t kNop = 0xd503'201f;
  constexpr uint32_t kRet = 0xd65f'03c0;
  const auto give = [](uint32_t number) { return 0xd280'0000 | number << 5; };
  std::vector<uint32_t> words(1 + gap / 4, kNop);
  words[0] = kCompareWithZero;
  words.insert(words.end(), {give(2), kRet, give(1), kRet});

  mir::Module module(jit::machineFor(Arch::AArch64));
  mir::Function function;
  function.reset(module, module.addSymbol({.name = "f", .isDefined = true}),
                 module.addSignature({}));
  const mir::BlockId target = function.addBlock();
  aarch64::CodeStream stream;
  isel::CompiledFunction compiled = {.symbol = function.symbol};
  stream.begin(function, compiled);
  stream.branch(4, target, test);
  stream.bind(4 * (words.size() - 2), target, false);
  stream.finish({reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size()});
  isel::ObjectBuilder builder;
  builder.begin(module);
  builder.add(compiled);
  return load(builder.finish());
}

TEST(InProcess, BranchesGoPastTheirReach) {
  using aarch64::Branch;
  constexpr uint32_t kMebibyte = 1 << 20;
  for (const auto& [ifZero, reach] : {std::pair(Branch::ifClear(aarch64::x0, 40), 32U << 10),
                                      std::pair(Branch::ifZero(aarch64::x0, 8), kMebibyte),
                                      std::pair(Branch::on(aarch64::Condition::Eq), kMebibyte)}) {
    for (uint32_t gap = reach - 20; gap <= reach - 8; gap += 4) {
      const Image image = branchingOver(ifZero, gap);
      EXPECT_EQ(call(image, "f", int64_t{0}), 1) << gap;
      EXPECT_EQ(call(image, "f", int64_t{1} << 40), 2) << gap;
    }
  }
}

}  // namespace
}  // namespace lathe
