#include <stdexcept>
#include <thread>

#include <gmock/gmock.h>
#include <lathe/orc.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include "support/error.h"

namespace lathe {
namespace {

namespace orc = llvm::orc;
using testing::HasSubstr;

constexpr std::string_view kSquare =
    "define i32 @square(i32 %x) { %y = mul i32 %x, %x  ret i32 %y }";

orc::ThreadSafeModule parse(std::string_view text) {
  auto context = std::make_unique<llvm::LLVMContext>();
  llvm::SMDiagnostic fault;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(text, fault, *context);
  if (!module) fail(fault.getMessage().str());
  return {std::move(module), std::move(context)};
}

/// Ends the test if there is an error.
void check(llvm::Error error) {
  if (error) fail(llvm::toString(std::move(error)));
}

template <typename T>
T valueOf(llvm::Expected<T> expected) {
  check(expected.takeError());
  return std::move(*expected);
}

orc::JITTargetMachineBuilder baselineMachine() { return {llvm::Triple("x86_64-linux-gnu")}; }

/// The object, or else the error's message.
std::string compile(IRCompiler& compiler, std::string_view text) {
  auto object = parse(text).withModuleDo([&](llvm::Module& module) { return compiler(module); });
  return object ? (*object)->getBuffer().str() : llvm::toString(object.takeError());
}

class Lljit : public testing::Test {
 protected:
  Lljit() {
    llvm::InitializeNativeTarget();
    configure(builder, {.verify = true});
  }

  void start(std::string_view text) {
    jit = valueOf(builder.create());
    check(jit->addIRModule(parse(text)));
  }

  template <typename Function>
  Function* find(const std::string& name) {
    return valueOf(jit->lookup(name)).toPtr<Function*>();
  }

  orc::LLJITBuilder builder;
  std::unique_ptr<orc::LLJIT> jit;
};

TEST_F(Lljit, LinksModulesToEachOtherAndToTheHost) {
  start(R"(@digits = private constant [3 x i8] c"12\00"
           declare i32 @atoi(ptr)
           declare i32 @square(i32)
           define i32 @f() {
             %n = call i32 @atoi(ptr @digits)
             %s = call i32 @square(i32 %n)
             ret i32 %s
           })");
  check(jit->addIRModule(parse(kSquare)));
  EXPECT_EQ(find<int()>("f")(), 144);
}

TEST_F(Lljit, ReachesFarDataThatClaimsToBeLocal) {
  start(R"(@far = external dso_local global i32
           define i32 @f() { %n = load i32, ptr @far  ret i32 %n })");
  static constexpr int kFar = 77;
  check(jit->getMainJITDylib().define(orc::absoluteSymbols(
      {{jit->mangleAndIntern("far"), orc::ExecutorSymbolDef::fromPtr(&kFar)}})));
  EXPECT_EQ(find<int()>("f")(), kFar);
}

TEST_F(Lljit, RunsConstructors) {
  start(R"(@state = global i32 0
           @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
                                [{i32, ptr, ptr} {i32 65535, ptr @set, ptr null}]
           define internal void @set() { store i32 5, ptr @state  ret void })");
  check(jit->initialize(jit->getMainJITDylib()));
  EXPECT_EQ(*find<int>("state"), 5);
}

TEST_F(Lljit, LetsAnExceptionThroughItsFrames) {
  start(R"(define i64 @through(ptr %callback, i64 %kept) {
             %room = alloca [200 x i8]
             call void %callback(ptr %room)
             ret i64 %kept
           })");
  using Callback = void (*)(void*);
  const auto through = find<int64_t(Callback, int64_t)>("through");
  EXPECT_EQ(through([](void*) {}, 9), 9);
  EXPECT_THROW(through([](void*) { throw std::range_error("from the host"); }, 9),
               std::range_error);
}

TEST_F(Lljit, CompilesOnManyThreads) {
  constexpr int kModules = 32;
  builder.setNumCompileThreads(4);
  start("define i32 @f0() { ret i32 0 }");
  for (int n = 1; n <= kModules; ++n) {
    check(jit->addIRModule(
        parse(concat("declare i32 @f", n / 2, "()  define i32 @f", n, "() { %r = call i32 @f",
                     n / 2, "()  %s = add i32 %r, 1  ret i32 %s }"))));
  }
  std::vector<std::jthread> threads;
  for (unsigned n = 1; n <= kModules; ++n) {
    threads.emplace_back(
        [this, n] { EXPECT_EQ(find<unsigned()>(concat('f', n))(), std::bit_width(n)); });
  }
}

TEST_F(Lljit, ReportsARefusalAndGoesOn) {
  start("define void @bad(ptr %p) { store <vscale x 4 x i32> zeroinitializer, ptr %p  ret void }");
  std::string reported;
  jit->getExecutionSession().setErrorReporter(
      [&](llvm::Error error) { reported += llvm::toString(std::move(error)); });
  EXPECT_THROW(find<void(void*)>("bad"), Error);
  EXPECT_THAT(reported, HasSubstr("in function 'bad'"));
  check(jit->addIRModule(parse(kSquare)));
  EXPECT_EQ(find<int(int)>("square")(7), 49);
}

TEST(OrcCompiler, GivesTheSameObjectEveryTime) {
  IRCompiler compiler(baselineMachine());
  const std::string object = compile(compiler, kSquare);
  EXPECT_THAT(object, testing::AllOf(testing::StartsWith("\177ELF"), HasSubstr("Lathe")));
  compile(compiler, "define double @other(double %x) { %y = frem double %x, 3.0  ret double %y }");
  EXPECT_EQ(compile(compiler, kSquare), object);
}

TEST(OrcCompiler, HonoursTheCpuAndItsFeatures) {
  const auto callsLibrary = [](const std::string& cpu, const std::string& features) {
    IRCompiler compiler(baselineMachine().setCPU(cpu).setFeatures(features));
    const std::string object = compile(compiler, R"(define float @f(float %x) {
      %y = call float @llvm.fma.f32(float %x, float %x, float %x)
      ret float %y
    })");
    return object.find("fmaf") != std::string::npos;
  };
  EXPECT_TRUE(callsLibrary("", ""));
  EXPECT_FALSE(callsLibrary("haswell", ""));
  EXPECT_FALSE(callsLibrary("x86-64", "+fma"));
  EXPECT_TRUE(callsLibrary("haswell", "-avx"));
}

TEST(OrcCompiler, VerifiesWhenAsked) {
  IRCompiler compiler(baselineMachine(), {.verify = true});
  EXPECT_THAT(compile(compiler, "define i32 @f() { %a = add i32 %a, 1  ret i32 %a }"),
              HasSubstr("invalid IR"));
}

TEST(OrcCompiler, RefusesAnotherTarget) {
  IRCompiler compiler(orc::JITTargetMachineBuilder(llvm::Triple("mips-linux-gnu")));
  EXPECT_THAT(compile(compiler, kSquare), HasSubstr("unsupported target 'mips-linux-gnu'"));
}

}  // namespace
}  // namespace lathe
