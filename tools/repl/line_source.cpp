#include "tools/repl/line_source.h"

#include <histedit.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "support/error.h"
#include "tools/common/input_format.h"
#include "tools/repl/interrupts.h"

namespace lathe::tools::repl {
namespace {

class Pipe final : public LineSource {
 public:
  Event read(std::string& line, bool /*isContinued*/) override {
    line.clear();
    int byte = std::getchar();
    if (std::exchange(followsReturn_, false) && byte == '\n') byte = std::getchar();
    if (byte == EOF) return Event::End;
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = std::getchar()) {
      if (byte == 0) fail("the input is UTF-16 or binary; it must be text in UTF-8");
      line += static_cast<char>(byte);
    }
    followsReturn_ = byte == '\r';
    line = std::string(withoutByteOrderMark(line));
    return Event::Line;
  }

 private:
  bool followsReturn_ = false;
};

/// Empty if there is no place for it.
std::string makeHistoryPath() {
  const char* const state = std::getenv("XDG_STATE_HOME");
  const char* const home = std::getenv("HOME");
  const bool hasState = state != nullptr && *state == '/';
  if (!hasState && home == nullptr) return "";
  const std::string folder =
      hasState ? concat(state, "/lathe") : concat(home, "/.local/state/lathe");
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  return error ? "" : folder + "/history";
}

bool hasTypeAhead() {
  int count = 0;
  return ioctl(STDIN_FILENO, FIONREAD, &count) == 0 && count > 0;
}

class Terminal final : public LineSource {
 public:
  Terminal(Completer completer, bool hasColour)
      : completer_(std::move(completer)), hasColour_(hasColour) {
    constexpr int kHistorySize = 1000;
    if (!editor_ || !history_) fail("cannot set up the line editor");
    history(history_.get(), &event_, H_SETSIZE, kHistorySize);
    history(history_.get(), &event_, H_SETUNIQUE, 1);
    history(history_.get(), &event_, H_LOAD, historyPath_.c_str());

    EditLine* const editor = editor_.get();
    el_set(editor, EL_CLIENTDATA, this);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, history_.get());
    el_set(editor, EL_PROMPT_ESC, +[](EditLine* asker) { return of(asker).prompt_.data(); }, '\1');
    el_set(
        editor, EL_ADDFN, "lathe-complete", "Complete a word",
        +[](EditLine* asker, int /*key*/) { return of(asker).complete(); });
    el_set(editor, EL_BIND, "^I", "lathe-complete", nullptr);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    el_set(editor, EL_BIND, "\033[3~", "ed-delete-next-char", nullptr);
    el_source(editor, nullptr);
  }

  Event read(std::string& line, bool isContinued) override {
    isContinued_ = isContinued;
    const char* const words = isContinued ? "  ..." : "lathe>";
    prompt_ = hasColour_ ? concat("\1\033[1;32m\1", words, "\1\033[0m\1 ") : concat(words, ' ');
    if (isContinued) prompt_ += ' ';
    int count = 0;
    errno = 0;
    const char* const text = el_gets(editor_.get(), &count);
    const bool isCut = text == nullptr && count < 0 && errno == EINTR;
    if (const bool isInterrupt = takeInterrupt() || isCut; isInterrupt || text == nullptr) {
      std::putchar('\n');
      return isInterrupt ? Event::Interrupt : Event::End;
    }
    line = text;
    line.erase(line.find_last_not_of("\r\n") + 1);
    if (!line.empty()) {
      history(history_.get(), &event_, H_ENTER, line.c_str());
      history(history_.get(), &event_, H_SAVE, historyPath_.c_str());
    }
    return Event::Line;
  }

 private:
  static Terminal& of(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *static_cast<Terminal*>(self);
  }

  unsigned char insert(const std::string& text) {
    el_insertstr(editor_.get(), text.c_str());
    return CC_REFRESH;
  }

  unsigned char complete() {
    const LineInfo* const info = el_line(editor_.get());
    const std::string line(info->buffer, info->cursor);
    // A tab that indents, or that comes in pasted code, asks for nothing.
    if (line.find_first_not_of(' ') == std::string::npos || (isContinued_ && hasTypeAhead())) {
      return insert("  ");
    }
    const size_t start = line.find_last_of(" (,=") + 1;
    const std::string word = line.substr(start);
    std::vector<std::string> choices = completer_(line.substr(0, start), word);
    std::erase_if(choices, [&](const std::string& choice) { return !choice.starts_with(word); });
    if (choices.empty()) return CC_REFRESH_BEEP;

    std::ranges::sort(choices);
    choices.erase(std::ranges::unique(choices).begin(), choices.end());
    const std::string& first = choices.front();
    const std::string common(first.begin(), std::ranges::mismatch(first, choices.back()).in1);
    if (common.size() > word.size()) return insert(common.substr(word.size()));
    if (choices.size() == 1) return CC_REFRESH;
    list(choices);
    return CC_REDISPLAY;
  }

  static void list(const std::vector<std::string>& choices) {
    constexpr size_t kMostListed = 100;
    std::string text = "\n";
    for (size_t at = 0; at < std::min(choices.size(), kMostListed); ++at)
      text += choices[at] + "  ";
    if (choices.size() > kMostListed) text += concat("and ", choices.size() - kMostListed, " more");
    std::puts(text.c_str());
  }

  Completer completer_;
  bool hasColour_;
  bool isContinued_ = false;
  std::string prompt_;
  std::string historyPath_ = makeHistoryPath();
  HistEvent event_ = {};
  std::unique_ptr<::History, decltype(&history_end)> history_{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{
      el_init_fd("lathe", stdin, stdout, stderr, interruptibleInput(), STDOUT_FILENO,
                 STDERR_FILENO),
      el_end};
};

}  // namespace

std::unique_ptr<LineSource> linesFromPipe() { return std::make_unique<Pipe>(); }

std::unique_ptr<LineSource> linesFromTerminal(Completer completer, bool hasColour) {
  // Without a locale that has them, the editor drops all characters beyond ASCII.
  std::setlocale(LC_CTYPE, "");
  if (MB_CUR_MAX == 1) std::setlocale(LC_CTYPE, "C.UTF-8");
  return std::make_unique<Terminal>(std::move(completer), hasColour);
}

}  // namespace lathe::tools::repl
