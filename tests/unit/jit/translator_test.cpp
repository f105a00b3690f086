// What text cannot test: inputs that only LLVM's API can build, and one translator's reuse.
#include "jit/llvm/translate/translator.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include "jit/llvm/target.h"
#include "jit/llvm/translate/flat_map.h"
#include "mir/verifier/verifier.h"

namespace lathe::jit {
namespace {

using testing::HasSubstr;
using Consume = std::function<void(mir::Function&)>;

constexpr unsigned kMany = 100'000;

class TranslatorTest : public testing::Test {
 protected:
  llvm::Module& parse(const std::string& text) {
    llvm::SMDiagnostic problem;
    source_ = llvm::parseAssemblyString(text, problem, context_);
    if (!source_) fail(problem.getMessage().str());
    adoptTarget(*source_, Arch::X86_64);
    return *source_;
  }

  /// The error's message, or nothing. Every function is verified before `consume` sees it.
  std::string translate(const Consume& consume = {}, const TranslateOptions& options = {}) {
    mir::Module& module = translated.emplace(machine_);
    const Status status = guarded([&] {
      mir::Function body;
      translator_.begin(*source_, options, module);
      for (size_t index = 0; index < translator_.definitions().size(); ++index) {
        mir::verify(translator_.build(index, body));
        if (consume) consume(body);
      }
    });
    return status ? "" : status.error().message();
  }

  /// Of the last function.
  mir::FunctionAttributes attributes(const TranslateOptions& options = {}) {
    mir::FunctionAttributes found;
    EXPECT_EQ(translate([&](mir::Function& function) { found = function.attributes; }, options),
              "");
    return found;
  }

  /// An address added to itself, and that sum to itself, and so on.
  llvm::Constant* doubled(llvm::Constant* address, unsigned times) {
    llvm::Constant* sum =
        llvm::ConstantExpr::getPtrToInt(address, llvm::Type::getInt64Ty(context_));
    for (unsigned at = 0; at < times; ++at) sum = llvm::ConstantExpr::getAdd(sum, sum);
    return sum;
  }

  std::optional<mir::Module> translated;

 private:
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> source_;
  mir::Machine machine_;
  Translator translator_;
};

TEST_F(TranslatorTest, RefusesAnExponentialConstantInCode) {
  llvm::Function* function = parse("define i64 @f() { ret i64 0 }").getFunction("f");
  function->front().front().setOperand(0, doubled(function, 60));
  EXPECT_EQ(translate(),
            "in function 'f': at an instruction 'ret': a constant expression is nested more than "
            "128 deep");
}

TEST_F(TranslatorTest, RefusesADeepConstantInData) {
  llvm::GlobalVariable* global = parse("@g = global i64 0").getGlobalVariable("g");
  global->setInitializer(doubled(global, 200));
  EXPECT_EQ(translate(), "in global 'g': a constant expression is nested more than 128 deep");
}

TEST_F(TranslatorTest, RefusesADeepType) {
  llvm::Instruction& first = parse("define ptr @f() { %cell = alloca i8  ret ptr %cell }")
                                 .getFunction("f")
                                 ->front()
                                 .front();
  auto& alloca = llvm::cast<llvm::AllocaInst>(first);
  for (unsigned at = 0; at < kMany; ++at) {
    alloca.setAllocatedType(llvm::ArrayType::get(alloca.getAllocatedType(), 1));
  }
  EXPECT_THAT(translate(), HasSubstr("a type is nested more than 128 deep"));
}

TEST_F(TranslatorTest, TakesALongChainOfBlocksInReverseOrder) {
  std::string text = "define void @f(i1 %c) {\n  br label %b1\nb0:\n  ret void\n";
  for (unsigned at = kMany; at > 0; --at) {
    text += concat("b", at, ": br i1 %c, label %b0, label %b", (at + 1) % (kMany + 1), "\n");
  }
  parse(text + "}");
  size_t blocks = 0;
  EXPECT_EQ(translate([&](mir::Function& function) { blocks = function.blocks.size(); }), "");
  EXPECT_GE(blocks, kMany);
}

TEST_F(TranslatorTest, AFunctionsOwnCpuAndFeaturesEachReplaceTheMachines) {
  const TranslateOptions options = {.machine = {{"nehalem", "+bmi"}}};
  const auto featuresWith = [&](std::string_view text) {
    parse(concat("define void @f() ", text, " { ret void }"));
    return attributes(options).features & Features{Feature::Popcnt, Feature::Bmi1, Feature::Lzcnt};
  };
  EXPECT_EQ(featuresWith(""), (Features{Feature::Popcnt, Feature::Bmi1}));
  EXPECT_EQ(featuresWith(R"("target-cpu"="x86-64")"), Features{Feature::Bmi1});
  EXPECT_EQ(featuresWith(R"("target-features"="+lzcnt")"),
            (Features{Feature::Popcnt, Feature::Lzcnt}));
}

TEST_F(TranslatorTest, TheHostsFeaturesNeverMoveAVectorOrUndoABan) {
  const TranslateOptions host = {.features = {Feature::Popcnt, Feature::Avx, Feature::Avx2}};
  const auto featuresOf = [&](std::string_view parameter, std::string_view list,
                              std::string_view body = "") {
    parse(concat("declare <8 x float> @wide()\ndefine void @f(", parameter,
                 R"() "target-features"=")", list, "\" {", body, " ret void }"));
    return attributes(host).features;
  };
  EXPECT_EQ(featuresOf("<4 x float>", "+sse2"), host.features);
  EXPECT_EQ(featuresOf("<8 x float>", "+sse2"), Features{Feature::Popcnt});
  EXPECT_EQ(featuresOf("", "+sse2", "call <8 x float> @wide()"), Features{Feature::Popcnt});
  EXPECT_EQ(featuresOf("", "-sse4.1"), Features{Feature::Popcnt});
}

TEST_F(TranslatorTest, RefusesByNameWhatTheTableRefuses) {
  for (const auto& [text, name] : std::initializer_list<std::pair<std::string, std::string>>{
           {R"(declare void @g() "no_callee_saved_registers"
               define void @f() { call void @g()  ret void })",
            "no_callee_saved_registers"},
           {R"(define void @f(ptr %g) { call void %g(ptr swiftasync null)  ret void })",
            "swiftasync"},
           {R"(define void @f(ptr %g) { call x86_regcallcc void %g()  ret void })",
            "x86_regcallcc"},
           {R"(define void @f() "stack-probe-size"="512" { ret void })", "stack-probe-size"},
           {R"(define void @f() gc "ocaml" { ret void })", "ocaml"},
           {R"(define void @f(ptr %p) { store i8 0, ptr %p, !pcsections !{!"s"}  ret void })",
            "!pcsections"},
           {R"(@g = global i8 0, sanitize_memtag)", "sanitize_memtag"},
           {R"($g = comdat largest  @g = global i8 0, comdat)", "comdats"},
           {R"(!llvm.module.flags = !{!0}  !0 = !{i32 1, !"cfguard", i32 2})", "cfguard"},
           {R"(!llvm.linker.options = !{!0}  !0 = !{!"a", !"b"})", "!llvm.linker.options"}}) {
    parse(text);
    EXPECT_THAT(translate(), HasSubstr(name));
  }
}

TEST_F(TranslatorTest, TakesWhatIsOffOrMeansNothingHere) {
  parse(R"(declare void @g() safestack "split-stack"
           define void @f() "zero-call-used-regs"="skip" "mine"="1" "target-features"="-retpoline" {
             call void @g(), !mine !{}
             ret void
           }
           !llvm.linker.options = !{}
           !llvm.module.flags = !{!0, !1}
           !0 = !{i32 1, !"kcfi", i32 0}
           !1 = !{i32 1, !"mine", i32 1})");
  EXPECT_EQ(translate(), "");
}

TEST_F(TranslatorTest, CarriesOnAfterARefusal) {
  parse(R"(define i64 @f(i1 %c) {
             br i1 %c, label %yes, label %no
           yes:
             ret i64 add (i64 ptrtoint (ptr @llvm.used to i64), i64 1)
           no:
             ret i64 0
           }
           @llvm.used = appending global [0 x ptr] zeroinitializer)");
  EXPECT_THAT(translate(), HasSubstr("'llvm.used' is LLVM's metadata"));
  parse("define i64 @f() { ret i64 add (i64 ptrtoint (ptr @f to i64), i64 1) }");
  EXPECT_EQ(translate(), "");
}

TEST_F(TranslatorTest, SharesASymbolWithALibraryFunctionThatThePipelineDeclared) {
  parse(R"(define void @first() { ret void }
           define ptr @second() { ret ptr @memcpy }
           declare void @memcpy()
           declare void @unused())");
  EXPECT_EQ(translate([&](mir::Function&) { translated->librarySymbol("memcpy"); }), "");
  EXPECT_EQ(translated->symbols().size(), 3);
}

TEST_F(TranslatorTest, JoinsTheFeaturesOfTheCpuTheListAndTheOptions) {
  parse(R"(define void @f() "target-cpu"="x86-64-v2" "target-features"="+bmi2,-popcnt" {
             ret void
           })");
  EXPECT_EQ(attributes({.features = {Feature::Lzcnt}}).features,
            (Features{Feature::Ssse3, Feature::Sse41, Feature::Sse42, Feature::Cx16, Feature::Bmi2,
                      Feature::Lzcnt}));
  parse("define void @f() { ret void }");
  EXPECT_TRUE(attributes().features.empty());
}

TEST_F(TranslatorTest, ReadsFunctionAttributes) {
  parse(R"(define void @f() noinline optnone noredzone "frame-pointer"="all" { ret void })");
  EXPECT_FALSE(attributes().optimize);
  EXPECT_TRUE(attributes().noRedZone);
  EXPECT_TRUE(attributes().keepsFramePointer);
  parse(R"(define void @f() "frame-pointer"="none" { ret void })");
  EXPECT_TRUE(attributes().optimize);
  EXPECT_FALSE(attributes({.level = OptLevel::O0}).optimize);
  EXPECT_FALSE(attributes().keepsFramePointer);
}

TEST(FlatMapTest, KeepsItsEntriesAsItGrowsAndNoneAfterAReset) {
  // Neighbouring bytes all want the same slot.
  const std::vector<char> objects(kMany);
  translate::FlatMap<const char*, size_t> map;
  for (size_t at = 0; at < objects.size(); at += 2) map.insert(&objects[at], at);
  for (size_t at = 0; at < objects.size(); ++at) {
    const size_t* found = map.find(&objects[at]);
    ASSERT_EQ(found ? *found : kMany, at % 2 == 0 ? at : kMany);
  }
  map.reset(kMany);
  EXPECT_TRUE(std::ranges::none_of(objects, [&](const char& key) { return map.find(&key); }));
}

}  // namespace
}  // namespace lathe::jit
