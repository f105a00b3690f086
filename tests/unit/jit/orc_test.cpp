#include <unistd.h>

#include <set>
#include <stdexcept>
#include <thread>

#include <gmock/gmock.h>
#include <lathe/orc.h>
#include <lathe/orc_c.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/ObjectCache.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include "runtime/loader/code_heap.h"
#include "support/error.h"

namespace lathe {
namespace {

namespace orc = llvm::orc;
using testing::HasSubstr;

constexpr std::string_view kSquare =
    "define i32 @square(i32 %x) { %y = mul i32 %x, %x  ret i32 %y }";

constexpr std::string_view kRefused = "define swifttailcc void @special() { ret void }";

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

/// Holds one object, for whatever module asks.
class OneObjectCache final : public llvm::ObjectCache {
 public:
  void notifyObjectCompiled(const llvm::Module*, llvm::MemoryBufferRef compiled) override {
    object = compiled.getBuffer();
    ++compilations;
  }
  std::unique_ptr<llvm::MemoryBuffer> getObject(const llvm::Module*) override {
    return object.empty() ? nullptr : llvm::MemoryBuffer::getMemBufferCopy(object);
  }

  std::string object;
  int compilations = 0;
};

enum class Route : uint8_t { ObjectFile, LinkGraph };

class Lljit : public testing::TestWithParam<Route> {
 protected:
  Lljit() { llvm::InitializeNativeTarget(); }

  void start(std::string_view text, unsigned compileThreads = 0) {
    orc::LLJITBuilder builder;
    configure(builder, options);
    layer.reset();
    jit = valueOf(builder.setNumCompileThreads(compileThreads).create());
    jit->getExecutionSession().setErrorReporter(
        [this](llvm::Error error) { reported += llvm::toString(std::move(error)); });
    if (GetParam() == Route::LinkGraph) {
      layer.emplace(jit->getObjLinkingLayer(), valueOf(orc::JITTargetMachineBuilder::detectHost()),
                    options);
    }
    add(text);
  }

  void add(std::string_view text, orc::ResourceTrackerSP tracker = nullptr) {
    if (!tracker) tracker = jit->getMainJITDylib().getDefaultResourceTracker();
    check(layer ? layer->add(tracker, parse(text)) : jit->addIRModule(tracker, parse(text)));
  }

  template <typename Function>
  Function* find(const std::string& name) {
    return valueOf(jit->lookup(name)).toPtr<Function*>();
  }

  Options options = {.verify = true};
  std::string reported;
  std::optional<LinkGraphLayer> layer;
  std::unique_ptr<orc::LLJIT> jit;
};

INSTANTIATE_TEST_SUITE_P(By, Lljit, testing::Values(Route::ObjectFile, Route::LinkGraph),
                         [](const testing::TestParamInfo<Route>& route) {
                           return route.param == Route::LinkGraph ? "LinkGraph" : "ObjectFile";
                         });

TEST_P(Lljit, LinksModulesToEachOtherAndToTheHost) {
  start(R"(@digits = private constant [3 x i8] c"12\00"
           declare i32 @atoi(ptr)
           declare i32 @square(i32)
           define i32 @f() {
             %n = call i32 @atoi(ptr @digits)
             %s = call i32 @square(i32 %n)
             ret i32 %s
           })");
  add(kSquare);
  EXPECT_EQ(find<int()>("f")(), 144);
}

TEST_P(Lljit, ReachesFarDataThatClaimsToBeLocal) {
  start(R"(@far = external dso_local global i32
           define i32 @f() { %n = load i32, ptr @far  ret i32 %n })");
  static constexpr int kFar = 77;
  check(jit->getMainJITDylib().define(orc::absoluteSymbols(
      {{jit->mangleAndIntern("far"),
        {orc::ExecutorAddr::fromPtr(&kFar), llvm::JITSymbolFlags::Exported}}})));
  EXPECT_EQ(find<int()>("f")(), kFar);
}

TEST_P(Lljit, RunsConstructorsOrRefusesThem) {
  start(R"(@state = global i32 0
           @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
                                [{i32, ptr, ptr} {i32 65535, ptr @set, ptr null}]
           define internal void @set() { store i32 5, ptr @state  ret void })");
  if (layer) {
    EXPECT_THROW(find<int>("state"), Error);
    EXPECT_THAT(reported, HasSubstr("static constructors"));
    return;
  }
  check(jit->initialize(jit->getMainJITDylib()));
  EXPECT_EQ(*find<int>("state"), 5);
}

TEST_P(Lljit, LetsAnExceptionThroughItsFrames) {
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

TEST_P(Lljit, LetsAnExceptionThroughModuleAsm) {
#ifndef __x86_64__
  GTEST_SKIP() << "the asm is x86's";
#endif
  start(R"(module asm ".text; hand_written: .cfi_startproc"
           module asm "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16; xor %ebx, %ebx"
           module asm "call *%rdi; pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc"
           declare void @hand_written(ptr)
           define i64 @through(ptr %callback, i64 %kept) {
             call void @hand_written(ptr %callback)
             ret i64 %kept
           })");
  const auto through = find<int64_t(void (*)(), int64_t)>("through");
  EXPECT_EQ(through([] {}, 9), 9);
  EXPECT_THROW(through([] { throw std::range_error("from the host"); }, 9), std::range_error);
}

TEST_P(Lljit, CatchesAnExceptionOfItsHost) {
  start(R"(@_ZTIi = external constant ptr
           declare i32 @__gxx_personality_v0(...)
           declare ptr @__cxa_begin_catch(ptr)
           declare void @__cxa_end_catch()
           define i32 @guard(ptr %callback, i32 %kept) personality ptr @__gxx_personality_v0 {
             invoke void %callback() to label %done unwind label %pad
           done:
             ret i32 0
           pad:
             %thrown = landingpad {ptr, i32} catch ptr @_ZTIi
             %exception = extractvalue {ptr, i32} %thrown, 0
             %object = call ptr @__cxa_begin_catch(ptr %exception)
             %number = load i32, ptr %object
             call void @__cxa_end_catch()
             %sum = add i32 %number, %kept
             ret i32 %sum
           })");
  const auto guard = find<int(void (*)(), int)>("guard");
  EXPECT_EQ(guard([] {}, 2), 0);
  EXPECT_EQ(guard([] { throw 40; }, 2), 42);
  EXPECT_THROW(guard([] { throw std::range_error("no int"); }, 2), std::range_error);
}

TEST_P(Lljit, EmulatesThreadLocalVariables) {
  start(R"(@counter = thread_local(localexec) global i32 5
           @zero = thread_local global i32 0
           @null = thread_local global ptr null)");
  add(R"(@counter = external thread_local global i32
         @step = internal thread_local global i32 2
         define i32 @count() {
           %old = load i32, ptr @counter
           %step = load i32, ptr @step
           %new = add i32 %old, %step
           store i32 %new, ptr @counter
           ret i32 %new
         })");
  const auto count = find<int()>("count");
  EXPECT_EQ(count(), 7);
  std::thread([&] { EXPECT_EQ(count(), 7); }).join();
  EXPECT_EQ(count(), 9);
}

TEST_P(Lljit, CompilesOnManyThreads) {
  constexpr int kModules = 32;
  start("define i32 @f0() { ret i32 0 }", 4);
  for (int n = 1; n <= kModules; ++n) {
    add(concat("declare i32 @f", n / 2, "()  define i32 @f", n, "() { %r = call i32 @f", n / 2,
               "()  %s = add i32 %r, 1  ret i32 %s }"));
  }
  std::vector<std::jthread> threads;
  for (unsigned n = 1; n <= kModules; ++n) {
    threads.emplace_back(
        [this, n] { EXPECT_EQ(find<unsigned()>(concat('f', n))(), std::bit_width(n)); });
  }
}

TEST_P(Lljit, ReportsARefusalAndGoesOn) {
  start("define void @bad(ptr %p) { store <vscale x 4 x i32> zeroinitializer, ptr %p  ret void }");
  EXPECT_THROW(find<void(void*)>("bad"), Error);
  EXPECT_THAT(reported, HasSubstr("in function 'bad'"));
  add(kSquare);
  EXPECT_EQ(find<int(int)>("square")(7), 49);
}

TEST_P(Lljit, LinksEveryKindOfSymbolAndData) {
  start("define i32 @chosen() { ret i32 1000 }");
  add(R"(@table = constant [2 x ptr] [ptr @local, ptr getelementptr (i8, ptr @zeros, i64 4)]
         @zeros = hidden global [100 x i32] zeroinitializer, align 64
         @number = global i32 30, section "data"
         @another = alias i32, ptr @number
         declare extern_weak void @missing()
         declare void @unused()
         define weak i32 @chosen() { ret i32 2000 }
         define internal i32 @local() section "code" { ret i32 200 }
         define double @f() {
           %callee = load volatile ptr, ptr @table
           %a = call i32 %callee()
           %b = call i32 @chosen()
           %c = load i32, ptr @another
           %second = load volatile ptr, ptr getelementptr (ptr, ptr @table, i64 1)
           store i32 4, ptr %second
           %d = load i32, ptr getelementptr (i32, ptr @zeros, i64 1)
           %isThere = icmp ne ptr @missing, null
           %e = zext i1 %isThere to i32
           %ab = add i32 %a, %b  %cd = add i32 %c, %d  %abcd = add i32 %ab, %cd
           %sum = add i32 %abcd, %e
           %real = sitofp i32 %sum to double
           %result = fadd double %real, 0.5
           ret double %result
         })");
  EXPECT_EQ(find<double()>("f")(), 1234.5);
}

TEST_P(Lljit, AResourceTrackerMakesRoomForANewDefinition) {
  start(kSquare);
  for (const int number : {1, 2, 3}) {
    const orc::ResourceTrackerSP tracker = jit->getMainJITDylib().createResourceTracker();
    add(concat("define i32 @f() { ret i32 ", number, " }"), tracker);
    EXPECT_EQ(find<int()>("f")(), number);
    check(tracker->remove());
    EXPECT_THROW(find<int()>("f"), Error);
  }
}

TEST_P(Lljit, TakesFromTheCacheWhatAnEarlierJitCompiled) {
  OneObjectCache cache;
  options.objectCache = &cache;
  for (const int number : {1, 2}) {
    start(concat("define i32 @f() { ret i32 ", number, " }"));
    EXPECT_EQ(find<int()>("f")(), 1);
  }
  EXPECT_EQ(cache.compilations, 1);
  EXPECT_THAT(cache.object, HasSubstr("Lathe"));
}

TEST_P(Lljit, FallsBackOnlyForWhatLatheRefusesAndSaysWhy) {
  llvm::InitializeNativeTargetAsmPrinter();
  std::vector<std::string> reasons;
  options.fallback = [&](std::string_view module, std::string_view reason) {
    reasons.push_back(concat(module, ": ", reason));
  };
  start(kSquare);
  EXPECT_EQ(find<int(int)>("square")(3), 9);
  add("define i32 @invalid() { %a = add i32 %a, 1  ret i32 %a }");
  EXPECT_THROW(find<int()>("invalid"), Error);
  EXPECT_THAT(reasons, testing::IsEmpty());

  add(concat(kRefused, "define i32 @beside() { ret i32 8 }"));
  EXPECT_EQ(find<int()>("beside")(), 8);
  EXPECT_THAT(reasons,
              testing::ElementsAre(testing::StartsWith("<string>: in function 'special'")));
}

TEST_P(Lljit, PoolsTheMemoryOfSmallModulesAndUsesItAgain) {
  start("@table = global [100000 x i8] zeroinitializer  define ptr @large() { ret ptr @table }");
  EXPECT_FALSE(runtime::isInCodeHeap(find<void*()>("large")()));

  std::set<int*> places;
  for (int round = 0; round < 20; ++round) {
    const orc::ResourceTrackerSP tracker = jit->getMainJITDylib().createResourceTracker();
    add("@count = global i32 0  define ptr @small() { ret ptr @count }", tracker);
    int* const count = find<int*()>("small")();
    EXPECT_TRUE(runtime::isInCodeHeap(count));
    EXPECT_EQ(std::exchange(*count, 7), 0);
    places.insert(count);
    check(tracker->remove());
  }
  EXPECT_LT(places.size(), 5U);
}

TEST(OrcMemory, IsLeftToAManagerOfTheClient) {
  struct Counting final : llvm::jitlink::InProcessMemoryManager {
    explicit Counting(int& count) : InProcessMemoryManager(getpagesize()), count(count) {}
    void allocate(const llvm::jitlink::JITLinkDylib* dylib, llvm::jitlink::LinkGraph& graph,
                  OnAllocatedFunction done) override {
      ++count;
      InProcessMemoryManager::allocate(dylib, graph, std::move(done));
    }
    int& count;
  };
  llvm::InitializeNativeTarget();
  int allocations = 0;
  orc::LLJITBuilder builder;
  configure(builder);
  builder.setExecutorProcessControl(valueOf(orc::SelfExecutorProcessControl::Create(
      nullptr, nullptr, std::make_unique<Counting>(allocations))));
  const auto jit = valueOf(builder.create());
  check(jit->addIRModule(parse(kSquare)));
  EXPECT_EQ(valueOf(jit->lookup("square")).toPtr<int(int)>()(5), 25);
  EXPECT_EQ(allocations, 1);
}

TEST(LazyJit, CompilesEachFunctionWhenItIsFirstCalled) {
  llvm::InitializeNativeTarget();
  for (const unsigned threads : {0, 4}) {
    orc::LLLazyJITBuilder builder;
    configure(builder, {.verify = true});
    const auto jit = valueOf(builder.setNumCompileThreads(threads).create());
    check(jit->addLazyIRModule(parse(concat(kRefused, R"(
      @count = internal global i32 5
      define internal double @inner(i32 %n, double %x) {
        %old = load i32, ptr @count
        %new = add i32 %old, %n
        store i32 %new, ptr @count
        %real = sitofp i32 %new to double
        %sum = fadd double %real, %x
        ret double %sum
      }
      define double @outer(i32 %n) { %r = call double @inner(i32 %n, double 0.5)  ret double %r })"))));
    const auto outer = valueOf(jit->lookup("outer")).toPtr<double(int)>();
    EXPECT_EQ(outer(1), 6.5);
    EXPECT_EQ(outer(2), 8.5);
  }
}

TEST(OrcFromC, TakesFlagsAndAFallbackHandler) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  std::string reason;
  const auto create = [&](uint64_t flags) {
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    latheOrcConfigureWithFallback(
        builder, flags,
        [](void* context, const char*, const char* why) {
          *static_cast<std::string*>(context) = why;
        },
        &reason);
    LLVMOrcLLJITRef jit = nullptr;
    check(llvm::unwrap(LLVMOrcCreateLLJIT(&jit, builder)));
    return std::unique_ptr<orc::LLJIT>(reinterpret_cast<orc::LLJIT*>(jit));
  };
  EXPECT_THROW(create(LATHE_PERF_MAP), Error);
  const auto jit = create(LATHE_NO_OPTIMIZE | LATHE_VERIFY);
  check(jit->addIRModule(parse(kRefused)));
  valueOf(jit->lookup("special"));
  EXPECT_THAT(reason, HasSubstr("in function 'special'"));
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
