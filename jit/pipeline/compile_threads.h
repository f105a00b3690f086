// Compiles a module's functions on several threads. The caller's thread is one of them: it goes on
// making functions, and helps when the others fall behind. The others exist only while a module is
// being compiled, and take no signals.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "jit/pipeline/pass_runner.h"

namespace lathe::jit {

class CompileThreads {
 public:
  struct Task {
    /// Counts the tasks. Of several failures, the earliest is reported.
    size_t order = 0;
    mir::Function* function = nullptr;
    isel::CompiledFunction* output = nullptr;
    /// See `PassRunner::run`.
    std::optional<opt::Agenda> afterEarly;
    /// The function, if it is to become a spare afterwards.
    std::unique_ptr<mir::Function> owned;
  };

  /// `own` is the runner of the caller's thread.
  CompileThreads(Arch arch, PassRunner& own) : arch_(arch), own_(own) {}

  void begin(const PipelineOptions& options, const opt::ModuleFacts& facts);
  std::unique_ptr<mir::Function> takeSpare();
  /// May throw the failure of this task or an earlier one.
  void submit(Task task);
  /// Returns when every task is done and the threads have ended, or throws the earliest failure.
  /// It must follow `begin`, whatever happens in between.
  void wait();

 private:
  using Lock = std::unique_lock<std::mutex>;
  enum class Pick : uint8_t { Smallest, Largest };

  void startThread();
  void work(std::unique_ptr<PassRunner>& runner);
  void runNext(Pick pick, PassRunner& runner, Lock& lock);
  void joinThreads();

  Arch arch_;
  PassRunner& own_;
  const PipelineOptions* options_ = nullptr;
  const opt::ModuleFacts* facts_ = nullptr;
  std::vector<std::thread> threads_;
  size_t mostThreads_ = 0;
  /// One for each thread. They keep their memory from one module to the next.
  std::deque<std::unique_ptr<PassRunner>> runners_;

  /// Guards all that follows.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Task> queue_;
  size_t queuedInsts_ = 0;
  std::vector<std::unique_ptr<mir::Function>> spares_;
  bool isClosed_ = false;
  std::exception_ptr failure_;
  size_t failedOrder_ = SIZE_MAX;
};

}  // namespace lathe::jit
