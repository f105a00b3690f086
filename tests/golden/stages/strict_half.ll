; `vcvtps2ph` converts four lanes, so the three that hold no number are cleared first.
; lathe: compile -O1 --target x86_64 --emit asm
define void @f(float %x, ptr %p) strictfp nounwind "target-features"="+f16c" {
  %r = call half @llvm.experimental.constrained.fptrunc(float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  store half %r, ptr %p
  ret void
}

; expected:
; 	.section .rodata
; 	.balign 16
; .Lprivate1:
; 	.byte	255, 255, 255, 255, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0
;
; 	.section .text
; 	.balign 16
;
; f:
; 	vmovd	%xmm0, %eax
; 	vmovd	%eax, %xmm0
; 	vandps	.Lprivate1(%rip), %xmm0, %xmm0
; 	vcvtps2ph	$4, %xmm0, %xmm0
; 	vmovd	%xmm0, %eax
; 	movw	%ax, (%rdi)
; 	retq
