; On AArch64 fp128 is `long double`. The BSDs' FE_UPWARD is 1.
; lathe: compile -O1 --emit asm
target triple = "aarch64-unknown-freebsd"

define fp128 @quad(fp128 %x) nounwind {
  %r = call fp128 @llvm.floor.f128(fp128 %x)
  ret fp128 %r
}

define void @upward() nounwind strictfp {
  call void @llvm.set.rounding(i32 2) strictfp
  ret void
}

; expected:
; 	.section .text
; 	.balign 4
;
; quad:
; 	stp	x29, x30, [sp, #-16]!
; 	mov	x29, sp
; 	bl	floorl
; 	ldp	x29, x30, [sp], #16
; 	ret
;
; upward:
; 	stp	x29, x30, [sp, #-16]!
; 	mov	x29, sp
; 	mov	w0, #1
; 	bl	fesetround
; 	ldp	x29, x30, [sp], #16
; 	ret
