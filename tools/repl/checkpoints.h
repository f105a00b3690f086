// Lets a process outlive any crash. Before each piece of work it forks a standby, which takes over
// if the work ends the process. So memory is then as it was before, however much was overwritten.
// The process that was started only waits, since the shell waits for it.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <optional>
#include <string>

namespace lathe::tools::repl {

class Checkpoints {
 public:
  /// Returns in a new process. This one ends as the last of its heirs does.
  /// If `isInterruptible`, Ctrl-C ends the work in hand and nothing else.
  explicit Checkpoints(bool isInterruptible);

  /// If `work` ends the process, returns in the standby, with words such as "crashed: Aborted".
  std::optional<std::string> attempt(const std::function<void()>& work);

 private:
  [[noreturn]] void supervise(pid_t worker, int verdicts) const;
  std::string awaitTakeover() const;
  void endWithSupervisor() const;

  bool isInterruptible_;
  pid_t supervisor_;
  /// In memory that all the processes share. 0 between pieces of work.
  std::atomic<pid_t>* standby_ = nullptr;
  /// Where a standby reads how the worker ended.
  int verdicts_ = -1;
};

}  // namespace lathe::tools::repl
