#include "runtime/sites/stopped_frame.h"

#include <cstddef>
#include <cstring>

#include "runtime/loader/host_features.h"

extern "C" [[gnu::visibility("hidden")]] void stopFrame() __asm__("__lathe_stop_frame");

namespace lathe::runtime {
namespace {

static_assert(offsetof(SavedRegisters, pc) == 256 && offsetof(SavedRegisters, vectors) == 272 &&
              sizeof(SavedRegisters) == 784);
static_assert(offsetof(Stop, handle) == 8 && offsetof(Stop, savesUpperHalves) == 16);

// The Stop arrives in r11 or x16, by an indirect jump, which needs a landing pad in a program that
// is built with -fcf-protection or -mbranch-protection. The routine ends in a return, and first
// pops a shadow stack if the stopped frame is left. All of that does nothing on other CPUs.
#ifdef __x86_64__
constexpr unsigned kStackPointer = 7;
constexpr unsigned kFirstVector = 17;
constexpr unsigned kVectorBytes = 32;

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
  endbr64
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
  movq 16(%r11), %rax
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
  callq *8(%r11)
  cmpq $0, 264(%rsp)
  jz 3f
  lathe_each_vector lathe_restore_vector vmovups, ymm,
  jmp 4f
3:
  lathe_each_vector lathe_restore_vector movups, xmm,
4:
  leaq 16(%rbp), %rax
  cmpq %rax, 8*7(%rsp)
  je 5f
  xorl %eax, %eax
  rdsspq %rax
  testq %rax, %rax
  jz 5f
  movl $1, %eax
  incsspq %rax
5:
  lathe_each_general lathe_restore
  movq 8*7(%rsp), %r11
  movq 8*6(%rsp), %rbp
  .cfi_def_cfa %r11, 0
  .cfi_restore %rbp
  leaq -8(%r11), %rsp
  .cfi_def_cfa %rsp, 8
  retq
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
  hint #34  // bti c
  mov x17, sp
  sub sp, sp, #784
  .cfi_def_cfa_offset 784
  lathe_each_register str
  .cfi_offset x30, 8*30-784
  stp x17, x30, [sp, #8*31]
  mov x0, x16
  mov x1, sp
  ldr x17, [x16, #8]
  blr x17
  add x16, sp, #784
  ldr x17, [sp, #8*31]
  cmp x16, x17
  b.eq 1f
  mov x16, #1
  hint #40  // chkfeat x16
  cbnz x16, 1f
  sysl xzr, #3, c7, c7, #1  // gcspopm
1:
  // From here on the registers are partly those of one frame and partly those of its caller.
  .cfi_undefined x30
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

void SavedRegisters::returnToCaller(uint64_t frameAddress) {
  general[kStackPointer] = frameAddress;
#ifdef __aarch64__
  // The frame may have signed its return address.
  constexpr unsigned kLinkRegister = 30;
  __asm__("mov x30, %1\n hint #7  // xpaclri\n mov %0, x30"
          : "=r"(pc)
          : "r"(general[kLinkRegister])
          : "x30");
  general[kLinkRegister] = pc;
#endif
}

void SavedRegisters::setResult(uint64_t bits) {
  general[0] = bits;
  std::memcpy(vectors.data(), &bits, sizeof bits);
}

Stop::Stop(Handle handle)
    : handle(handle), savesUpperHalves(hostFeatures().contains(Feature::Avx) ? 1 : 0) {}

const void* stopRoutine() {
#if defined(__x86_64__) || defined(__aarch64__)
  return reinterpret_cast<const void*>(&stopFrame);
#else
  return nullptr;
#endif
}

}  // namespace lathe::runtime
