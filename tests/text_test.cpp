// Runs one text test through the `lathe` command. Every .mir and .ll file under examples/ and
// tests/{golden,run}/ is one, named as in `ctest -R run/phi_lost_copy`.
// Its comments say which of four kinds it is.
//
// A run test defines `main`, which must return 0 and print exactly what these lines say, if any:
//     ; prints: 2 + 2 = 4
//   It is run in process at every level, and linked by the system's linker. Its text after each
//   stage must read back to the same text, and run too. For another CPU it is linked at each level
//   and run in an emulator. It is for both CPUs unless it says otherwise:
//     ; targets: aarch64 arm64-apple-macosx
//
// A golden test gives the command's arguments, to which the file is added:
//     ; lathe: compile --stop-after legalize
//   The output must match the comments that follow the line "; expected:" at the end of the file.
//   To write or refresh those, run the test with LATHE_UPDATE_TESTS=1, and read what it wrote.
//   Those in tests/golden/TARGET/ pin a port's selection patterns, with a small function for each.
//   `./dev refresh` rewrites them all, and those in tests/golden/stages/.
//
// An encoding test is allocated code, with what LLVM must disassemble beside each instruction. It
// names a port's table, all of whose rows it must use.
//     ; covers: isel/aarch64/instructions.def
//     $x0 = Add.8 $x1, 5    ; => add x0, x1, #5
//
// An error test must exit with status 1 and a message that holds the given text. It may give its
// own arguments too.
//     ; error: 3:12: error: '%x' is not defined

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "mir/stage.h"
#include "support/error.h"
#include "tools/common/diagnostic.h"
#include "tools/common/files.h"
#include "tools/common/process.h"

namespace lathe {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kExpectedMarker = "\n; expected:\n";
constexpr const char* kUpdateVariable = "LATHE_UPDATE_TESTS";

Words split(const std::string& text, char separator) {
  Words pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, separator);) pieces.push_back(piece);
  return pieces;
}

std::string withoutTrailingBlanks(std::string line) {
  line.erase(line.find_last_not_of(" \t\r") + 1);
  return line;
}

/// Editors strip blanks from the ends of lines, so no test can depend on them.
Words linesOf(const std::string& text) {
  Words lines = split(text, '\n');
  std::ranges::transform(lines, lines.begin(), withoutTrailingBlanks);
  return lines;
}

void expectSame(const Words& expected, const Words& found, std::string_view what) {
  const auto [wanted, got] = std::ranges::mismatch(expected, found);
  if (wanted == expected.end() && got == found.end()) return;
  fail(what, " differs in line ", wanted - expected.begin() + 1,
       "\n  expected: ", wanted == expected.end() ? "(the end)" : *wanted,
       "\n  found:    ", got == found.end() ? "(the end)" : *got);
}

/// Runs of blanks as one space, and nothing from `//` or ` # ` on, where LLVM puts its comments.
/// A local label is just `.L`.
std::string normalized(const std::string& instruction) {
  std::istringstream words(instruction);
  std::string text;
  for (std::string word; words >> word && word != "#" && !word.starts_with("//");) {
    if (const size_t label = word.find(".L"); label != std::string::npos) {
      word.erase(label + 2, word.find_first_of("(],", label) - (label + 2));
    }
    text += concat(text.empty() ? "" : " ", word);
  }
  return text;
}

/// A CPU other than this machine's.
struct Emulated {
  std::string target;
  Words launcher;
};

class TextTest {
 public:
  TextTest(std::string lathe, Words linker, std::string path, std::optional<Emulated> emulated)
      : lathe_(std::move(lathe)),
        linker_(std::move(linker)),
        path_(std::move(path)),
        text_(tools::readFile(path_)),
        emulated_(std::move(emulated)) {}

  void run() const {
    if (!directives("error").empty()) return checkError();
    if (!directives("lathe").empty()) return checkGolden();
    if (!directives("covers").empty()) return checkEncodings();
    emulated_ ? checkRunsEmulated() : checkRuns();
  }

 private:
  std::string beforeExpected() const { return text_.substr(0, text_.find(kExpectedMarker)); }

  /// What follows "; NAME: " on each line that starts so.
  Words directives(std::string_view name) const {
    const std::string start = concat("; ", name, ':');
    Words found;
    for (const std::string& line : linesOf(beforeExpected())) {
      if (line.starts_with(start))
        found.push_back(line.substr(std::min(line.size(), start.size() + 1)));
    }
    return found;
  }

  Words command(const std::string& arguments, const std::string& input) const {
    Words words = split(arguments, ' ');
    words.insert(words.begin(), lathe_);
    if (emulated_) words.insert(words.end(), {"--target", emulated_->target});
    words.push_back(input);
    return words;
  }

  static std::string outputOf(const Words& words, std::string_view input = "") {
    const tools::ProcessResult result = tools::runProcess(words, input);
    if (result.status == 0) return result.output;
    std::string line;
    for (const std::string& word : words) line += concat(word, ' ');
    fail(line, "ended with status ", result.status, '\n', result.output, result.errors);
  }

  void checkError() const {
    const Words arguments = directives("lathe");
    const tools::ProcessResult result =
        tools::runProcess(command(arguments.empty() ? "compile --emit asm" : arguments[0], path_));
    if (result.status != 1) fail("expected status 1, found ", result.status, '\n', result.errors);
    for (const std::string& message : directives("error")) {
      if (result.errors.find(message) != std::string::npos) continue;
      fail("expected a message with: ", message, "\nfound: ", result.errors);
    }
  }

  void checkGolden() const {
    std::string section;
    for (const std::string& arguments : directives("lathe")) {
      for (const std::string& line : linesOf(outputOf(command(arguments + " --verify", path_)))) {
        section += withoutTrailingBlanks("; " + line) + '\n';
      }
    }
    const std::string before = beforeExpected();
    if (std::getenv(kUpdateVariable) != nullptr) {
      return tools::writeFile(path_, concat(before, kExpectedMarker, section));
    }
    const size_t start = std::min(text_.size(), before.size() + kExpectedMarker.size());
    expectSame(linesOf(text_.substr(start)), linesOf(section),
               concat("the output, which ", kUpdateVariable, "=1 accepts,"));
  }

  void checkEncodings() const {
    constexpr std::string_view kArrow = "; => ";
    Words expected;
    for (const std::string& line : linesOf(text_)) {
      const size_t arrow = line.find(kArrow);
      if (arrow == std::string::npos) continue;
      for (const std::string& each : split(line.substr(arrow + kArrow.size()), ';')) {
        expected.push_back(normalized(each));
      }
    }
    Words found;
    for (const std::string& line :
         linesOf(outputOf(command("compile --verify --emit asm", path_)))) {
      if (line.starts_with('\t') && line[1] != '.') found.push_back(normalized(line));
    }
    expectSame(expected, found, "the disassembly");
    checkCoverage(concat(LATHE_SOURCE_DIR, '/', directives("covers")[0]));
  }

  void checkCoverage(const std::string& table) const {
    std::set<std::string> used;
    for (const std::string& line : linesOf(text_)) {
      for (const std::string& word : split(line.substr(0, line.find(';')), ' ')) {
        used.insert(word.substr(0, word.find('.')));
      }
    }
    for (const std::string& line : linesOf(tools::readFile(table))) {
      if (!line.starts_with("INSTRUCTION(") && !line.starts_with("VECTOR(")) continue;
      const size_t start = line.find('(') + 1;
      const std::string name = line.substr(start, line.find(',') - start);
      if (!used.contains(name)) fail("no instruction here has the row ", name);
    }
  }

  void expectPrints(const std::string& output, std::string_view how) const {
    expectSame(directives("prints"), linesOf(output), concat("the output ", how));
  }

  /// The test's text after a stage, which has been found to read back to itself. The optimiser
  /// would leave little of most tests for the later stages.
  std::string stableTextAfter(std::string_view stage) const {
    const std::string arguments =
        concat("compile --verify --stop-after ", stage, stage == "optimize" ? "" : " -O1");
    const std::string text = outputOf(command(arguments, path_));
    expectSame(linesOf(text), linesOf(outputOf(command(arguments, "-"), text)), "its copy");
    return text;
  }

  void checkRuns() const {
    for (const char* level : {"-O2", "-O1", "-O0"})
      expectPrints(outputOf(command(concat("run --verify ", level), path_)), concat("at ", level));
    expectPrints(outputWhenLinked("-O2", path_), "of the linked program");

    for (const std::string_view stage : mir::kStageNames) {
      if (stage == nameOf(mir::Stage::Emit)) break;
      const Status status = guarded([&] {
        expectPrints(outputOf(command("run --verify", "-"), stableTextAfter(stage)), "of its run");
      });
      if (!status) throw status.error().within(concat("in the text after ", stage));
    }
  }

  /// Going by way of the text of selected code tests that too.
  void checkRunsEmulated() const {
    expectPrints(outputWhenLinked("-O0", path_), "at -O0");
    expectPrints(outputWhenLinked("-O2", path_), "at -O2");
    expectPrints(outputWhenLinked("-O1", "-", stableTextAfter("select")), "at -O1");
  }

  std::string outputWhenLinked(std::string_view level, const std::string& path,
                               std::string_view input = "") const {
    const tools::ScratchFolder folder;
    const std::string object = folder.pathOf("test.o");
    const std::string program = folder.pathOf("test");
    Words compile = command(concat("compile --verify ", level), path);
    compile.insert(compile.end(), {"-o", object});
    outputOf(compile, input);
    Words link = linker_;
    link.insert(link.end(), {object, "-lm", "-latomic", "-o", program});
    outputOf(link);
    Words run = emulated_ ? emulated_->launcher : Words();
    run.push_back(program);
    return outputOf(run);
  }

  std::string lathe_;
  Words linker_;
  std::string path_;
  std::string text_;
  std::optional<Emulated> emulated_;
};

}  // namespace
}  // namespace lathe

int main(int argc, char** argv) {
  using namespace lathe;
  return tools::runTool("text-test", [&] {
    if (argc != 4 && argc != 6) fail("usage: text-test LATHE LINKER FILE [TARGET LAUNCHER]");
    std::optional<Emulated> emulated;
    if (argc == 6) emulated = {argv[4], split(argv[5], ' ')};
    TextTest(argv[1], split(argv[2], ' '), argv[3], emulated).run();
    return 0;
  });
}
