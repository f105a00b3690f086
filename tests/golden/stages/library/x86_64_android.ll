; Android's `long double` is fp128 on x86-64 too.
; lathe: compile -O1 --target x86_64-linux-android --emit asm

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
; 	callq	floorl
; 	addq	$8, %rsp
; 	retq
