#include "tools/repl/repl.h"

#include <unistd.h>

#include <cstdio>

#include "support/version.h"
#include "tools/repl/checkpoints.h"
#include "tools/repl/commands.h"
#include "tools/repl/console.h"
#include "tools/repl/entry.h"
#include "tools/repl/line_source.h"

namespace lathe::tools::repl {
namespace {

class Repl {
 public:
  explicit Repl(const Command& command) : workspace_(command), checkpoints_(isInteractive_) {}

  void run(const std::vector<std::string>& files) {
    if (isInteractive_)
      printRemark(concat(kProducer, " for ", nameOf(workspace_.target), ". Type :help for help."));
    for (const std::string& path : files) attempt({}, [&] { load(workspace_, path); });

    const std::unique_ptr<LineSource> lines = openInput();
    EntryReader reader;
    std::string line;
    while (sequel_ == Sequel::GoOn) {
      const LineSource::Event event = lines->read(line, reader.isUnfinished());
      if (event == LineSource::Event::Line) {
        for (const Entry& entry : reader.add(line)) handle(entry);
        continue;
      }
      const Entry unfinished = reader.take();
      if (event == LineSource::Event::End) return handle(unfinished);
    }
  }

 private:
  std::unique_ptr<LineSource> openInput() const {
    if (!isInteractive_) return linesFromPipe();
    return linesFromTerminal(std::bind_front(completionsFor, std::cref(workspace_)),
                             takesColour(STDOUT_FILENO));
  }

  void handle(const Entry& entry) {
    switch (entry.kind) {
      case Entry::Kind::Aside: return;
      case Entry::Kind::Preamble: return workspace_.scope.addPreamble(entry.text);
      case Entry::Kind::Command:
        return attempt(entry, [&] { sequel_ = runCommand(workspace_, entry.text); });
      case Entry::Kind::Definition:
        return attempt(entry, [&] { printReport(workspace_.define(entry.text)); });
      case Entry::Kind::Call:
        return attempt(entry, [&] {
          const std::string results = workspace_.evaluate(entry.text);
          if (!results.empty()) print(results + '\n');
        });
    }
  }

  void attempt(const Entry& entry, const std::function<void()>& work) {
    const auto complain = [&](const Error& error) {
      printError(error, isInteractive_ || entry.text.empty() ? "" : "<stdin>", entry.text,
                 entry.firstLine);
    };
    const std::optional<std::string> ending = checkpoints_.attempt([&] {
      if (const Status status = guarded(work); !status) complain(status.error());
    });
    if (!ending) return;
    const bool isCall = entry.kind == Entry::Kind::Call;
    complain(Error(
        concat(isCall ? "the call " : "the entry ", *ending, "; memory is as it was before")));
  }

  const bool isInteractive_ = isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
  Workspace workspace_;
  Checkpoints checkpoints_;
  Sequel sequel_ = Sequel::GoOn;
};

}  // namespace

void run(const Command& command) {
  // A crash must lose no output, and leave the input where its heir expects it.
  std::setvbuf(stdin, nullptr, _IONBF, 0);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  Repl(command).run(command.inputs);
}

}  // namespace lathe::tools::repl
