#include "runtime/stopped_frame.h"

#include <cstddef>
#include <cstring>

#include "runtime/host_features.h"
#include "support/bytes.h"

extern "C" [[gnu::visibility("hidden")]] void stopFrame() __asm__("__lathe_stop_frame");

namespace lathe::runtime {
namespace {

static_assert(offsetof(SavedRegisters, pc) == 256 && offsetof(SavedRegisters, vectors) == 272 &&
              sizeof(SavedRegisters) == 784);

// The Stop arrives in r11 or x16.
#ifdef __x86_64__
constexpr unsigned kStackPointer = 7;
constexpr unsigned kFirstVector = 17;
constexpr unsigned kVectorBytes = 32;

// rbp is restored by way of the stack, so that the frame can be unwound until the last moment.
__asm__(R"(
  .pushsection .text
  .macro lathe_each_general do
    \do rax, 0;  \do rdx, 1;  \do rcx, 2;   \do rbx, 3;   \do rsi, 4;   \do rdi, 5;   \do r8, 8
    \do r9, 9;   \do r10, 10; \do r12, 12;  \do r13, 13;  \do r14, 14;  \do r15, 15
  .endm
  .macro lathe_save reg, number
    movq %\reg, 8*\number(%rsp)
  .endm
  .macro lathe_restore reg, number
    movq 8*\number(%rsp), %\reg
  .endm
  .macro lathe_each_vector text:vararg
    .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
      \text \n
    .endr
  .endm
  .macro lathe_save_vector op, reg, n
    \op %\reg\n, 272+32*\n(%rsp)
  .endm
  .macro lathe_restore_vector op, reg, n
    \op 272+32*\n(%rsp), %\reg\n
  .endm

  .globl __lathe_stop_frame
  .hidden __lathe_stop_frame
  .type __lathe_stop_frame, @function
__lathe_stop_frame:
  .cfi_startproc
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  subq $784, %rsp
  lathe_each_general lathe_save
  movq (%rbp), %rax
  movq %rax, 8*6(%rsp)
  leaq 16(%rbp), %rax
  movq %rax, 8*7(%rsp)
  movq 8(%rbp), %rax
  movq %rax, 256(%rsp)
  movq 8(%r11), %rax
  movq %rax, 264(%rsp)
  testq %rax, %rax
  jz 1f
  lathe_each_vector lathe_save_vector vmovups, ymm,
  vzeroupper
  jmp 2f
1:
  lathe_each_vector lathe_save_vector movups, xmm,
2:
  movq %r11, %rdi
  movq %rsp, %rsi
  callq *(%r11)
  cmpq $0, 264(%rsp)
  jz 3f
  lathe_each_vector lathe_restore_vector vmovups, ymm,
  jmp 4f
3:
  lathe_each_vector lathe_restore_vector movups, xmm,
4:
  lathe_each_general lathe_restore
  movq 256(%rsp), %r11
  movq 8*6(%rsp), %rbp
  movq 8*7(%rsp), %rsp
  jmpq *%r11
  .cfi_endproc
  .size __lathe_stop_frame, . - __lathe_stop_frame
  .popsection
)");
#elif defined(__aarch64__)
constexpr unsigned kStackPointer = 31;
constexpr unsigned kFirstVector = 64;
constexpr unsigned kVectorBytes = 16;

__asm__(R"(
  .pushsection .text
  .macro lathe_each_register op
    .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,19,20,21,22,23,24,25,26,27,28,29,30
      \op x\n, [sp, #8*\n]
    .endr
    .irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
      \op q\n, [sp, #272+16*\n]
    .endr
  .endm

  .balign 4
  .globl __lathe_stop_frame
  .hidden __lathe_stop_frame
  .type __lathe_stop_frame, %function
__lathe_stop_frame:
  .cfi_startproc
  mov x17, sp
  sub sp, sp, #784
  .cfi_def_cfa_offset 784
  lathe_each_register str
  .cfi_offset x30, 8*30-784
  stp x17, x30, [sp, #8*31]
  mov x0, x16
  mov x1, sp
  ldr x17, [x16]
  blr x17
  lathe_each_register ldr
  ldp x17, x16, [sp, #8*31]
  mov sp, x17
  ret x16
  .cfi_endproc
  .size __lathe_stop_frame, . - __lathe_stop_frame
  .popsection
)");
#else
constexpr unsigned kStackPointer = 0;
constexpr unsigned kFirstVector = 32;
constexpr unsigned kVectorBytes = 0;
#endif

}  // namespace

uint8_t* SavedRegisters::bytesOf(unsigned dwarfNumber) {
  if (dwarfNumber >= kFirstVector) return &vectors[(dwarfNumber - kFirstVector) * kVectorBytes];
  return reinterpret_cast<uint8_t*>(&general[dwarfNumber]);
}

uint64_t& SavedRegisters::stackPointer() { return general[kStackPointer]; }

void SavedRegisters::setResult(uint64_t bits) {
  general[0] = bits;
  std::memcpy(vectors.data(), &bits, sizeof bits);
}

std::vector<uint8_t> codeThatStops(Stop& stop) {
  stop.savesUpperHalves = hostFeatures().contains(Feature::Avx) ? 1 : 0;
  ByteWriter code;
#ifdef __x86_64__
  // movabs r11, stop; jmp *0(rip)
  code.append({0x49, 0xbb}).put(reinterpret_cast<uint64_t>(&stop)).append({0xff, 0x25, 0, 0, 0, 0});
  code.put(reinterpret_cast<uint64_t>(&stopFrame));
#elif defined(__aarch64__)
  // ldr x16, stop; ldr x17, routine; br x17; nop
  for (const uint32_t word : {0x58000090U, 0x580000b1U, 0xd61f0220U, 0xd503201fU}) code.put(word);
  code.put(reinterpret_cast<uint64_t>(&stop)).put(reinterpret_cast<uint64_t>(&stopFrame));
#endif
  return code.bytes;
}

}  // namespace lathe::runtime
