// What the inline asm tests of both CPUs share.
#pragma once

int printf(const char*, ...);

static int failures;

#define CHECK(condition) \
  if (!(condition)) failures += printf("line %d: %s\n", __LINE__, #condition) > 0

/// Hides a number from the optimiser.
static long opaque(long number) {
  const volatile long hidden = number;
  return hidden;
}
