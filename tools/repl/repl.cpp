#include "tools/repl/repl.h"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "runtime/loader/process_symbols.h"
#include "support/version.h"
#include "tools/repl/checkpoints.h"
#include "tools/repl/console.h"
#include "tools/repl/interpreter.h"
#include "tools/repl/line_source.h"
#include "tools/repl/live_code.h"

namespace lathe::tools::repl {
namespace {

class ThisProcess final : public Host {
 public:
  explicit ThisProcess(bool isInterruptible) : checkpoints_(isInterruptible) {}

  bool provides(const std::string& name) const override {
    return runtime::findInProcess(name) != nullptr;
  }
  Source read(const std::string& path) override { return readSource(path); }
  Names add(runtime::Object object, const Names& called, const Names& unrelated) override {
    return code_.add(std::move(object), called, unrelated);
  }
  void call(const runtime::Object& object, const std::string& name, void* argument) override {
    code_.call(object, name, argument);
  }
  std::optional<std::string> attempt(const std::function<void()>& work) override {
    return checkpoints_.attempt(work);
  }

 private:
  Checkpoints checkpoints_;
  LiveCode code_;
};

std::unique_ptr<LineSource> openInput(bool isInteractive, const Workspace& workspace) {
  if (!isInteractive) return linesFromPipe();
  return linesFromTerminal(std::bind_front(completionsFor, std::cref(workspace)),
                           takesColour(STDOUT_FILENO));
}

}  // namespace

void run(const Command& command) {
  // A crash must lose no output, and leave the input where its heir expects it.
  std::setvbuf(stdin, nullptr, _IONBF, 0);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const bool isInteractive = isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0;
  ThisProcess host(isInteractive);
  Interpreter interpreter(command, host, isInteractive ? "" : "<stdin>");
  if (isInteractive) {
    printRemark(concat(kProducer, " for ", nameOf(interpreter.workspace().target),
                       ". Type :help for help."));
  }
  for (const std::string& path : command.inputs) interpreter.loadFile(path);

  using enum LineSource::Event;
  const std::unique_ptr<LineSource> lines = openInput(isInteractive, interpreter.workspace());
  std::string line;
  for (LineSource::Event event = Line; event != End && !interpreter.hasQuit();) {
    event = lines->read(line, interpreter.isUnfinished());
    switch (event) {
      case Line: interpreter.addLine(line); break;
      case Interrupt: interpreter.dropEntry(); break;
      case End: interpreter.finishEntry(); break;
    }
    if (!isInteractive && std::ferror(stdout) != 0) fail("cannot write to standard output");
  }
}

}  // namespace lathe::tools::repl
