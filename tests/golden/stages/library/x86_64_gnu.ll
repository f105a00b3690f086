; On x86-64 fp128 is no `long double`, and glibc has other names for it.
; lathe: compile -O1 --emit asm
target triple = "x86_64-linux-gnu"

define fp128 @quad(fp128 %x) nounwind {
  %r = call fp128 @llvm.floor.f128(fp128 %x)
  ret fp128 %r
}

; expected:
; 	.section .text
; 	.balign 16
;
; quad:
; 	subq	$8, %rsp
; 	callq	floorf128
; 	addq	$8, %rsp
; 	retq
