; The unwinder must know a function that module-level asm defines, also in a JIT.
; targets: x86_64
; prints: stopped in main

module asm ".text; hand_written: .cfi_startproc"
module asm "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16; xor %ebx, %ebx"
module asm "call *%rdi; pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc"

@exception = internal global [4 x i64] zeroinitializer, align 16
@message = private constant [16 x i8] c"stopped in main\00"

declare void @hand_written(ptr)
declare i32 @__gcc_personality_v0(...)
declare i32 @_Unwind_ForcedUnwind(ptr, ptr, ptr)
declare i32 @puts(ptr)

define internal i32 @go_on() {
  ret i32 0
}

define internal void @unwind() {
  call i32 @_Unwind_ForcedUnwind(ptr @exception, ptr @go_on, ptr null)
  ret void
}

define i32 @main() personality ptr @__gcc_personality_v0 {
  invoke void @hand_written(ptr @unwind) to label %missed unwind label %pad
missed:
  ret i32 1
pad:
  landingpad {ptr, i32} cleanup
  call i32 @puts(ptr @message)
  ret i32 0
}
