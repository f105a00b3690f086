// Exceptions, thread-local variables and linkage as C++ uses them. It is C++14, for `throw(T)`.

#include <execinfo.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <mutex>
#include <typeinfo>

#include "shared.h"

#define CHECK(condition) ((condition) ? void() : refute(__LINE__))

namespace {

[[noreturn]] void refute(int line) {
  std::cerr << "the check in line " << line << " failed\n";
  _exit(1);
}

/// The digits of the notes that have been destroyed, in order.
int trail = 0;

struct Note {
  ~Note() { trail = 10 * trail + digit; }
  int digit;
};

struct Early {
  explicit Early(int digit) { trail = 10 * trail + digit; }
};
Early third(3);
[[gnu::init_priority(300)]] Early second(2);
[[gnu::init_priority(200)]] Early first(1);

volatile int one = 1;

[[gnu::noinline]] void unwindThroughNotes(int step) {
  const Note outer{1};
  throwIf(step == 0, 5);
  const Note inner{2};
  throwIf(step == 1, 6);
  throwIf(step == 2, 7);
}

void cleanupsRunInOrder() {
  trail = 0;
  CHECK(codeThrownBy([] { unwindThroughNotes(one - 1); }) == 5 && trail == 1);
  CHECK(codeThrownBy([] { unwindThroughNotes(one + 1); }) == 7 && trail == 121);
}

[[gnu::noinline]] int handlerFor(int kind) {
  try {
    try {
      const Note note{0};
      if (kind == 0) throw 42;
      if (kind == 1) throw 2.5;
      if (kind == 2) throw "text";
      throwIf(true, kind);
    } catch (const Timeout& timeout) {
      if (timeout.code == 4) throw;
      return 30;
    } catch (int number) {
      return number;
    }
  } catch (double) {
    return 10;
  } catch (const Failure& failure) {
    return typeid(failure) == typeid(Timeout) && dynamic_cast<const Timeout*>(&failure) ? 40 : -1;
  } catch (...) {
    return 20;
  }
  return -1;
}

[[gnu::noinline]] void throwsOnlyInts(int kind) throw(int) {
  if (kind == 0) throw 1;
  throwIf(true, 0);
}

void filtersHoldBackOtherTypes() {
  std::set_unexpected([] { throw 2; });
  for (int kind = 0; kind < 2; ++kind) {
    try {
      throwsOnlyInts(kind);
      CHECK(false);
    } catch (int number) {
      CHECK(number == kind + 1);
    }
  }
}

/// A result that the legalizer divides, and arguments on the stack.
[[gnu::noinline]] __int128 wide(long a, long b, long c, long d, long e, long f, long g, long h,
                                long i) {
  throwIf(a % 3 == 0, 1);
  return (static_cast<__int128>(a + b + c + d + e) << 64) + f + g + h + i;
}

/// More values than there are registers, which differ between the calls that share a handler.
[[gnu::noinline]] double mixUnderPressure(bool throws) {
  long n[14];
  double x[10];
  for (int at = 0; at < 14; ++at) n[at] = at * one;
  for (int at = 0; at < 10; ++at) x[at] = 0.25 * at * one;
  const auto stir = [&](long by) __attribute__((always_inline)) {
#pragma unroll
    for (int at = 0; at < 14; ++at) n[at] = (n[at] * 3 + n[(at + 1) % 14] + by) % 1009;
#pragma unroll
    for (int at = 0; at < 10; ++at) x[at] = x[at] / 2 + x[(at + 1) % 10] / 4 + n[at];
  };
  for (int round = 0; round < 12; ++round) {
    try {
      if (round % 4 == 1 && !throws) throw 0;
      throwIf(round % 4 == 1, 1);
      stir(1);
      if (round % 3 == 0 && !throws) throw 0;
      stir(static_cast<long>(wide(round, n[0], n[1], n[2], n[3], n[4], n[5], n[6], n[7]) >> 64));
    } catch (...) {
      stir(2);
    }
  }
  stir(3);
  return x[0] + x[9] + n[13];
}

thread_local long zeroed[40];
thread_local const char* greeting = "hello";
alignas(64) thread_local char aligned = 'a';
thread_local Note lastWords{9};

void* useThreadLocals(void* depthOfMain) {
  CHECK(&depth != depthOfMain && &depth == depthOfLibrary() && depth == 7);
  CHECK(zeroed[39 * one] == 0 && greeting[one] == 'e' && lastWords.digit == 9);
  char* volatile address = &aligned;
  CHECK(*address == 'a' && reinterpret_cast<unsigned long>(address) % 64 == 0);
  // The C++ library reads what this writes to its own thread-local variables.
  std::once_flag once;
  std::call_once(once, [] { trail = 8; });
  return nullptr;
}

void eachThreadHasItsOwnVariables() {
  zeroed[39 * one] = depth = 1;
  greeting = "other";
  pthread_t thread;
  CHECK(pthread_create(&thread, nullptr, useThreadLocals, &depth) == 0);
  CHECK(pthread_join(thread, nullptr) == 0);
  CHECK(trail == 89 && *depthOfLibrary() == 1 && zeroed[39] == 1);
}

[[gnu::noinline]] bool backtraceHolds(void* address) {
  void* frames[4];
  // A sanitizer in the host wraps `backtrace` in a frame of its own.
  return backtrace(frames, 4) == 4 && (frames[2] == address || frames[3] == address);
}

[[gnu::noinline]] void framesAreSeen() {
  const Note note{0};
  CHECK(backtraceHolds(__builtin_return_address(0)));
}

}  // namespace

void* volatile lastDeleted = nullptr;

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  lastDeleted = memory;
  std::free(memory);
}

extern "C" {
static int doubled(int number) { return 2 * number; }
void* chooseTwice() { return reinterpret_cast<void*>(doubled); }
[[gnu::ifunc("chooseTwice")]] int twice(int);
}

int main() {
  CHECK(trail == 123);
  cleanupsRunInOrder();
  const int handlers[] = {42, 10, 20, 30, 40};
  for (int kind = 0; kind < 5; ++kind) CHECK(handlerFor(kind * one) == handlers[kind]);
  filtersHoldBackOtherTypes();
  CHECK(mixUnderPressure(one == 1) == mixUnderPressure(one == 0));
  eachThreadHasItsOwnVariables();
  framesAreSeen();
  CHECK(nextTicket() == 101 && ticketOfLibrary() == 102);
  CHECK(twice(21 * one) == 42);
  long* volatile number = new long;
  delete number;
  CHECK(lastDeleted == number);
  std::cout << "passed" << std::endl;
}
