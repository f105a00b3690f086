// Every intrinsic of the supported families, against LLVM's code. The lists are LLVM's and clang's
// own, so one that Lathe lacks fails here.

#include <regex>
#include <set>

#include <llvm/ADT/StringExtras.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Host.h>

#include "tests/integration/intrinsics/cases.h"

namespace lathe::tools {
namespace {

class Intrinsics : public CasesTest {
 protected:
  llvm::LLVMContext context_;
};

bool matches(llvm::StringRef pattern, llvm::StringRef text) {
  return llvm::Regex(pattern).match(text);
}

/// Each family's feature is the one that the machine needs to run it.
constexpr auto kX86Families = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"aesni.*256", "vaes"},
    {"pclmulqdq.256", "vpclmulqdq"},
    {"aesni", "aes"},
    {"pclmulqdq", "pclmul"},
    {"sha(1|256)", "sha"},
    {"(sse|sse[23]|ssse3|sse4[12]|addcarry|subborrow)\\.|rdtsc", "sse4.2"},
    {"avx\\.", "avx"},
    {"avx2\\.", "avx2"},
    {"bmi\\.", "bmi2"},
    {"fma\\.", "fma"},
    {"vcvtps2ph", "f16c"},
});

class X86Intrinsics : public Intrinsics {
 protected:
  void check(const std::string& features, size_t fewestCases) {
    llvm::Module module("", context_);
    Cases cases(concat("\"target-features\"=\"+",
                       std::regex_replace(features, std::regex(" "), ",+"), '"'));
    const llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
    for (llvm::Intrinsic::ID id = 1; id < llvm::Intrinsic::num_intrinsics; ++id) {
      llvm::StringRef name = llvm::Intrinsic::getBaseName(id);
      // AVX-512 and VNNI come after AVX2.
      if (!name.consume_front("llvm.x86.") || matches("\\.512|vpdp", name)) continue;
      const auto* const family = std::ranges::find_if(kX86Families, [&](const auto& each) {
        return matches(concat("^(", each.first, ')'), name);
      });
      if (family == kX86Families.end() ||
          !llvm::is_contained(llvm::split(features, ' '), llvm::StringRef(family->second)))
        continue;
      const llvm::Function& callee = *llvm::Intrinsic::getOrInsertDeclaration(&module, id);
      // These are MMX's, which clang spells with SSE2.
      if (nameOf(*callee.getFunctionType()).find("<1 x i64>") != std::string::npos) continue;
      const bool runs = host.lookup(family->second) && !matches("monitor|mwait|rdtsc|mxcsr", name);
      cases.addCall(callee, 1, runs);
      if (!callee.getAttributes().hasAttrSomewhere(llvm::Attribute::ImmArg)) continue;
      cases.addCall(callee, 4, runs);
      if (!matches("gather|\\.cmp\\.|round", name)) cases.addCall(callee, 0x7b, runs);
    }
    expectAgreement(file("x86.ll", cases.text()), fewestCases);
  }
};

TEST_P(X86Intrinsics, AgreeWithLlvmWithoutAvx) { check("sse4.2 crc32 aes pclmul sha", 200); }

TEST_P(X86Intrinsics, AgreeWithLlvmWithAvx2) {
  if (!llvm::sys::getHostCPUFeatures().lookup("avx2")) GTEST_SKIP() << "this machine has no AVX2";
  check("sse4.2 crc32 aes pclmul sha avx avx2 bmi bmi2 fma f16c vaes vpclmulqdq", 300);
}

/// C in the form that driver.c calls, for each function and macro of <arm_neon.h>.
class NeonCases {
 public:
  explicit NeonCases(llvm::StringRef header) {
    const llvm::Regex function(
        R"re(^__ai __attribute__\(\(target\("(aes,|sha2,|dotprod,)?neon"\)\)\) ([a-z0-9_]+) (v[a-z0-9_]+)\((.*)\))re");
    const llvm::Regex macro(R"(^#define (v[a-z0-9_]+)\((.*)\) __extension__)");
    const llvm::SmallVector<llvm::StringRef> lines(llvm::split(header, '\n'));
    llvm::SmallVector<llvm::StringRef> parts;
    for (size_t at = 0; at < lines.size(); ++at) {
      if (lines[at].starts_with("__ai") && function.match(lines[at], &parts)) {
        std::vector<std::string> types;
        for (const llvm::StringRef each : llvm::split(parts[4], ", "))
          types.push_back(each.rsplit(' ').first.str());
        add(parts[3].str(), parts[2].str(), types);
      } else if (lines[at].starts_with("#define v") && macro.match(lines[at], &parts)) {
        addMacro(parts[1].str(), parts[2],
                 llvm::ArrayRef(lines).slice(at + 1).take_while(
                     [](llvm::StringRef line) { return line.ends_with("\\"); }));
      }
    }
  }

  std::string text() const {
    return concat("#include <arm_acle.h>\n#include <arm_neon.h>\n", text_,
                  "const struct { const char* name; void* run; long bits; } cases[] = {\n", table_,
                  "{0}};\n");
  }

  /// No type stands for an immediate, and "*" for an address.
  void add(const std::string& name, const std::string& result,
           const std::vector<std::string>& types) {
    // Later than Armv8.0, or arithmetic on halves.
    static const llvm::Regex kLater(
        "mf8|bf16|^vbf|lut|cmla|sm3|xar|qrdml|usdot|sudot|ap1|stl1|fml[as]l|vq?_f16|(fm[as]|mul|"
        "mulx)[hq]?_"
        "(n|laneq?)_f16|^vcvt[hq]?_n_.*f16");
    if (kLater.match(name) || !seen_.insert(name).second) return;
    std::vector<std::string> arguments;
    for (const std::string& type : types) {
      const std::string place = concat("in + ", 64 * arguments.size());
      // The last lane of the shortest vector, or a count that any lanes can be shifted by.
      const char* const immediate = name.find("_n_") != std::string::npos ? "3"
                                    : name.ends_with("64")                ? "0"
                                                                          : "1";
      arguments.push_back(type.empty()       ? immediate
                          : type != "*"      ? concat("*(", type, "*)(", place, ')')
                          : result == "void" ? "(void*)out"
                                             : "(void*)in");
    }
    text_ += concat("static void t_", name, "(char* out, char* in) { ",
                    result == "void" ? "" : concat("*(", result, "*)out = "), name, '(',
                    llvm::join(arguments, ", "), "); }\n");
    table_ += concat("{\"", name, "\", t_", name, ", ",
                     result.starts_with("float32")   ? 32
                     : result.starts_with("float64") ? 64
                                                     : 0,
                     "},\n");
  }

 private:
  /// A macro copies each argument that is a value to a variable of its type.
  void addMacro(const std::string& name, llvm::StringRef parameters,
                llvm::ArrayRef<llvm::StringRef> body) {
    const auto typeBefore = [&](const std::string& text) {
      const auto* const line =
          llvm::find_if(body, [&](llvm::StringRef each) { return each.contains(text); });
      return line == body.end() ? "" : line->trim().split(' ').first.str();
    };
    std::vector<std::string> types;
    for (const llvm::StringRef each : llvm::split(parameters, ", ")) {
      const bool isAddress = types.empty() && (name.starts_with("vld") || name.starts_with("vst"));
      types.push_back(isAddress                     ? "*"
                      : name.starts_with("vcreate") ? "uint64_t"
                                                    : typeBefore(concat(" = ", each.str(), ';')));
    }
    const std::string result = typeBefore("_t __ret");
    add(name, result.empty() ? "void" : result, types);
  }

  std::set<std::string> seen_;
  std::string text_;
  std::string table_;
};

class ArmIntrinsics : public Intrinsics {};

TEST_P(ArmIntrinsics, AgreeWithLlvm) {
  if (!LATHE_RUNS_ARM64) GTEST_SKIP() << "AArch64 code cannot be run here";
  const std::string headers = runToSuccess({kClang, "-print-resource-dir"}).output;
  NeonCases cases(readFile(llvm::StringRef(headers).trim().str() + "/include/arm_neon.h"));
  for (const char* const kind : {"__crc32", "__crc32c"}) {
    for (const char* const size : {"b", "h", "w", "d"})
      cases.add(concat(kind, size), "uint32_t", {"uint32_t", "uint64_t"});
  }
  const std::string naive = pathOf("naive.bc");
  runToSuccess({kClang, "--target=aarch64-linux-gnu", "-march=armv8-a+dotprod+crypto+crc",
                "-ffreestanding", "-ffp-contract=off", "-Xclang", "-disable-O0-optnone", "-c",
                "-emit-llvm", file("neon.c", cases.text()), "-o", naive});
  runToSuccess({concat(LATHE_LLVM_TOOLS, "/opt"), "-passes=sroa", naive, "-o", pathOf("neon.bc")});
  expectAgreement(pathOf("neon.bc"), 3500, "-O0");
}

TEST_P(Intrinsics, OfFixedPointAndLanesAgreeWithLlvm) {
  std::string declarations = R"(
declare <4 x i32> @llvm.vector.splice.left.v4i32(<4 x i32>, <4 x i32>, i32)
declare <8 x i16> @llvm.vector.splice.right.v8i16(<8 x i16>, <8 x i16>, i32)
declare <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32>, <4 x i32>)
declare {<8 x i8>, <8 x i8>} @llvm.vector.deinterleave2.v16i8(<16 x i8>)
declare <2 x i32> @llvm.vector.extract.v2i32.v8i32(<8 x i32>, i64)
declare <8 x i16> @llvm.vector.insert.v8i16.v2i16(<8 x i16>, <2 x i16>, i64)
declare <8 x i1> @llvm.get.active.lane.mask.v8i1.i64(i64, i64)
declare <16 x i1> @llvm.get.active.lane.mask.v16i1.i32(i32, i32)
declare <4 x i32> @llvm.stepvector.v4i32()
)";
  for (const char* const name : {"smul.fix", "umul.fix", "smul.fix.sat", "umul.fix.sat",
                                 "sdiv.fix.sat", "udiv.fix.sat", "udiv.fix"}) {
    for (const auto& [suffix, type] :
         {std::pair("i16", "i16"), {"i64", "i64"}, {"v4i32", "<4 x i32>"}})
      declarations +=
          concat("declare ", type, " @llvm.", name, '.', suffix, '(', type, ", ", type, ", i32)\n");
  }
  llvm::SMDiagnostic fault;
  const auto module = llvm::parseAssemblyString(declarations, fault, context_);
  ASSERT_TRUE(module) << fault.getMessage().str();
  Cases cases("");
  for (const llvm::Function& callee : *module) cases.addCall(callee, 2);
  cases.add("partial sum", R"(
  %sums = load <4 x i32>, ptr %in
  %terms = load <16 x i32>, ptr %in
  %partial = call <4 x i32> @llvm.vector.partial.reduce.add(<4 x i32> %sums, <16 x i32> %terms)
  %total = call i32 @llvm.vector.reduce.add(<4 x i32> %partial)
  store i32 %total, ptr %out
)",
            0);
  expectAgreement(file("generic.ll", cases.text()), 30);
}

INSTANTIATE_TEST_SUITE_P(On, Intrinsics, cpusThatRun(), nameOfCpu);
INSTANTIATE_TEST_SUITE_P(On, X86Intrinsics, testing::Values("x86_64"), nameOfCpu);
INSTANTIATE_TEST_SUITE_P(On, ArmIntrinsics, testing::Values("aarch64"), nameOfCpu);

}  // namespace
}  // namespace lathe::tools
