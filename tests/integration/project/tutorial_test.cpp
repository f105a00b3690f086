// The C and C++ of the tutorials is taken from examples/, which other tests build and run.

#include <fstream>
#include <string>

#include <gtest/gtest.h>

namespace {

/// Without the indentation, which differs between a page and a function's body.
std::string unindented(const std::string& path) {
  std::ifstream file(LATHE_SOURCE_DIR "/" + path);
  std::string text;
  for (std::string line; std::getline(file, line);) {
    text += line.erase(0, line.find_first_not_of(' ')) + '\n';
  }
  return text;
}

void expectCodeFrom(const std::string& page, const std::string& language,
                    const std::string& example) {
  const std::string text = unindented(page);
  const std::string source = unindented(example + '.' + language);
  const std::string fence = "```" + language + '\n';
  size_t start = text.find(fence);
  EXPECT_NE(start, std::string::npos) << page << " has no " << language;
  for (; start != std::string::npos; start = text.find(fence, start)) {
    start += fence.size();
    const std::string code = text.substr(start, text.find("```", start) - start);
    EXPECT_NE(source.find(code), std::string::npos) << page << ":\n" << code;
  }
}

TEST(Tutorials, QuoteTheExamples) {
  for (const char* language : {"c", "cpp"}) {
    expectCodeFrom("docs/embedding.md", language, "examples/tutorial");
    expectCodeFrom("docs/orc.md", language, "examples/orc");
  }
}

}  // namespace
