#include <filesystem>

#include <llvm/Bitcode/LLVMBitCodes.h>
#include <llvm/Bitstream/BitstreamWriter.h>

#include "support/error.h"
#include "tests/integration/tools/tool_test.h"
#include "tests/sanitizers.h"

namespace lathe::tools {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;
using testing::StartsWith;

class BadInput : public ToolTest {
 protected:
  /// The message of a command that must fail cleanly.
  static std::string errorOf(const Words& words, std::string_view input = "") {
    const ProcessResult result = lathe(words, input);
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.output, "");
    EXPECT_EQ(result.errors.find("error:"), result.errors.rfind("error:")) << result.errors;
    return result.errors;
  }

  /// The message for compiling this text, which must leave an earlier output as it was.
  std::string errorFor(std::string_view contents) {
    const std::string output = file("out.o", "earlier");
    std::string message = errorOf({"compile", "-", "-o", output}, contents);
    EXPECT_EQ(readFile(output), "earlier");
    return message;
  }
};

TEST_F(BadInput, DeeplyNestedIr) {
  const auto nested = [](size_t depth) {
    return concat("@g = global ", std::string(depth, '{'), "i8", std::string(depth, '}'),
                  " poison");
  };
  EXPECT_THAT(errorFor(nested(1'000'000)), HasSubstr("brackets are nested more than 20000 deep"));
  EXPECT_THAT(errorFor(nested(5'000)), HasSubstr("128"));
  const std::string brackets(30'000, '(');
  const std::string harmless = concat("; ", brackets, "\n@\"", brackets, "\" = global i8 0");
  EXPECT_EQ(lathe({"compile", "-", "-o", pathOf("out.o")}, harmless).status, 0);
}

TEST_F(BadInput, CommandLine) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{}, "expected 'run', 'compile', 'repl' or 'launch'"},
      {{"frobnicate"}, "expected 'run', 'compile', 'repl' or 'launch', not 'frobnicate'"},
      {{"run"}, "no input file"},
      {{"run", "a.ll", "--fast"}, "unknown option '--fast'"},
      {{"compile", "a.ll"}, "no output file"},
      {{"compile", "a.ll", "-o"}, "'-o' needs a value"},
      {{"compile", "a.ll", "b.ll", "-o", "-"}, "'compile' takes one file"},
      {{"compile", "a.ll", "--emit", "exe"}, "'--emit' takes obj, asm, mir or html"},
      {{"compile", "a.ll", "--stop-after=select", "--emit=asm"}, "there is no machine code"},
      {{"compile", "a.ll", "--target", "vax"}, "unsupported target 'vax'"}};
  for (const auto& [words, message] : cases) {
    EXPECT_THAT(errorOf(words), StartsWith("lathe: error: " + message));
  }
  // What these may be depends on the input's target.
  EXPECT_THAT(errorOf({"compile", "-", "--stop-after", "lunch"}, kHello),
              HasSubstr("unknown pass 'lunch'"));
  EXPECT_THAT(errorOf({"run", "-", "--cpu", "z80"}, kHello), HasSubstr("unknown CPU 'z80'"));
}

TEST_F(BadInput, UnreadableFile) {
  EXPECT_EQ(errorOf({"run", pathOf("gone.ll")}),
            pathOf("gone.ll") + ": error: cannot read the file: No such file or directory\n");
  EXPECT_THAT(errorOf({"run", pathOf("")}), HasSubstr("Is a directory"));
}

TEST_F(BadInput, WrongKindOfFile) {
  EXPECT_EQ(errorFor(""), "<stdin>: error: the file is empty\n");
  EXPECT_THAT(errorFor(" \n; nothing\n"), HasSubstr("empty"));
  EXPECT_THAT(errorFor("\xff\xfe;\0\n\0"sv), HasSubstr("UTF-16"));
  EXPECT_THAT(errorFor("\0;\0\n"sv), HasSubstr("UTF-16"));
  EXPECT_THAT(errorFor("\177ELF\2\1"), HasSubstr("ELF file"));
  EXPECT_THAT(errorFor("PK\3\4\0\0"sv), HasSubstr("binary file"));
  EXPECT_THAT(errorFor("#include <stdio.h>\n"), HasSubstr("C or C++ source"));
  EXPECT_THAT(errorFor("\033[1mdefine\033[0m void @f() {}"), HasSubstr("colour codes"));
  for (const char* source :
       {"/* A program. */\nint main() {}\n", "int\r\nmain() {}", "char* p;", "size_t f();"}) {
    EXPECT_THAT(errorFor(source), HasSubstr("C or C++ source"));
  }
}

TEST_F(BadInput, SyntaxErrorHasItsLineAndColumn) {
  EXPECT_THAT(errorFor("define i32 @f() {\n  ret i32 %x\n}"),
              StartsWith("<stdin>:2:11: error: use of undefined value '%x'"));
  EXPECT_THAT(errorFor("mir 1\n\nnonsense\n"), StartsWith("<stdin>:3:1: error: "));
}

TEST_F(BadInput, TruncatedBitcode) {
  const std::string bitcode = bitcodeOf(kHello);
  for (const size_t size : {size_t{4}, size_t{64}, bitcode.size() / 2}) {
    EXPECT_THAT(errorFor(bitcode.substr(0, size)), HasSubstr("truncated"));
  }
}

TEST_F(BadInput, BitcodeFromANewerLlvm) {
  llvm::SmallVector<char> bitcode = {'B', 'C', '\xc0', '\xde'};
  llvm::BitstreamWriter writer(bitcode);
  writer.EnterSubblock(llvm::bitc::IDENTIFICATION_BLOCK_ID, /*CodeLen=*/5);
  constexpr std::string_view kProducer = "LLVM99.1.0";
  writer.EmitRecord(llvm::bitc::IDENTIFICATION_CODE_STRING,
                    llvm::SmallVector<uint8_t>(kProducer.begin(), kProducer.end()));
  writer.ExitBlock();
  EXPECT_THAT(errorFor({bitcode.data(), bitcode.size()}),
              HasSubstr("from LLVM 99, which is newer"));
}

TEST_F(BadInput, InvalidIrNamesTheFunctionAndInstruction) {
  constexpr std::string_view kInvalid = R"(
    define i32 @f() {
      %a = add i32 %b, 1
      %b = add i32 1, 1
      ret i32 %a
    })";
  constexpr std::string_view kDebugInfo = R"(
    !llvm.module.flags = !{!0}
    !0 = !{i32 2, !"Debug Info Version", i32 3})";
  constexpr std::string_view kMessage =
      "<stdin>: error: in function 'f': invalid IR: Instruction does not dominate all uses\n"
      "  %b = add i32 1, 1\n  %a = add i32 %b, 1\n";
  EXPECT_EQ(errorFor(kInvalid), kMessage);
  EXPECT_EQ(errorFor(concat(kInvalid, kDebugInfo)), kMessage);
}

TEST_F(BadInput, ForeignModule) {
  EXPECT_THAT(errorFor(concat("target triple = \"mips-linux-gnu\"", kHello)),
              HasSubstr("unsupported target 'mips-linux-gnu'"));
  EXPECT_THAT(errorFor(concat("target datalayout = \"E-p:32:32\"", kHello)),
              HasSubstr("data layout"));
}

TEST_F(BadInput, UnsupportedConstruct) {
  EXPECT_THAT(errorFor(kUnsupported), testing::AllOf(HasSubstr("'scalable'"), HasSubstr("vscale")));
}

TEST_F(BadInput, NothingToRun) {
  for (const char* module : {"define void @f() { ret void }", "@main = global i32 0"}) {
    EXPECT_THAT(errorOf({"run", "-"}, module), HasSubstr("no external function 'main'"));
  }
}

TEST_F(BadInput, UnresolvedSymbol) {
  EXPECT_EQ(errorOf({"run", "-"}, R"(declare void @nowhere()
                                     define void @main() { call void @nowhere()  ret void })"),
            "<stdin>: error: unresolved symbol 'nowhere'\n");
}

TEST_F(BadInput, UnwritableOutput) {
  const std::string input = file("in.ll", kHello);
  EXPECT_THAT(errorOf({"compile", input, "-o", pathOf("no/out.o")}),
              StartsWith(pathOf("no/out.o") + ": error: cannot write"));
  EXPECT_THAT(errorOf({"compile", input, "-o", pathOf("")}), HasSubstr("Is a directory"));
  EXPECT_THAT(errorOf({"compile", input, "-o", input}), HasSubstr("would replace the input"));
}

TEST_F(BadInput, AWriteThatFailsHalfWayLeavesNothing) {
  const std::string input = concat("@big = global [4096 x i8] c\"", std::string(4096, 'x'), '"');
  const ProcessResult result =
      runProcess({"prlimit", "--fsize=1024", kLathe, "compile", "-", "-o", pathOf("out.o")}, input);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors, HasSubstr("File too large"));
  EXPECT_TRUE(std::filesystem::is_empty(pathOf("")));
}

TEST_F(BadInput, NoRoomForTheOutput) {
  const std::string input = file("in.ll", kHello);
  for (const char* kind : {"obj", "html"}) {
    EXPECT_THAT(errorOf({"compile", input, "--emit", kind, "-o", "/dev/full"}),
                HasSubstr("No space left"));
  }
  for (const char* words : {"--help", "compile \"$1\" -o -", "compile \"$1\" --emit html",
                            "compile \"$1\" --explain-banks", "repl \"$1\""}) {
    const ProcessResult result =
        runProcess({"sh", "-c", concat("\"$0\" ", words, " >/dev/full"), kLathe, input});
    EXPECT_EQ(result.status, 1) << words;
    EXPECT_THAT(result.errors, HasSubstr("error: cannot write")) << words;
  }
  const ProcessResult limited = runProcess({"prlimit", "--fsize=1024", kLathe, "--help"});
  EXPECT_EQ(limited.status, 1);
  EXPECT_THAT(limited.errors, HasSubstr("File too large"));
}

TEST_F(BadInput, NoRoomForTheInput) {
  if (LATHE_IS_SANITIZED) GTEST_SKIP() << "the sanitizer needs addresses of its own";
  const ProcessResult result =
      runProcess({"prlimit", "--as=500000000", kLathe, "run", "/dev/zero"});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.errors, "/dev/zero: error: out of memory\n");
}

}  // namespace
}  // namespace lathe::tools
