// Takes the REPL's lines, carries out the entries that they make, and prints what comes of each.
// A line may hold any bytes: a bad entry prints an error, and the next is taken as usual.
#pragma once

#include <functional>
#include <string>

#include "tools/repl/commands.h"
#include "tools/repl/entry.h"

namespace lathe::tools::repl {

class Interpreter {
 public:
  /// Errors give their place in `inputName`, unless that is empty. The host must outlive this.
  Interpreter(const Command& command, Host& host, std::string inputName);

  void loadFile(const std::string& path);
  /// The line comes without its end.
  void addLine(std::string line);
  /// These two end an unfinished entry.
  void finishEntry() { handle(reader_.take()); }
  void dropEntry() { reader_.take(); }

  bool isUnfinished() const { return reader_.isUnfinished(); }
  bool hasQuit() const { return sequel_ == Sequel::Quit; }
  const Workspace& workspace() const { return workspace_; }

 private:
  void handle(const Entry& entry);
  void attempt(const Entry& entry, const std::function<void()>& work);

  Host& host_;
  std::string inputName_;
  Workspace workspace_;
  EntryReader reader_;
  Sequel sequel_ = Sequel::GoOn;
};

}  // namespace lathe::tools::repl
