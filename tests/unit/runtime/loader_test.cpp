#include "runtime/loader/loader.h"

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <sstream>
#include <stdexcept>

#include <gmock/gmock.h>

#include "runtime/loader/process_symbols.h"
#include "support/error.h"
#include "tests/unit/runtime/object_builder.h"
#include "tools/common/files.h"

namespace lathe::runtime {
namespace {

using testing::HasSubstr;

/// What `record` was called with. Machine code can reach nothing but a global.
std::string recorded;

int record(int letter) {
  recorded += static_cast<char>(letter);
  return letter + 1;
}

void throwError() { throw std::runtime_error("from the host"); }

/// As /proc/self/maps gives them, such as "r-x"; empty where nothing is mapped.
std::string permissionsAt(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  std::istringstream maps(tools::readFile("/proc/self/maps"));
  for (std::string line; std::getline(maps, line);) {
    const uint64_t start = std::stoull(line, nullptr, 16);
    const uint64_t end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
    if (start <= address && address < end) return line.substr(line.find(' ') + 1, 3);
  }
  return "";
}

class Loader : public testing::Test {
 protected:
  Image load() {
    recorded.clear();
    const std::vector<Object> objects = {first.object, second.object};
    return {objects, [&](const std::string& name) { return host[name]; }};
  }

  std::string loadError() {
    const Result<Image> image = guarded([&] { return load(); });
    return image ? "" : image.error().message();
  }

  template <typename T = int>
  static T call(const Image& image, const std::string& name) {
    return reinterpret_cast<T (*)()>(image.find(name))();
  }

  ObjectBuilder first;
  ObjectBuilder second;
  /// The test program lies terabytes away from fresh mappings.
  std::map<std::string, void*> host = {{"record", reinterpret_cast<void*>(&record)},
                                       {"throwError", reinterpret_cast<void*>(&throwError)},
                                       {"recorded", &recorded}};
};

TEST_F(Loader, CallsAFarHostFunction) {
  first.calling("f", first.declare("record"), 'a');
  const Image image = load();
  const auto distance = static_cast<char*>(image.find("f")) - static_cast<char*>(host["record"]);
  ASSERT_FALSE(fitsInt32(distance));
  EXPECT_EQ(call(image, "f"), 'b');
}

TEST_F(Loader, GivesTheTrueAddressOfFarAndNearSymbols) {
  first.returningAddress("far", first.declare("recorded"));
  first.returningAddress("near", first.declare("datum"));
  second.define("datum", second.data(), {1});
  const Image image = load();
  EXPECT_EQ(call<void*>(image, "far"), &recorded);
  EXPECT_EQ(call<void*>(image, "near"), image.find("datum"));
}

TEST_F(Loader, RefusesAShortReferenceToAFarSymbol) {
  first.define("d", first.data(), {0, 0, 0, 0},
               {{0, 0, first.declare("recorded"), RelocationKind::Relative32}});
  EXPECT_EQ(loadError(), "symbol 'recorded' is out of reach of a 32-bit reference");
}

TEST_F(Loader, AppliesAddends) {
  first.pointer("p", first.data(), first.define("bytes", first.constants(), {1, 2, 3}), 2);
  const Image image = load();
  EXPECT_EQ(**static_cast<uint8_t**>(image.find("p")), 3);
}

TEST_F(Loader, PrefersAStrongDefinitionEvenInTheWeakOnesObject) {
  const SymbolId weak = first.returning("f", 1);
  first.object.symbols[weak].linkage = Linkage::Weak;
  first.calling("caller", weak);
  second.returning("f", 2);
  const Image image = load();
  EXPECT_EQ(call(image, "f"), 2);
  EXPECT_EQ(call(image, "caller"), 2);
}

TEST_F(Loader, KeepsInternalSymbolsApart) {
  const SymbolId internal = first.returning("f", 1);
  first.object.symbols[internal].linkage = Linkage::Internal;
  first.calling("caller", internal);
  second.returning("f", 2);
  const Image image = load();
  EXPECT_EQ(call(image, "caller"), 1);
  EXPECT_EQ(call(image, "f"), 2);
}

TEST_F(Loader, ResolvesAMissingWeakSymbolToNull) {
  const SymbolId missing = first.declare("missing", Linkage::Weak);
  first.returningAddress("f", missing);
  first.calling("neverCalled", missing);
  EXPECT_EQ(call<void*>(load(), "f"), nullptr);
}

TEST_F(Loader, NamesEveryBadSymbolAtOnce) {
  first.calling("twice", first.declare("b"));
  first.declare("unused");
  second.calling("twice", second.declare("a"));
  EXPECT_EQ(loadError(), "duplicate symbol 'twice'; unresolved symbols 'a', 'b'");
}

TEST_F(Loader, ProtectsEachKindOfSectionAndFreesItAll) {
  const SymbolId code = first.returning("code", 0);
  first.define("constant", first.constants(), {1});
  first.pointer("table", first.object.sectionNamed(".data.rel.ro", SectionKind::ReadOnlyAfterLoad),
                code);
  first.define("variable", first.data(), {1});
  std::optional<Image> image = load();
  EXPECT_EQ(permissionsAt(image->find("code")), "r-x");
  EXPECT_EQ(permissionsAt(image->find("constant")), "r--");
  EXPECT_EQ(permissionsAt(image->find("table")), "r--");
  EXPECT_EQ(permissionsAt(image->find("variable")), "rw-");
  void* const page = image->find("code");
  image.reset();
  unsigned char isResident = 0;
  mincore(page, 1, &isResident);
  EXPECT_EQ(isResident, 0);
}

TEST_F(Loader, AlignsAndZeroesBeyondAPage) {
  constexpr Align kAlign(1 << 20);
  const SectionId zeros = first.object.sections.add(
      {.name = ".bss", .kind = SectionKind::Zeroed, .align = kAlign, .zeroedSize = 100000});
  first.object.symbols.add({.name = "zeros", .section = zeros});
  const Image image = load();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(image.find("zeros")) % kAlign.bytes(), 0);
  EXPECT_EQ(static_cast<char*>(image.find("zeros"))[99999], 0);
}

TEST_F(Loader, ReportsDataThatCannotBeMapped) {
  first.object.sections.add({.kind = SectionKind::Zeroed, .zeroedSize = uint64_t{1} << 55});
  EXPECT_THAT(loadError(), HasSubstr("cannot map"));
  first.object.sections.add({.kind = SectionKind::Zeroed, .zeroedSize = UINT64_MAX});
  EXPECT_THAT(loadError(), HasSubstr("too large"));
}

TEST_F(Loader, RunsInitializersInOrderOfPriority) {
  const SymbolId inFirst = first.declare("record");
  const SymbolId inSecond = second.declare("record");
  first.initializer(".init_array", inFirst, 'c');
  first.initializer(".init_array.00200", inFirst, 'b');
  second.initializer(".init_array.00101", inSecond, 'a');
  second.initializer(".init_array", inSecond, 'd');
  first.initializer(".fini_array.00101", inFirst, 'z');
  first.initializer(".fini_array", inFirst, 'y');
  second.initializer(".fini_array", inSecond, 'x');
  std::optional<Image> image = load();
  EXPECT_EQ(recorded, "");
  image->runConstructors();
  EXPECT_EQ(recorded, "abcd");
  image.reset();
  EXPECT_EQ(recorded, "abcdxyz");
}

TEST_F(Loader, RunsNoDestructorsWithoutTheConstructors) {
  first.initializer(".fini_array", first.declare("record"), 'x');
  load();
  EXPECT_EQ(recorded, "");
}

TEST_F(Loader, LetsExceptionsThroughEveryObject) {
  // The padding takes each of DWARF's ways to advance.
  SymbolId callee = second.declare("throwError");
  for (const uint32_t nops : {0, 100, 1000}) callee = second.calling("", callee, 0, nops);
  second.calling("inner", callee, 0, 70000);
  first.calling("outer", first.declare("inner"));
  EXPECT_THROW(call(load(), "outer"), std::runtime_error);
}

TEST_F(Loader, LeavesDataThatLooksLikeALoadFromAGotEntry) {
  const SymbolId near = first.returning("near", 1);
  first.define("d", first.constants(), {0x8b, 0, 0, 0, 0, 0},
               {{2, 0, near, RelocationKind::X86GotLoad}});
  const Image image = load();
  EXPECT_EQ(*static_cast<uint8_t*>(image.find("d")), 0x8b);
}

TEST_F(Loader, WritesAnyNameAsOneLineOfTextForPerf) {
  using namespace std::string_literals;
  first.returning("<&\"\r\n\0 größe€😀 \xff\xc0\x80\xc2\x85\xed\xa0\x80\xe2\x82"s, 1);
  const std::string path = concat("/tmp/perf-", getpid(), ".map");
  const Image image({&first.object, 1}, findInProcess, {.writesPerfMap = true});
  EXPECT_THAT(tools::readFile(path),
              testing::EndsWith(R"( 6 <&"\0D\0A\00 größe€😀 \FF\C0\80\C2\85\ED\A0\80\E2\82)"
                                "\n"));
  std::filesystem::remove(path);
}

TEST(Object, FindsEachOfManySectionsByNameAndKind) {
  Object object;
  const auto named = [&](unsigned number) {
    return object.sectionNamed(concat(number / 2),
                               number % 2 == 0 ? SectionKind::Code : SectionKind::ReadOnly);
  };
  for (int round = 0; round < 2; ++round) {
    for (unsigned number = 0; number < 100'000; ++number) ASSERT_EQ(named(number).index(), number);
  }
}

TEST(ProcessSymbols, IncludeWhatALinkerWouldAdd) {
  for (const char* name : {"printf", "stdout", "cbrt", "atexit", "pthread_atfork", "__divti3",
                           "__powidf2", "__addtf3", "__atomic_load_16", "__cpu_model"}) {
    EXPECT_NE(findInProcess(name), nullptr) << name;
  }
  EXPECT_EQ(findInProcess("no_such_symbol"), nullptr);
}

}  // namespace
}  // namespace lathe::runtime
