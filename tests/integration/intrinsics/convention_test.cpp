// LLVM's own calling conventions, with Lathe on either side of a call and llc on the other.

#include <random>

#include <llvm/ADT/StringExtras.h>

#include "tests/integration/intrinsics/differential_test.h"

namespace lathe::tools {
namespace {

struct Kind {
  std::string_view type;
  /// Takes it from and to an i64.
  std::string_view from;
  std::string_view to;
};

constexpr auto kKinds = std::to_array<Kind>({{"i64", "bitcast", "bitcast"},
                                             {"ptr", "inttoptr", "ptrtoint"},
                                             {"i32", "trunc", "zext"},
                                             {"i8", "trunc", "zext"},
                                             {"float", "sitofp", "fptosi"},
                                             {"double", "sitofp", "fptosi"}});
constexpr size_t kIntegerKinds = 4;

/// Two modules. Each call goes to the other one, which jumps back and forth before it returns.
class Program {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  Program(std::string convention, unsigned links)
      : convention_(std::move(convention)), links_(links) {
    std::string calls;
    for (unsigned chain = 0; chain < 12; ++chain) calls += addChain(chain);
    modules[0] += concat(
        "@format = constant [5 x i8] c\"%lx\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n@seed = "
        "global i64 7\n",
        "define i32 @main() {\n", calls, "  ret i32 0\n}\n");
  }

  std::array<std::string, 2> modules;

 private:
  struct Parameter {
    Kind kind;
    std::string_view attribute;
  };

  std::vector<Parameter> randomParameters() {
    const bool isGhc = convention_ == "ghccc";
    std::vector<Parameter> all;
    for (size_t count = 1 + random_() % (isGhc ? 10 : 26); count > 0; --count)
      all.push_back({kKinds[random_() % kIntegerKinds]});
    for (size_t count = random_() % (isGhc ? 5 : 12); count > 0; --count)
      all.push_back({kKinds[kIntegerKinds + random_() % 2]});
    if (convention_ == "swiftcc") all.push_back({kKinds[1], "swiftself"});
    std::ranges::shuffle(all, random_);
    return all;
  }

  /// Adds the instructions that make arguments of `source` to `body`.
  static std::string argumentsFor(const std::vector<Parameter>& parameters,
                                  const std::string& source, std::string& body) {
    std::vector<std::string> all;
    for (const auto& [kind, attribute] : parameters) {
      const std::string name = concat(source, ".a", all.size());
      body += concat("  ", name, ".n = urem i64 ", source, ", ", 1009 + all.size(), "\n  ", name,
                     " = ", kind.from, " i64 ", name, ".n to ", kind.type, "\n");
      all.push_back(concat(kind.type, ' ', attribute, ' ', name));
    }
    return llvm::join(all, ", ");
  }

  /// Gives the code of `main` that calls it, with values that must survive.
  std::string addChain(unsigned chain) {
    const bool jumps = convention_ != "swiftcc";
    const bool keepsSignature = convention_ == "preserve_nonecc";
    std::vector<Parameter> parameters = randomParameters();
    const std::string kept = concat("%k", chain);
    std::string call = concat("  ", kept, " = load volatile i64, ptr @seed\n");
    const std::string first = argumentsFor(parameters, kept, call);
    call += concat("  %r", chain, " = call ", convention_, " i64 @f", chain, "_0(", first,
                   ")\n  %s", chain, " = add i64 %r", chain, ", ", kept,
                   "\n  call i32 (ptr, ...) @printf(ptr @format, i64 %s", chain,
                   ")\n  store volatile i64 %s", chain, ", ptr @seed\n");
    for (unsigned link = 0; link < links_; ++link) {
      std::vector<std::string> list;
      std::string body = "  %h0 = add i64 0, 1\n";
      for (const auto& [kind, attribute] : parameters) {
        const size_t at = list.size();
        list.push_back(concat(kind.type, ' ', attribute, " %p", at));
        body += concat("  %w", at, " = ", kind.to, ' ', kind.type, " %p", at, " to i64\n  %m", at,
                       " = mul i64 %h", at, ", 31\n  %h", at + 1, " = add i64 %m", at, ", %w", at,
                       "\n");
      }
      const std::string head =
          concat(convention_, " i64 @f", chain, '_', link, '(', llvm::join(list, ", "), ')');
      std::string result = concat("%h", list.size());
      if (link + 1 < links_) {
        if (!keepsSignature) parameters = randomParameters();
        const std::string next = argumentsFor(parameters, result, body);
        body += concat("  %next = ",
                       keepsSignature ? "musttail"
                       : jumps        ? "tail"
                                      : "",
                       " call ", convention_, " i64 @f", chain, '_', link + 1, '(', next, ")\n");
        result = "%next";
      }
      modules[link % 2] += concat("declare ", head, "\n");
      modules[1 - link % 2] += concat("define ", head, " {\n", body, "  ret i64 ", result, "\n}\n");
    }
    return call;
  }

  std::string convention_;
  unsigned links_;
  std::mt19937 random_;  // NOLINT(bugprone-random-generator-seed): the same program each time.
};

class Conventions : public DifferentialTest {
 protected:
  void expectAgreement(std::string_view first, std::string_view second) const {
    const std::array sources = {file("first.ll", first), file("second.ll", second)};
    const std::array ours = {byLathe(sources[0]), byLathe(sources[1])};
    const std::array theirs = {byLlc(sources[0]), byLlc(sources[1])};
    const std::string expected = outputOf({theirs[0], theirs[1]});
    ASSERT_FALSE(expected.empty());
    EXPECT_EQ(outputOf({ours[0], theirs[1]}), expected);
    EXPECT_EQ(outputOf({theirs[0], ours[1]}), expected);
    EXPECT_EQ(outputOf({ours[0], ours[1]}), expected);
  }
};

TEST_P(Conventions, PassRandomArgumentsAsLlvmDoes) {
  for (const char* const convention : {"swiftcc", "tailcc", "preserve_nonecc", "ghccc"}) {
    SCOPED_TRACE(convention);
    // On AArch64, llc's ghccc code makes a call of a jump, and then loses its return address.
    const Program program(convention, isArm() && convention == std::string_view("ghccc") ? 1 : 3);
    expectAgreement(program.modules[0], program.modules[1]);
  }
}

TEST_P(Conventions, CarrySwiftErrorsAndResults) {
  expectAgreement(R"(
@format = constant [21 x i8] c"%ld %ld %ld %ld %ld\0A\00"
declare i32 @printf(ptr, ...)
declare swiftcc {i64, i64, i64, i64, double, double, double} @throws(i64, ptr swifterror)
declare swiftcc void @fills(ptr sret(i64), i64)
declare preserve_nonecc void @fills_too(ptr sret(i64), i64)
define i32 @main() {
  %slot = alloca swifterror ptr
  %out = alloca i64
  store ptr inttoptr (i64 5 to ptr), ptr %slot
  %all = call swiftcc {i64, i64, i64, i64, double, double, double} @throws(i64 30, ptr swifterror %slot)
  %error = load ptr, ptr %slot
  %fourth = extractvalue {i64, i64, i64, i64, double, double, double} %all, 3
  %last = extractvalue {i64, i64, i64, i64, double, double, double} %all, 6
  %whole = fptosi double %last to i64
  call swiftcc void @fills(ptr sret(i64) %out, i64 8)
  %first = load i64, ptr %out
  call preserve_nonecc void @fills_too(ptr sret(i64) %out, i64 9)
  %second = load i64, ptr %out
  call i32 (ptr, ...) @printf(ptr @format, ptr %error, i64 %fourth, i64 %whole, i64 %first, i64 %second)
  ret i32 0
})",
                  R"(
define swiftcc {i64, i64, i64, i64, double, double, double} @throws(i64 %n, ptr swifterror %slot) {
  %old = load ptr, ptr %slot
  %new = getelementptr i8, ptr %old, i64 %n
  store ptr %new, ptr %slot
  ret {i64, i64, i64, i64, double, double, double} {i64 1, i64 2, i64 3, i64 4, double 5.0, double 6.0, double 7.0}
}
define swiftcc void @fills(ptr sret(i64) %out, i64 %n) {
  store i64 %n, ptr %out
  ret void
}
define preserve_nonecc void @fills_too(ptr sret(i64) %out, i64 %n) {
  store i64 %n, ptr %out
  ret void
})");
}

TEST_P(Conventions, JumpWithMoreStackArgumentsInConstantSpace) {
  const std::string many = "i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64";
  expectAgreement(concat(R"(
@format = constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)
declare tailcc i64 @many()",
                         many, R"()
define tailcc i64 @few(i64 %n, i64 %sum) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %end, label %again
again:
  %r = tail call tailcc i64 @many(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 3, i64 %n, i64 %sum)
  ret i64 %r
end:
  ret i64 %sum
}
define i32 @main() {
  %r = call tailcc i64 @few(i64 2000000, i64 0)
  call i32 (ptr, ...) @printf(ptr @format, i64 %r)
  ret i32 0
})"),
                  concat("declare tailcc i64 @few(i64, i64)\ndefine tailcc i64 @many(", many, R"() {
  %n = sub i64 %10, 1
  %sum = add i64 %11, %9
  %r = tail call tailcc i64 @few(i64 %n, i64 %sum)
  ret i64 %r
})"));
}

TEST_P(Conventions, PassTheStaticChainThroughATrampoline) {
  const std::string source = file("nested.ll", R"(
define internal i32 @nested(ptr nest %frame, i32 %n) {
  %outer = load i32, ptr %frame
  %difference = sub i32 %outer, %n
  ret i32 %difference
}
define i32 @main() {
  %frame = alloca i32
  %code = alloca [32 x i8], align 16
  store i32 42, ptr %frame
  call void @llvm.init.trampoline(ptr %code, ptr @nested, ptr %frame)
  %entry = call ptr @llvm.adjust.trampoline(ptr %code)
  %status = call i32 %entry(i32 42)
  ret i32 %status
})");
  const std::string object = byLathe(source);
  EXPECT_THAT(tool("readelf", {"-S", object}), testing::ContainsRegex("GNU-stack.* X "));
  EXPECT_EQ(outputOf({object, "-Wl,-z,execstack"}), "");
  EXPECT_THAT(lathe({"run", source}).errors, testing::HasSubstr("a trampoline on the stack"));
}

TEST_P(Conventions, ReadTheStackPointerByName) {
  const std::string source = concat(R"(
target datalayout = ")",
                                    isArm() ? "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
                                            : "e-m:e-i64:64-f80:128-n8:16:32:64-S128",
                                    R"(-ni:10"
define i32 @main() {
  %local = alloca i64
  %tracked = addrspacecast ptr %local to ptr addrspace(10)
  store volatile i64 1, ptr addrspace(10) %tracked
  %top = call i64 @llvm.read_register.i64(metadata !0)
  %address = ptrtoint ptr %local to i64
  %distance = sub i64 %address, %top
  %far = icmp ugt i64 %distance, 64
  %status = zext i1 %far to i32
  ret i32 %status
}
!0 = !{!")",
                                    isArm() ? "sp" : "rsp", "\"}\n");
  EXPECT_EQ(outputOf({byLathe(file("named.ll", source))}), "");
}

TEST_P(Conventions, KeepScalableVectorsWithinTheModule) {
  if (!isArm()) GTEST_SKIP() << "only AArch64 has them";
  const std::string loop = R"(
#include <stdio.h>
__attribute__((noinline)) long sum(const int* a, short* b, int n) {
  long total = 0;
#pragma clang loop vectorize_width(4, scalable) vectorize_predicate(enable)
  for (int i = 0; i < n; ++i) total += b[n - 1 - i] = a[2 * i] > i ? a[2 * i + 1] : i;
  return total;
}
int main(void) {
  int a[202];
  short b[101];
  for (int i = 0; i < 202; ++i) a[i] = i * 37 % 101;
  printf("%ld\n", sum(a, b, 101) + b[3]);
})";
  for (const char* const least : {"-mvscale-min=1", "-mvscale-min=2"}) {
    const std::string ir = pathOf("loop.ll");
    runToSuccess({kClang, concat("--target=", triple()), "-O2", "-march=armv8-a+sve", "-Xclang",
                  least, "-S", "-emit-llvm", file("loop.c", loop), "-o", ir});
    ASSERT_THAT(readFile(ir), testing::HasSubstr("<vscale x"));
    EXPECT_EQ(outputOf({byLathe(ir)}), outputOf({pathOf("loop.c")}));
  }
  for (const char* const exposed :
       {"define void @f(<vscale x 4 x i32> %v) { ret void }",
        "define void @f(ptr %g) { call void %g(<vscale x 4 x i32> zeroinitializer)\n ret void }",
        "define void @f() { call void asm \"\", \"w\"(<vscale x 4 x i32> zeroinitializer)\n ret "
        "void }"}) {
    EXPECT_THAT(lathe({"compile", "-", "--target", triple(), "-o", pathOf("no.o")}, exposed).errors,
                testing::HasSubstr("a scalable vector is not supported"));
  }
}

INSTANTIATE_TEST_SUITE_P(On, Conventions, cpusThatRun(), nameOfCpu);

}  // namespace
}  // namespace lathe::tools
