#include <gmock/gmock.h>

#include "runtime/object_file.h"
#include "support/error.h"
#include "tests/unit/runtime/object_builder.h"
#include "tools/common/files.h"
#include "tools/common/process.h"

namespace lathe::runtime {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class ElfWriter : public testing::Test, protected ObjectBuilder {
 protected:
  std::string write() {
    std::string path = folder_.pathOf("object.o");
    tools::writeFile(path, writeElf(object));
    return path;
  }

  std::string inspect(const std::string& option) {
    const tools::ProcessResult result =
        tools::runToSuccess({LATHE_LLVM_TOOLS "/llvm-readelf", option, write()});
    EXPECT_EQ(result.errors, "");
    return result.output;
  }

  /// What a C++ program prints when the system's linker joins it to the object.
  std::string outputWith(std::string_view source) {
    const std::string driver = folder_.pathOf("driver.cpp");
    const std::string program = folder_.pathOf("program");
    tools::writeFile(driver, concat("#include <stdio.h>\n", source));
    const std::string compiler = LATHE_LLVM_TOOLS "/clang++";
    tools::runToSuccess({compiler, "-Wl,--fatal-warnings", driver, write(), "-o", program});
    return tools::runToSuccess({program}).output;
  }

 private:
  tools::ScratchFolder folder_;
};

TEST_F(ElfWriter, MarksEvenAnEmptyObject) {
  EXPECT_THAT(inspect("--string-dump=.comment"), HasSubstr("0] Lathe "));
  EXPECT_THAT(inspect("--sections"), HasSubstr(".note.GNU-stack"));
}

TEST_F(ElfWriter, ListsLocalsFirstAndOnlyTheSymbolsThatMatter) {
  const SymbolId hidden = calling("hidden", declare("used", Linkage::Weak));
  object.symbols[hidden].visibility = Visibility::Hidden;
  declare("unused");
  const SymbolId local = define("local", data(), {1, 2});
  object.symbols[local].linkage = Linkage::Internal;
  const std::string symbols = inspect("--symbols");
  EXPECT_THAT(symbols, ContainsRegex("3: 0+ +2 OBJECT +LOCAL +DEFAULT +2 local\n"
                                     " +4: 0+ +0 NOTYPE +WEAK +DEFAULT +UND used\n"
                                     " +5: 0+ +15 FUNC +GLOBAL +HIDDEN +1 hidden\n"));
  EXPECT_THAT(symbols, Not(HasSubstr("unused")));
}

TEST_F(ElfWriter, ReachesUnnamedSymbolsThroughTheirSection) {
  define("ahead", constants(), {1});
  pointer("p", data(), define("", constants(), {2, 3}), 1);
  EXPECT_THAT(inspect("--relocs"), ContainsRegex("R_X86_64_64 +0+ .rodata \\+ 9"));
}

TEST_F(ElfWriter, LinksCallsGotEntriesAndPointers) {
  define("ahead", constants(), {1});
  const SymbolId word = define("", constants(), {'o', 'k', 0});
  returningAddress("word", word);
  pointer("tail", data(), word, 1);
  calling("bang", declare("putchar"), '!');
  EXPECT_THAT(inspect("--relocs"), HasSubstr("R_X86_64_REX_GOTPCRELX"));
  EXPECT_THAT(inspect("--relocs"), HasSubstr("R_X86_64_PLT32"));
  EXPECT_EQ(outputWith(R"(extern "C" { char* word(); extern char* tail; void bang(); }
                          int main() { printf("%s %s", word(), tail); bang(); })"),
            "ok k!");
}

TEST_F(ElfWriter, OrdersInitializersByPriority) {
  const SymbolId print = declare("putchar");
  initializer(".init_array", print, 'b');
  initializer(".init_array.00101", print, 'a');
  initializer(".fini_array", print, 'z');
  EXPECT_EQ(outputWith("int main() { putchar('-'); }"), "ab-z");
}

TEST_F(ElfWriter, LetsExceptionsThrough) {
  calling("outer", calling("", declare("thrower"), 0, 300));
  EXPECT_EQ(outputWith(R"(extern "C" { void outer(); void thrower() { throw 7; } }
                          int main() { try { outer(); } catch (int n) { printf("%d", n); } })"),
            "7");
}

TEST_F(ElfWriter, EncodesEveryKindOfUnwindStep) {
  using enum UnwindStep::Kind;
  define("f", text(), Bytes(8));
  object.unwindSteps = {{1, FrameAt, 6, 4096}, {2, SavedAt, 3, 1024}, {3, Remember}, {4, Restore}};
  object.unwindEntries = {{.section = text(), .size = 8, .stepCount = 4}};
  EXPECT_THAT(inspect("--unwind"), ContainsRegex("DW_CFA_def_cfa: reg6 \\+4096.*"
                                                 "DW_CFA_offset_extended_sf: reg3 1024.*"
                                                 "DW_CFA_remember_state.*DW_CFA_restore_state"));
}

TEST_F(ElfWriter, GivesZeroedDataNoRoomInTheFile) {
  object.sections.add({.name = ".bss", .kind = SectionKind::Zeroed, .zeroedSize = 1 << 30});
  EXPECT_LT(writeElf(object).size(), 1024);
  EXPECT_THAT(inspect("--sections"), ContainsRegex(".bss +NOBITS +0+ [0-9a-f]+ 40000000"));
}

TEST_F(ElfWriter, NumbersMoreSectionsThanSixteenBitsCan) {
  for (int count = 0; count < 33'000; ++count) {
    const GroupId group = object.groups.add({.name = concat("group", count)});
    object.sections.add({.name = ".text", .group = group});
  }
  returning("last", 7);
  EXPECT_EQ(outputWith(R"(extern "C" int last(); int main() { printf("%d", last()); })"), "7");
}

TEST_F(ElfWriter, RefusesAnUndefinedInternalSymbol) {
  calling("f", declare("lost", Linkage::Internal));
  EXPECT_THROW(writeElf(object), Error);
}

}  // namespace
}  // namespace lathe::runtime
