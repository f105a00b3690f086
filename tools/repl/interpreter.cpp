#include "tools/repl/interpreter.h"

#include <utility>

#include "tools/repl/console.h"

namespace lathe::tools::repl {

Interpreter::Interpreter(const Command& command, Host& host, std::string inputName)
    : host_(host), inputName_(std::move(inputName)), workspace_(command, host) {}

void Interpreter::loadFile(const std::string& path) {
  attempt({}, [&] { load(workspace_, path); });
}

void Interpreter::addLine(std::string line) {
  for (const Entry& entry : reader_.add(std::move(line))) handle(entry);
}

void Interpreter::handle(const Entry& entry) {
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

void Interpreter::attempt(const Entry& entry, const std::function<void()>& work) {
  const auto complain = [&](const Error& error) {
    printError(error, entry.text.empty() ? "" : inputName_, entry.text, entry.firstLine);
  };
  const std::optional<std::string> ending = host_.attempt([&] {
    if (const Status status = guarded(work); !status) complain(status.error());
  });
  if (!ending) return;
  const bool isCall = entry.kind == Entry::Kind::Call;
  complain(
      Error(concat(isCall ? "the call " : "the entry ", *ending, "; memory is as it was before")));
}

}  // namespace lathe::tools::repl
