// MIR text of an earlier format must open, whole, in every later release. The files in
// tests/formats/1 were written by Lathe 0.1, but for short_forms.mir, which it read. Together they
// have nearly every opcode and keyword of that format. Never edit them.

#include <filesystem>
#include <regex>
#include <set>

#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

std::vector<std::string> filesOfFormat1() {
  std::vector<std::string> paths;
  for (const auto& file : std::filesystem::directory_iterator(LATHE_SOURCE_DIR "/tests/formats/1"))
    paths.push_back(file.path());
  std::ranges::sort(paths);
  return paths;
}

/// Opcodes, keywords, types and the names of symbols. Values and blocks may be numbered afresh.
std::set<std::string> wordsOf(const std::string& text) {
  const std::string plain = std::regex_replace(text, std::regex(R"(;.*|(%|bb\.)[\w.]+)"), "");
  const std::regex word(R"(\b[A-Za-z_]\w*)");
  return {std::sregex_token_iterator(plain.begin(), plain.end(), word), {}};
}

class Format1 : public ToolTest, public testing::WithParamInterface<std::string> {};

TEST_P(Format1, OpensWholeAndRuns) {
  const std::string& path = GetParam();
  const std::string text = readFile(path);
  const ProcessResult compiled = lathe({"compile", path, "--verify", "-o", pathOf("out")});
  ASSERT_EQ(compiled.status, 0) << compiled.errors;
  if (path.ends_with("short_forms.mir")) return;

  const char* stage = path.ends_with(".regbank.mir") ? "regbank" : "translate";
  const std::string printed = lathe({"compile", path, "--stop-after", stage}).output;
  EXPECT_THAT(wordsOf(printed), testing::IsSupersetOf(wordsOf(text)));
#ifdef __x86_64__
  if (path.find(".x86_64.") != std::string::npos && text.find("@main(") != std::string::npos)
    EXPECT_EQ(lathe({"run", path}).status, 0);
#endif
}

INSTANTIATE_TEST_SUITE_P(, Format1, testing::ValuesIn(filesOfFormat1()), [](const auto& test) {
  std::string name = std::filesystem::path(test.param).stem();
  std::ranges::replace(name, '.', '_');
  return name;
});

}  // namespace
}  // namespace lathe::tools
