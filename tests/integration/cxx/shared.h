// What both halves of the C++ program define, and what `library.cpp` offers to `program.cpp`.
#pragma once

struct Failure {
  virtual ~Failure() = default;
  int code = 0;
};

struct Timeout : Failure {
  explicit Timeout(int number) { code = number; }
};

/// Each file has a copy, in a comdat with its guard.
[[gnu::noinline]] inline int nextTicket() {
  static const volatile int first = 100;
  static int last = first;
  return ++last;
}

extern thread_local int depth;

int ticketOfLibrary();
int* depthOfLibrary();
/// Overwrites the callee-saved registers of both banks first.
void throwIf(bool condition, int code);
/// Gives the code of the Failure that `work` throws.
int codeThrownBy(void (*work)());
