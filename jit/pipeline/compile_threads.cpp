#include "jit/pipeline/compile_threads.h"

#include <algorithm>
#include <csignal>
#include <system_error>

namespace lathe::jit {
namespace {

/// Starting a thread takes about as long as compiling this many instructions.
constexpr size_t kInstsPerThread = 500;
/// The tasks that may wait for each thread. More would let a large function start sooner, but would
/// leave the caches before their turn.
constexpr size_t kBacklog = 8;
/// Each thread takes a stack and memory for its passes.
constexpr size_t kMostThreads = 256;

size_t sizeOf(const CompileThreads::Task& task) { return task.function->insts.size(); }

/// A thread inherits its mask, and the host's signals are meant for the host's threads.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

void CompileThreads::begin(const PipelineOptions& options, const opt::ModuleFacts& facts) {
  options_ = &options;
  facts_ = &facts;
  mostThreads_ = std::min<size_t>(options.threads, kMostThreads) - 1;
  // So that a thread can hand a function back without allocating.
  spares_.reserve((kBacklog + 2) * (mostThreads_ + 1));
}

std::unique_ptr<mir::Function> CompileThreads::takeSpare() {
  const Lock lock(mutex_);
  if (spares_.empty()) return std::make_unique<mir::Function>();
  std::unique_ptr<mir::Function> spare = std::move(spares_.back());
  spares_.pop_back();
  return spare;
}

void CompileThreads::submit(Task task) {
  Lock lock(mutex_);
  queuedInsts_ += sizeOf(queue_.emplace_back(std::move(task)));
  changed_.notify_one();
  if (threads_.size() < std::min({mostThreads_, queue_.size(), queuedInsts_ / kInstsPerThread}))
    startThread();
  // The caller has more functions to make, so it must not be kept long. Until there is enough work
  // for a thread, it lets the tasks gather.
  const bool gathers = threads_.empty() && mostThreads_ != 0 && queue_.size() <= 4 * kBacklog;
  while (!gathers && queue_.size() > kBacklog * threads_.size())
    runNext(Pick::Smallest, own_, lock);
  if (!failure_) return;
  lock.unlock();
  wait();
}

void CompileThreads::startThread() {
  if (runners_.size() == threads_.size()) runners_.emplace_back();
  const BlockedSignals blocked;
  try {
    threads_.emplace_back([this, &runner = runners_[threads_.size()]] { work(runner); });
  } catch (const std::system_error&) {
    // The system has no more threads to give, and those that there are do the work.
    mostThreads_ = threads_.size();
  }
}

void CompileThreads::work(std::unique_ptr<PassRunner>& runner) {
  try {
    if (!runner) runner = std::make_unique<PassRunner>(arch_);
    runner->begin(*options_, *facts_);
  } catch (const std::bad_alloc&) {
    return runner.reset();
  }
  Lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return isClosed_ || !queue_.empty(); });
    if (queue_.empty()) return;
    runNext(Pick::Largest, *runner, lock);
  }
}

void CompileThreads::runNext(Pick pick, PassRunner& runner, Lock& lock) {
  const auto [smallest, largest] = std::ranges::minmax_element(queue_, {}, sizeOf);
  std::swap(pick == Pick::Smallest ? *smallest : *largest, queue_.back());
  Task task = std::move(queue_.back());
  queue_.pop_back();
  queuedInsts_ -= sizeOf(task);
  if (task.order < failedOrder_) {
    std::exception_ptr failure;
    lock.unlock();
    try {
      runner.run(*task.function, *task.output, task.afterEarly);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && task.order < failedOrder_) {
      failure_ = failure;
      failedOrder_ = task.order;
    }
  }
  if (task.owned && spares_.size() < spares_.capacity()) spares_.push_back(std::move(task.owned));
}

void CompileThreads::wait() {
  Lock lock(mutex_);
  isClosed_ = true;
  changed_.notify_all();
  while (!queue_.empty()) runNext(Pick::Largest, own_, lock);
  lock.unlock();
  const size_t threadCount = threads_.size();
  joinThreads();
  failedOrder_ = SIZE_MAX;
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  for (size_t at = 0; at < threadCount; ++at) {
    if (runners_[at]) runners_[at]->reportTimes();
  }
}

void CompileThreads::joinThreads() {
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
  isClosed_ = false;
}

}  // namespace lathe::jit
