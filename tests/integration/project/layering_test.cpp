// Each folder may include only what lies below it in the architecture.

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <string>

#include <gtest/gtest.h>

namespace {

namespace fs = std::filesystem;

using Names = std::set<std::string>;

Names with(Names names, const Names& more) {
  names.insert(more.begin(), more.end());
  return names;
}

/// For each folder, the folders and libraries that it may use. The longest match decides.
std::map<std::string, Names> allowedUses() {
  const Names mir = {"support", "mir"};
  const Names isel = with(mir, {"opt", "regbank", "regalloc", "runtime", "isel", "asmjit"});
  const Names jit = with(isel, {"jit", "lathe"});
  const Names llvm = with(jit, {"jit/llvm", "llvm", "llvm-c"});
  return {{"support", {"support"}},
          {"mir", mir},
          {"opt", with(mir, {"opt"})},
          {"regbank", with(mir, {"regbank"})},
          {"regalloc", with(mir, {"regalloc"})},
          {"runtime", {"support", "runtime", "asmjit"}},
          {"isel", isel},
          {"jit", jit},
          {"jit/include", {"lathe"}},
          {"jit/include/lathe/mcjit.h", {"lathe", "llvm"}},
          {"jit/include/lathe/orc.h", {"lathe", "llvm"}},
          {"jit/include/lathe/orc_c.h", {"lathe", "llvm-c"}},
          {"jit/llvm", llvm},
          {"tools", with(llvm, {"tools"})}};
}

/// The longest of `names` that is `path` or a folder above it, or an empty string.
std::string ownerOf(fs::path path, const Names& names) {
  while (path.has_relative_path() && !names.contains(path)) path = path.parent_path();
  return path.has_relative_path() ? path : "";
}

/// The path in an #include line, or an empty string for any other line.
std::string includedBy(const std::string& line) {
  if (!line.starts_with("#include")) return "";
  const size_t start = line.find_first_of("<\"") + 1;
  return line.substr(start, line.find_first_of(">\"", start) - start);
}

TEST(Layering, NoFileIncludesWhatItsFolderMayNotUse) {
  const std::map<std::string, Names> allowed = allowedUses();
  Names folders;
  for (const auto& [folder, uses] : allowed) folders.insert(folder);
  const Names usable = with(allowed.at("tools"), {"bench", "tests", "gtest", "gmock", ".."});

  const fs::path root = LATHE_SOURCE_DIR;
  unsigned checked = 0;
  for (const std::string& folder : folders) {
    if (folder.find('/') != std::string::npos) continue;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / folder)) {
      if (!entry.is_regular_file()) continue;
      const fs::path file = entry.path().lexically_relative(root);
      std::ifstream lines(entry.path());
      for (std::string line; std::getline(lines, line);) {
        const std::string used = ownerOf(includedBy(line), usable);
        if (used.empty()) continue;
        EXPECT_TRUE(allowed.at(ownerOf(file, folders)).contains(used)) << file << ": " << line;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 100);
}

}  // namespace
