// Inline asm with every kind of constraint, as clang passes it on.

#include "check.h"

__asm__(
    ".text\n.globl tripled\n.type tripled, @function\n"
    "tripled: lea (%rdi,%rdi,2), %rax\n ret\n"
    ".data\n.globl fromModule\n.balign 8\nfromModule: .quad 77\n.text");
long tripled(long);
extern long fromModule;

long counter = 5;

static void registers(void) {
  long sum;
  __asm__("lea (%1,%2), %0" : "=r"(sum) : "r"(opaque(3)), "r"(opaque(4)));
  CHECK(sum == 7);
  __asm__("add %1, %0" : "+r"(sum) : "r"(sum));
  CHECK(sum == 14);

  const long kept = opaque(9);
  __asm__("mov $1, %0\n add %1, %0\n add %2, %0" : "=&r"(sum) : "r"(kept), "r"(opaque(20)));
  CHECK(sum == 30);
  __asm__("neg %0" : "=r"(sum) : "0"(kept));
  CHECK(sum == -9 && kept == 9);

  double number = (double)opaque(49);
  __asm__("sqrtsd %1, %0" : "=x"(number) : "x"(number));
  CHECK(number == 7);
}

static void fixedRegisters(void) {
  unsigned long low, high;
  __asm__("mulq %3" : "=a"(low), "=d"(high) : "a"(opaque(1L << 62)), "r"(opaque(13)));
  CHECK(high == 3 && low == 1UL << 62);

  char text[8] = "";
  char* to = text;
  long count = opaque(3);
  __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"('x') : "memory");
  CHECK(to == text + 3 && count == 0 && text[2] == 'x' && text[3] == 0);

  register long tenth __asm__("r10") = opaque(6);
  __asm__("mov %%r10, %0" : "=r"(low) : "r"(tenth));
  CHECK(low == 6);
}

static void memoryAndImmediates(void) {
  long cells[4] = {1, 2, 3, 4};
  __asm__("addq %1, %0" : "+m"(cells[opaque(2)]) : "i"(40));
  __asm__("incq %0" : "+m"(counter));
  CHECK(cells[2] == 43 && counter == 6);

  long value;
  __asm__("mov %1, %0\n add %2, %0" : "=&r"(value) : "m"(cells[3]), "rm"(opaque(5)));
  CHECK(value == 9);
  __asm__("mov %c1(%2), %0" : "=r"(value) : "i"(8), "r"(cells), "m"(cells));
  CHECK(value == 2);
  __asm__("mov counter(%%rip), %0" : "=r"(value) : "m"(counter));
  CHECK(value == 6);
}

static void modifiers(void) {
  long value = opaque(0x1122334455667788);
  __asm__("xchg %b0, %h0" : "+Q"(value));
  CHECK(value == 0x1122334455668877);
  __asm__("not %w0" : "+r"(value));
  CHECK(value == 0x1122334455667788);
  __asm__("mov %k0, %k0" : "+r"(value));
  CHECK(value == 0x55667788);
}

static void flags(void) {
  char below, equal;
  __asm__("cmp %3, %2" : "=@ccb"(below), "=@cce"(equal) : "r"(opaque(1)), "r"(opaque(2)));
  CHECK(below == 1 && equal == 0);
}

static void clobbers(void) {
  const long a = opaque(1), b = opaque(2), c = opaque(3);
  __asm__ volatile(
      ".irp r,rax,rbx,rcx,rdx,rsi,rdi,r8,r9,r10,r11,r12,r13,r14\n mov $-1, %%\\r\n.endr"
      :
      :
      : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14");
  CHECK(a + 10 * b + 100 * c == 321);
}

static long classify(long number) {
  long doubled;
  __asm__ goto("lea (%1,%1), %0\n test %1, %1\n js %l[negative]\n jz %l[zero]"
               : "=&r"(doubled)
               : "r"(number)
               : "cc"
               : negative, zero);
  return doubled;
negative:
  return doubled - 1000;
zero:
  return 1000;
}

static void pairs(void) {
  unsigned __int128 product;
  __asm__("mulq %2" : "=A"(product) : "a"(opaque(-1)), "r"(opaque(6)) : "cc");
  CHECK(product == ((unsigned __int128)6 << 64) - 6);
  __asm__("add $7, %%rax\n adc $0, %%rdx" : "+A"(product) : : "cc");
  CHECK(product == ((unsigned __int128)6 << 64) + 1);
  __asm__("inc %0" : "+r"(product) : : "cc");
  CHECK(product == ((unsigned __int128)6 << 64) + 2);
  long word = opaque(4);
  __asm__("inc %%rax" : "+A"(word) : : "cc");
  CHECK(word == 5);
  __asm__("mov $(1|2), %0" : "=r"(word));
  CHECK(word == 3);
}

int main(void) {
  pairs();
  registers();
  fixedRegisters();
  memoryAndImmediates();
  modifiers();
  flags();
  clobbers();
  CHECK(classify(opaque(4)) == 8 && classify(opaque(-4)) == -1008 && classify(opaque(0)) == 1000);
  CHECK(tripled(4) == 12 && fromModule == 77);
  return failures;
}
