#include <gmock/gmock.h>
#include <lathe/mcjit.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/MCJIT.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

namespace lathe {
namespace {

/// LLVM's code generator would turn the atomic and its test into an intrinsic of its own.
constexpr std::string_view kRefused = R"(
define swifttailcc void @special() { ret void }
define i32 @release(ptr %count) {
  %old = atomicrmw sub ptr %count, i32 1 seq_cst
  %last = icmp eq i32 %old, 1
  %result = zext i1 %last to i32
  ret i32 %result
})";

class Mcjit : public testing::Test {
 protected:
  void start(std::string_view text) {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::SMDiagnostic fault;
    std::unique_ptr<llvm::Module> parsed = llvm::parseAssemblyString(text, fault, context);
    module = parsed.get();
    engine.reset(llvm::EngineBuilder(std::move(parsed)).create());
  }

  template <typename Function>
  Function* find(const std::string& name) {
    return std::bit_cast<Function*>(engine->getFunctionAddress(name));
  }

  llvm::LLVMContext context;
  llvm::Module* module = nullptr;
  std::unique_ptr<llvm::ExecutionEngine> engine;
};

TEST_F(Mcjit, RunsCodeThatCallsTheHost) {
  start(R"(@digits = private constant [3 x i8] c"12\00"
           declare i32 @atoi(ptr)
           define i32 @twelve() { %n = call i32 @atoi(ptr @digits)  ret i32 %n })");
  McjitCache cache(*engine);
  EXPECT_EQ(find<int()>("twelve")(), 12);
  EXPECT_FALSE(cache.takeError());
}

TEST_F(Mcjit, DefinesNothingOfARefusedModuleAndSaysWhy) {
  start(kRefused);
  McjitCache cache(*engine);
  EXPECT_EQ(find<int(int*)>("release"), nullptr);
  EXPECT_THAT(llvm::toString(cache.takeError()), testing::HasSubstr("in function 'special'"));
  EXPECT_FALSE(cache.takeError());
}

TEST_F(Mcjit, FallsBackOnAClone) {
  start(kRefused);
  int fallbacks = 0;
  const McjitCache cache(*engine,
                         {.fallback = [&](auto /*module*/, auto /*reason*/) { ++fallbacks; }});
  int count = 1;
  EXPECT_EQ(find<int(int*)>("release")(&count), 1);
  EXPECT_EQ(fallbacks, 1);
  EXPECT_EQ(module->size(), 2);
  EXPECT_EQ(module->getFunction("release")->getInstructionCount(), 4);
}

}  // namespace
}  // namespace lathe
