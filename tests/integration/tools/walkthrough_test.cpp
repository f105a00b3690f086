// Each listing of docs/internals/walkthrough.md must be part of what its command prints.

#include <sstream>

#include "tests/integration/tools/tool_test.h"

namespace lathe::tools {
namespace {

std::vector<std::string> blocksAfter(const std::string& opening, const std::string& page) {
  std::vector<std::string> blocks;
  for (size_t at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    blocks.push_back(page.substr(at, page.find("```", at) - at));
  }
  return blocks;
}

using Walkthrough = ToolTest;

TEST_F(Walkthrough, QuotesTheCommand) {
  const std::string page = readFile(LATHE_SOURCE_DIR "/docs/internals/walkthrough.md");
  const std::string source = file("sum.ll", blocksAfter("```llvm\n", page).at(0));
  const std::vector<std::string> listings = blocksAfter("```console\n$ lathe compile sum.ll", page);
  EXPECT_FALSE(listings.empty());
  for (const std::string& listing : listings) {
    const size_t lineEnd = listing.find('\n');
    std::istringstream options(listing.substr(0, lineEnd));
    Words words = {"compile", source};
    for (std::string word; options >> word;) words.push_back(word);
    EXPECT_THAT(lathe(words).output, testing::HasSubstr(listing.substr(lineEnd + 1)));
  }
}

}  // namespace
}  // namespace lathe::tools
