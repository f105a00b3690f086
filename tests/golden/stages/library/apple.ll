; Apple's `exp10` has two underscores.
; lathe: compile -O1 --emit asm
target triple = "arm64-apple-macosx"

define double @power(double %x) nounwind {
  %r = call double @llvm.exp10.f64(double %x)
  ret double %r
}

; expected:
; 	.section .text
; 	.balign 4
;
; power:
; 	stp	x29, x30, [sp, #-16]!
; 	mov	x29, sp
; 	bl	__exp10
; 	ldp	x29, x30, [sp], #16
; 	ret
