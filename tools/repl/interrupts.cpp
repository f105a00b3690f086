#include "tools/repl/interrupts.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>

#include "support/error.h"

namespace lathe::tools::repl {
namespace {

constexpr std::array kSignals = {SIGINT, SIGQUIT};

constinit std::atomic<bool> isNoted = false;
constinit std::atomic<int> input = -1;
/// A pipe that no one can write to.
constinit std::atomic<int> endedInput = -1;

void note(int /*signal*/) {
  const int error = errno;
  isNoted = true;
  if (input >= 0) dup3(endedInput, input, O_CLOEXEC);
  errno = error;
}

/// Without SA_RESTART, so that a read that has begun ends too.
void handleWith(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  for (const int signal : kSignals) sigaction(signal, &action, nullptr);
}

}  // namespace

void catchInterrupts() { handleWith(note); }

void dieOfInterrupts() {
  handleWith(SIG_DFL);
  if (isNoted) std::raise(SIGINT);
}

bool takeInterrupt() {
  if (!isNoted) return false;
  // Another between the two steps would leave the note and the input at odds.
  sigset_t held;
  sigset_t before;
  sigemptyset(&held);
  for (const int signal : kSignals) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &before);
  isNoted = false;
  if (input >= 0) dup3(STDIN_FILENO, input, O_CLOEXEC);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return true;
}

int interruptibleInput() {
  if (input >= 0) return input;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot set up the line editor");
  endedInput = ends[0];
  // This closes the end for writing.
  input = dup3(STDIN_FILENO, ends[1], O_CLOEXEC);
  if (isNoted) note(SIGINT);
  return input;
}

}  // namespace lathe::tools::repl
