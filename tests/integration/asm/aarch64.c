// Inline asm with every kind of constraint, as clang passes it on.

#include "check.h"

__asm__(
    ".text\n.globl tripled\n.type tripled, %function\n"
    "tripled: add x0, x0, x0, lsl 1\n ret\n"
    ".data\n.globl fromModule\n.balign 8\nfromModule: .quad 77\n.text");
long tripled(long);
extern long fromModule;

long counter = 5;

static void registers(void) {
  long sum;
  __asm__("add %0, %1, %2" : "=r"(sum) : "r"(opaque(3)), "r"(opaque(4)));
  CHECK(sum == 7);
  __asm__("add %0, %0, %1" : "+r"(sum) : "r"(sum));
  CHECK(sum == 14);

  const long kept = opaque(9);
  __asm__("mov %0, 1\n add %0, %0, %1\n add %0, %0, %2" : "=&r"(sum) : "r"(kept), "r"(opaque(20)));
  CHECK(sum == 30);
  __asm__("neg %0, %0" : "=r"(sum) : "0"(kept));
  CHECK(sum == -9 && kept == 9);

  double number = (double)opaque(49);
  __asm__("fsqrt %d0, %d1" : "=w"(number) : "w"(number));
  CHECK(number == 7);

  register long tenth __asm__("x10") = opaque(6);
  __asm__("mov %0, x10" : "=r"(sum) : "r"(tenth));
  CHECK(sum == 6);
}

static void memoryAndImmediates(void) {
  long cells[4] = {1, 2, 3, 4};
  long value;
  __asm__("ldr %1, %0\n add %1, %1, %2\n str %1, %0"
          : "+m"(cells[opaque(2)]), "=&r"(value)
          : "I"(40));
  CHECK(cells[2] == 43);
  __asm__("ldar %0, %1" : "=r"(value) : "Q"(counter));
  CHECK(value == 5);
  __asm__("adrp %0, counter\n ldr %0, [%0, :lo12:counter]" : "=r"(value) : "m"(counter));
  CHECK(value == 5);
}

static void modifiers(void) {
  long value = opaque(0x1122334455667788);
  __asm__("mov %w0, %w0" : "+r"(value));
  CHECK(value == 0x55667788);
  __asm__("orr %x0, %x0, %x1" : "+r"(value) : "rZ"(0L));
  CHECK(value == 0x55667788);
}

static void flags(void) {
  int below, equal;
  __asm__("cmp %2, %3" : "=@cclo"(below), "=@cceq"(equal) : "r"(opaque(1)), "r"(opaque(2)));
  CHECK(below == 1 && equal == 0);
}

static void clobbers(void) {
  const long a = opaque(1), b = opaque(2), c = opaque(3);
  __asm__ volatile(".irp r,0,1,2,16,17,19,20,21,22,23,24,25,26,27,30\n mov x\\r, -1\n.endr"
                   :
                   :
                   : "x0", "x1", "x2", "x16", "x17", "x19", "x20", "x21", "x22", "x23", "x24",
                     "x25", "x26", "x27", "x30");
  CHECK(a + 10 * b + 100 * c == 321);
}

static long classify(long number) {
  long doubled;
  __asm__ goto("add %0, %1, %1\n tbnz %1, 63, %l[negative]\n cbz %1, %l[zero]"
               : "=&r"(doubled)
               : "r"(number)
               :
               : negative, zero);
  return doubled;
negative:
  return doubled - 1000;
zero:
  return 1000;
}

/// It calls nothing, so only the asm makes it save the link register.
__attribute__((noinline)) static long inUnallocated(long a, long b) {
  register long first __asm__("x16") = a;
  register long second __asm__("x17") = b;
  register long platform __asm__("x18") = 100;
  register long link __asm__("x30");
  __asm__("add x30, x16, x18\n sub %1, x17, %1"
          : "=r"(link), "+r"(first)
          : "r"(second), "r"(platform));
  return link * 10 + first;
}

/// As in GCC, 128 bits take two registers, and the modifier H names the second.
static void pairs(void) {
  unsigned __int128 wide = (unsigned __int128)opaque(5) << 64 | 7;
  __asm__("add %0, %0, #1\n add %H0, %H0, #2" : "+r"(wide));
  CHECK(wide == ((unsigned __int128)7 << 64 | 8));
  register unsigned __int128 named __asm__("x4") = wide;
  __asm__("add x5, x5, x4" : "+r"(named));
  wide = named;
  CHECK(wide == ((unsigned __int128)15 << 64 | 8));
}

int main(void) {
  pairs();
  CHECK(inUnallocated(opaque(2), opaque(9)) == 1027);
  registers();
  memoryAndImmediates();
  modifiers();
  flags();
  clobbers();
  CHECK(classify(opaque(4)) == 8 && classify(opaque(-4)) == -1008 && classify(opaque(0)) == 1000);
  CHECK(tripled(4) == 12 && fromModule == 77);
  return failures;
}
