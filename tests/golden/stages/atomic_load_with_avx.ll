; With AVX a 128-bit atomic load writes nothing, so it works on read-only memory.
; lathe: compile -O1 --target x86_64 --emit asm

define i128 @seq_cst(ptr %p) nounwind "target-features"="+avx,+cx16" {
  %r = load atomic i128, ptr %p seq_cst, align 16
  ret i128 %r
}

; expected:
; 	.section .text
; 	.balign 16
;
; seq_cst:
; 	vmovaps	(%rdi), %xmm0
; 	vpshufd	$238, %xmm0, %xmm1
; 	vmovq	%xmm0, %rax
; 	vmovq	%xmm1, %rdx
; 	retq
