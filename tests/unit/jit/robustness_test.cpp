// What a server counts on: a small stack is enough, and the same IR always gives the same bytes.

#include <filesystem>
#include <fstream>
#include <thread>

#include <gmock/gmock.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include "jit/llvm/large_stack.h"
#include "jit/llvm/module_compiler.h"
#include "jit/llvm/target.h"
#include "jit/llvm/verify.h"

namespace lathe::jit {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kElf = "\177ELF";

/// Verified IR, in a context of its own.
class Source {
 public:
  explicit Source(const std::string& text, Arch arch = Arch::X86_64) {
    onLargeStack([&] {
      llvm::SMDiagnostic fault;
      module_ = llvm::parseAssemblyString(text, fault, context_);
      if (!module_) fail(fault.getMessage().str());
      adoptTarget(*module_, arch);
      verifyIr(*module_);
    });
  }

  llvm::Instruction& firstInstruction() { return module_->getFunction("f")->front().front(); }

  /// The object, or else the error's message.
  std::string compileWith(ModuleCompiler& compiler) const {
    const Result<std::string> elf =
        guarded([&] { return toElf(compiler.compile(*module_, {}).object, nullptr); });
    return elf ? *elf : elf.error().message();
  }

  std::string compileOnSmallStack() {
    std::string output;
    onStackOf(256 << 10, [&] {
      ModuleCompiler compiler(Arch::X86_64);
      output = compileWith(compiler);
    });
    return output;
  }

 private:
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
};

/// A function with `instruction` in it, whose location and whose variable have deep scopes and
/// types.
std::string withDeepMetadata(std::string_view instruction) {
  constexpr unsigned kDepth = 20'000;
  std::string text = concat("define void @f(ptr %p) !dbg !3 {\n", instruction, R"(
      #dbg_value(ptr %p, !4, !DIExpression(), !5)
      store i8 0, ptr %p, !dbg !5
      ret void
    }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!1}
    !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
    !1 = !{i32 2, !"Debug Info Version", i32 3}
    !2 = !DIFile(filename: "deep.c", directory: "/")
    !3 = distinct !DISubprogram(name: "f", file: !2, unit: !0, spFlags: DISPFlagDefinition)
    !4 = !DILocalVariable(name: "outermost", scope: !3, type: !11)
    !5 = !DILocation(line: 1, scope: !10)
  )");
  for (unsigned level = 1; level <= kDepth; ++level) {
    const unsigned own = 8 + 2 * level;
    const bool isLast = level == kDepth;
    text += concat('!', own, " = distinct !DILexicalBlock(scope: !", isLast ? 3 : own + 2, ")\n!",
                   own + 1, " = distinct !DIDerivedType(tag: DW_TAG_const_type, baseType: ",
                   isLast ? "null" : concat('!', own + 3), ")\n");
  }
  return text;
}

TEST(SmallStack, HoldsDeepMetadata) {
  EXPECT_THAT(Source(withDeepMetadata("")).compileOnSmallStack(),
              testing::AllOf(StartsWith(kElf), HasSubstr("outermost")));
}

TEST(SmallStack, HoldsARefusalBesideDeepMetadata) {
  EXPECT_THAT(Source(withDeepMetadata("call swifttailcc void %p()")).compileOnSmallStack(),
              StartsWith("in function 'f': at 'call swifttailcc void %p()'"));
}

TEST(SmallStack, HoldsTheDeepestTypeAndConstant) {
  std::string type = "i64";
  std::string expression = "ptrtoint (ptr @f to i64)";
  for (unsigned level = 1; level < 128; ++level)
    expression = concat("xor (i64 ", expression, ", i64 1)");
  std::string constant = concat(type, ' ', expression);
  for (unsigned level = 1; level < 128; ++level) {
    type = concat("[1 x ", type, ']');
    constant = concat(type, " [", constant, ']');
  }
  EXPECT_THAT(Source(concat("define void @f(ptr %p) { store ", constant, ", ptr %p  ret void }"))
                  .compileOnSmallStack(),
              StartsWith(kElf));
}

TEST(SmallStack, HoldsARefusalOfATypeThatCannotBePrinted) {
  Source source("define ptr @f() { %cell = alloca i8  ret ptr %cell }");
  auto& alloca = llvm::cast<llvm::AllocaInst>(source.firstInstruction());
  for (unsigned level = 0; level < 100; ++level) {
    llvm::Type* half = alloca.getAllocatedType();
    alloca.setAllocatedType(llvm::StructType::get(half, half));
  }
  EXPECT_EQ(source.compileOnSmallStack(),
            "in function 'f': at an instruction 'alloca': a type has 2^64 bits or more");
}

/// Programs that compile, and programs that are refused half way.
std::vector<std::string> testPrograms() {
  std::vector<std::string> texts;
  const std::filesystem::path tests = LATHE_SOURCE_DIR "/tests";
  for (const char* folder : {"run/ir", "golden/errors"}) {
    for (const auto& entry : std::filesystem::directory_iterator(tests / folder)) {
      std::string text;
      std::getline(std::ifstream(entry.path()), text, '\0');
      if (guarded([&] { Source{text}; })) texts.push_back(std::move(text));
    }
  }
  return texts;
}

TEST(SameBytes, WhateverTheThreadTheAddressesAndWhatCameBefore) {
  const std::vector<std::string> texts = testPrograms();
  ASSERT_GT(texts.size(), 40);
  for (const Arch arch : {Arch::X86_64, Arch::AArch64}) {
    // These stay alive, so the second round's objects have other addresses.
    std::vector<std::pair<std::string, std::unique_ptr<Source>>> firstRound;
    std::vector<std::string> expected;
    for (const std::string& text : texts) {
      Result<std::unique_ptr<Source>> source =
          guarded([&] { return std::make_unique<Source>(text, arch); });
      if (!source) continue;
      ModuleCompiler fresh(arch);
      expected.push_back((*source)->compileWith(fresh));
      firstRound.emplace_back(text, std::move(*source));
    }
    std::thread([&] {
      ModuleCompiler reused(arch);
      for (size_t at = expected.size(); at-- > 0;) {
        const std::string& text = firstRound[at].first;
        EXPECT_TRUE(Source(text, arch).compileWith(reused) == expected[at]) << nameOf(arch) << '\n'
                                                                            << text;
      }
    }).join();
  }
}

}  // namespace
}  // namespace lathe::jit
