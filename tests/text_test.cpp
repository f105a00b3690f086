// Runs one text test through the `lathe` command. Every .mir and .ll file under examples/ and
// tests/{stages,run,ir,errors}/ is one, named as in `ctest -R run/phi_lost_copy`. Its comments say
// which of three kinds it is.
//
// A run test defines `main`, which must return 0 and print exactly what these lines say, if any:
//     ; prints: 2 + 2 = 4
//   It is run in process at -O2 and -O0, and linked by the system's linker. Its text after each
//   stage must read back to the same text, and run too.
//
// A golden test gives the command's arguments, to which the file is added:
//     ; lathe: compile --stop-after legalize
//   The output must match the comments that follow the line "; expected:" at the end of the file.
//   To write or refresh those, run the test with LATHE_UPDATE_TESTS=1, and read what it wrote.
//
// An error test must exit with status 1 and a message that holds the given text. It may give its
// own arguments too.
//     ; error: 3:12: error: '%x' is not defined

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

#include "mir/stage.h"
#include "support/error.h"
#include "tools/files.h"
#include "tools/process.h"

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

class TextTest {
 public:
  TextTest(std::string lathe, std::string linker, std::string path)
      : lathe_(std::move(lathe)),
        linker_(std::move(linker)),
        path_(std::move(path)),
        text_(tools::readFile(path_)) {}

  void run() const {
    if (!directives("error").empty()) return checkError();
    if (!directives("lathe").empty()) return checkGolden();
    checkRuns();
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

  void checkRuns() const {
    const auto expectPrints = [&](const std::string& output, std::string_view how) {
      expectSame(directives("prints"), linesOf(output), concat("the output ", how));
    };
    expectPrints(outputOf(command("run --verify -O2", path_)), "at -O2");
    expectPrints(outputOf(command("run --verify -O0", path_)), "at -O0");
    expectPrints(outputWhenLinked(), "of the linked program");

    for (const std::string_view stage : mir::kStageNames) {
      if (stage == nameOf(mir::Stage::Emit)) break;
      const Status status = guarded([&] {
        const std::string arguments = concat("compile --verify --stop-after ", stage);
        const std::string text = outputOf(command(arguments, path_));
        expectSame(linesOf(text), linesOf(outputOf(command(arguments, "-"), text)), "its copy");
        expectPrints(outputOf(command("run --verify", "-"), text), "of its run");
      });
      if (!status) throw status.error().within(concat("in the text after ", stage));
    }
  }

  std::string outputWhenLinked() const {
    const tools::ScratchFolder folder;
    const std::string object = folder.pathOf("test.o");
    const std::string program = folder.pathOf("test");
    outputOf({lathe_, "compile", "--verify", path_, "-o", object});
    outputOf({linker_, object, "-lm", "-o", program});
    return outputOf({program});
  }

  std::string lathe_;
  std::string linker_;
  std::string path_;
  std::string text_;
};

}  // namespace
}  // namespace lathe

int main(int argc, char** argv) {
  const lathe::Status status = lathe::guarded([&] {
    if (argc != 4) lathe::fail("usage: text-test LATHE C_COMPILER FILE");
    lathe::TextTest(argv[1], argv[2], argv[3]).run();
  });
  if (!status) std::fprintf(stderr, "%s\n", status.error().what());
  return status ? 0 : 1;
}
