// The half of the C++ program that is built by Lathe in some runs, and by clang in others.

#include "shared.h"

thread_local int depth = 7;

namespace {

volatile long noise = 3;

[[gnu::noinline]] void raiseIf(bool condition, int code) {
  if (condition) throw Timeout(code);
}

}  // namespace

int ticketOfLibrary() { return nextTicket(); }
int* depthOfLibrary() { return &depth; }

void throwIf(bool condition, int code) {
  const long a = noise, b = noise, c = noise, d = noise, e = noise, f = noise;
  const double x = 0.5 * a, y = 1.5 * b, z = 2.5 * c;
  noise = static_cast<long>(x + y + z);
  raiseIf(condition, code);
  noise = (a ^ b ^ c ^ d ^ e ^ f) + (x * y > z ? 3 : 4);
}

int codeThrownBy(void (*work)()) {
  try {
    work();
  } catch (const Failure& failure) {
    return failure.code;
  }
  return 0;
}
