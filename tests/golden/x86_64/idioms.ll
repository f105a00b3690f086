; Runs of instructions that become fewer.
; lathe: compile -O1 --emit asm --target x86_64

define void @conjunction_is_two_branches(i32 %a, double %x, double %y, ptr %p) {
  %small = icmp ult i32 %a, 10
  %less = fcmp olt double %x, %y
  %both = and i1 %small, %less
  br i1 %both, label %yes, label %no
yes:
  store i32 0, ptr %p
  br label %no
no:
  ret void
}

define void @decrement_sets_the_flags(i64 %n, ptr %p) {
entry:
  br label %loop
loop:
  %left = phi i64 [%n, %entry], [%next, %loop]
  store volatile i32 0, ptr %p
  %next = add i64 %left, -1
  %more = icmp ne i64 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i64 @one_division_for_results_apart(i64 %a, i64 %b, i64 %c) {
  %quotient = sdiv i64 %a, %b
  %mixed = xor i64 %quotient, %c
  %remainder = srem i64 %a, %b
  %sum = add i64 %mixed, %remainder
  ret i64 %sum
}

define double @negation_joins_the_fma(double %a, double %b, double %c) "target-features"="+fma" {
  %negated = fneg double %c
  %r = call double @llvm.fma(double %a, double %b, double %negated)
  ret double %r
}

define <4 x i32> @widened_product_is_pmaddwd(<4 x i16> %a, <4 x i16> %b) {
  %x = sext <4 x i16> %a to <4 x i32>
  %y = sext <4 x i16> %b to <4 x i32>
  %r = mul <4 x i32> %x, %y
  ret <4 x i32> %r
}

define <16 x i8> @clamp_is_two_packs(<16 x i32> %a) {
  %x = call <16 x i32> @llvm.smax(<16 x i32> %a, <16 x i32> zeroinitializer)
  %y = call <16 x i32> @llvm.smin(<16 x i32> %x, <16 x i32> splat (i32 255))
  %r = trunc <16 x i32> %y to <16 x i8>
  ret <16 x i8> %r
}

define <8 x float> @broadcast_from_memory(ptr %p) "target-features"="+avx" {
  %x = load float, ptr %p
  %v = insertelement <8 x float> poison, float %x, i64 0
  %r = shufflevector <8 x float> %v, <8 x float> poison, <8 x i32> zeroinitializer
  ret <8 x float> %r
}

define <4 x float> @fast_maximum_is_maxps(<4 x float> %a, <4 x float> %b) {
  %r = call nnan nsz <4 x float> @llvm.maxnum(<4 x float> %a, <4 x float> %b)
  ret <4 x float> %r
}

define float @reassociated_sum_is_a_tree(float %start, <4 x float> %a) {
  %r = call reassoc float @llvm.vector.reduce.fadd(float %start, <4 x float> %a)
  ret float %r
}

; expected:
; 	.section .text
; 	.balign 16
;
; conjunction_is_two_branches:
; 	cmpl	$10, %edi
; 	jae	.L17
; 	ucomisd	%xmm0, %xmm1
; 	jbe	.L17
; 	movl	$0, (%rsi)
; .L17:
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; decrement_sets_the_flags:
; 	movl	$0, (%rsi)
; 	decq	%rdi
; 	jne	decrement_sets_the_flags
; 	retq
; 	.byte	204, 204, 204, 204
;
; one_division_for_results_apart:
; 	movq	%rdi, %rax
; 	movq	%rdx, %rcx
; 	cqto
; 	idivq	%rsi
; 	xorq	%rcx, %rax
; 	addq	%rdx, %rax
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; negation_joins_the_fma:
; 	vfmsub231sd	%xmm1, %xmm0, %xmm2
; 	vmovaps	%xmm2, %xmm0
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204
;
; widened_product_is_pmaddwd:
; 	xorps	%xmm2, %xmm2
; 	punpcklwd	%xmm2, %xmm0
; 	punpcklwd	%xmm2, %xmm1
; 	pmaddwd	%xmm1, %xmm0
; 	retq
;
; clamp_is_two_packs:
; 	packssdw	%xmm1, %xmm0
; 	packssdw	%xmm3, %xmm2
; 	packuswb	%xmm2, %xmm0
; 	retq
; 	.byte	204, 204, 204
;
; broadcast_from_memory:
; 	vbroadcastss	(%rdi), %ymm0
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; fast_maximum_is_maxps:
; 	maxps	%xmm1, %xmm0
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; reassociated_sum_is_a_tree:
; 	pshufd	$238, %xmm1, %xmm2
; 	addps	%xmm2, %xmm1
; 	pshufd	$229, %xmm1, %xmm2
; 	addps	%xmm2, %xmm1
; 	addss	%xmm1, %xmm0
; 	retq
