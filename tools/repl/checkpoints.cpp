#include "tools/repl/checkpoints.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>

#include "support/error.h"
#include "tools/repl/interrupts.h"

namespace lathe::tools::repl {
namespace {

template <typename Result>
Result checked(Result result, Result failure) {
  if (result == failure)
    fail("cannot guard against crashes: ", std::generic_category().message(errno));
  return result;
}

[[noreturn]] void endWith(int status) {
  if (WIFSIGNALED(status)) {
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
  }
  _exit(WEXITSTATUS(status));
}

}  // namespace

Checkpoints::Checkpoints(bool isInterruptible)
    : isInterruptible_(isInterruptible), supervisor_(getpid()) {
  void* const shared =
      mmap(nullptr, sizeof *standby_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  standby_ = std::construct_at(static_cast<std::atomic<pid_t>*>(checked(shared, MAP_FAILED)), 0);
  std::array<int, 2> pipe{};
  checked(pipe2(pipe.data(), O_CLOEXEC), -1);
  // A standby that loses its parent then becomes a child of this process.
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), -1);
  std::signal(SIGCHLD, SIG_DFL);
  const rlimit noCore = {};
  setrlimit(RLIMIT_CORE, &noCore);
  if (isInterruptible) catchInterrupts();

  if (const pid_t worker = checked(fork(), -1)) supervise(worker, pipe[1]);
  close(pipe[1]);
  verdicts_ = pipe[0];
  endWithSupervisor();
}

void Checkpoints::supervise(pid_t worker, int verdicts) const {
  while (true) {
    int status = 0;
    const pid_t ended = wait(&status);
    if (ended < 0 && errno != EINTR) _exit(1);
    if (ended != worker) continue;
    worker = standby_->exchange(0);
    const bool hasLostOutput = WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE;
    if (worker == 0 || hasLostOutput || write(verdicts, &status, sizeof status) < 0)
      endWith(status);
  }
}

void Checkpoints::endWithSupervisor() const {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != supervisor_) _exit(1);
}

std::string Checkpoints::awaitTakeover() const {
  int status = 0;
  while (const ssize_t count = read(verdicts_, &status, sizeof status)) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) break;
    endWithSupervisor();
    // The Ctrl-C that ended the worker came here too.
    takeInterrupt();
    if (WIFEXITED(status)) return concat("exited with status ", WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGINT) return "was interrupted";
    return concat("crashed: ", strsignal(WTERMSIG(status)));
  }
  _exit(1);
}

std::optional<std::string> Checkpoints::attempt(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t worker = getpid();
  const pid_t standby = checked(fork(), -1);
  if (standby == 0) return awaitTakeover();

  *standby_ = standby;
  if (isInterruptible_) dieOfInterrupts();
  work();
  // The work may have forked too.
  if (getpid() != worker) _exit(0);
  if (isInterruptible_) catchInterrupts();
  *standby_ = 0;
  kill(standby, SIGKILL);
  // The work may have reaped it, or told the system to.
  waitpid(standby, nullptr, 0);
  return std::nullopt;
}

}  // namespace lathe::tools::repl
