// Shapes of IR whose code could grow as the square of their size.

#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "jit/llvm/verify.h"

namespace lathe::jit {
namespace {

std::string repeated(unsigned count, auto textAt) {
  std::string text;
  for (unsigned at = 0; at < count; ++at) text += textAt(at);
  return text;
}

class CodeSize : public testing::TestWithParam<Arch> {
 protected:
  /// Of a function `@f` with a pointer `%p`.
  static size_t bytesOf(const std::string& body) {
    llvm::LLVMContext context;
    llvm::SMDiagnostic fault;
    const std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(
        concat("define void @f(ptr %p) {\nentry:\n", body, "ret void\n}"), fault, context);
    if (!module) fail(fault.getMessage().str());
    adoptTarget(*module, GetParam());
    verifyIr(*module);
    ModuleCompiler compiler(GetParam());
    const Compiled compiled = compiler.compile(*module, {.pipeline = {.verify = true}});
    size_t bytes = 0;
    for (const runtime::Section& section : compiled.object.sections) bytes += section.bytes.size();
    return bytes;
  }
};

TEST_P(CodeSize, AVariableAndAnEarlyExitTakeAFewInstructions) {
  constexpr unsigned kCount = 400;
  const auto declare = [](unsigned at) {
    return concat("%a", at, " = alloca i32\nstore i32 -1, ptr %a", at, '\n');
  };
  const auto fill = [](unsigned at) {
    return concat("%v", at, " = load volatile i32, ptr %p\n%c", at, " = icmp slt i32 %v", at,
                  ", 0\nbr i1 %c", at, ", label %out, label %b", at, "\nb", at, ":\nstore i32 %v",
                  at, ", ptr %a", at, '\n');
  };
  const auto report = [](unsigned at) {
    return concat("%r", at, " = load i32, ptr %a", at, "\nstore volatile i32 %r", at, ", ptr %p\n");
  };
  EXPECT_LT(bytesOf(repeated(kCount, declare) + repeated(kCount, fill) + "br label %out\nout:\n" +
                    repeated(kCount, report)),
            50 * kCount);
}

// Every handler has phis for a sum and for a number that tells which one came before.
TEST_P(CodeSize, AHandlerWithPhisAndAnIndirectJumpTakesAFewInstructions) {
  constexpr unsigned kCount = 150;
  for (const bool reachesItself : {true, false}) {
    const auto handler = [&](unsigned at) {
      const auto list = [&](auto itemFor) {
        const auto item = [&](unsigned other) {
          return other != at || reachesItself ? ", " + itemFor(other) : "";
        };
        return repeated(kCount, item).substr(2);
      };
      const auto sum = [](unsigned from) { return concat("[%next", from, ", %h", from, ']'); };
      const auto tag = [](unsigned from) { return concat('[', from * 1001, ", %h", from, ']'); };
      const auto label = [](unsigned to) { return concat("label %h", to); };
      const char* start = at == 0 ? ", [0, %entry]\n" : "\n";
      return concat('h', at, ":\n%sum", at, " = phi i64 ", list(sum), start, "%tag", at,
                    " = phi i64 ", list(tag), start, "%next", at, " = add i64 %sum", at, ", %tag",
                    at, "\nstore ptr blockaddress(@f, %h", at, "), ptr %p\n%cell", at,
                    " = getelementptr ptr, ptr %p, i64 %next", at, "\n%to", at,
                    " = load ptr, ptr %cell", at, "\nindirectbr ptr %to", at, ", [", list(label),
                    "]\n");
    };
    EXPECT_LT(bytesOf("br label %h0\n" + repeated(kCount, handler) + "unused:\n"), 50 * kCount);
  }
}

INSTANTIATE_TEST_SUITE_P(BothCpus, CodeSize, testing::Values(Arch::X86_64, Arch::AArch64));

}  // namespace
}  // namespace lathe::jit
