; What the code of language runtimes is full of.
; lathe: compile --emit asm --target x86_64

define void @release(ptr %object) {
  %count = load i32, ptr %object
  %left = add i32 %count, -1
  store i32 %left, ptr %object
  %is_last = icmp eq i32 %left, 0
  br i1 %is_last, label %free, label %done
free:
  %table = getelementptr i8, ptr %object, i64 8
  %destroy = load ptr, ptr %table
  call void %destroy(ptr %object)
  br label %done
done:
  ret void
}

define i64 @exact_division_is_one_product(i64 %bytes) {
  %count = sdiv exact i64 %bytes, 56
  ret i64 %count
}

define i64 @loop_keeps_clear_of_rax_and_rdx(ptr %p, i64 %n, i64 %divisor) {
entry:
  br label %loop
loop:
  %at = phi ptr [%p, %entry], [%next, %loop]
  %sum = phi i64 [0, %entry], [%more, %loop]
  %next = getelementptr i8, ptr %at, i64 8
  %item = load i64, ptr %at
  %share = udiv i64 %item, %divisor
  %more = add i64 %sum, %share
  %again = icmp ult i64 %more, %n
  br i1 %again, label %loop, label %done
done:
  ret i64 %more
}

declare double @sqrt(double)

define double @guarded_root_needs_no_call(double %x) {
  %is_negative = fcmp olt double %x, 0.0
  br i1 %is_negative, label %none, label %some
some:
  %root = call double @sqrt(double %x)
  ret double %root
none:
  ret double -1.0
}

; expected:
; 	.section .text
; 	.balign 16
;
; release:
; 	subq	$8, %rsp
; 	decl	(%rdi)
; 	jne	.L14
; 	movq	%rdi, %rax
; 	callq	*8(%rax)
; .L14:
; 	addq	$8, %rsp
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; exact_division_is_one_product:
; 	sarq	$3, %rdi
; 	movabsq	$7905747460161236407, %rax
; 	imulq	%rax, %rdi
; 	movq	%rdi, %rax
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; loop_keeps_clear_of_rax_and_rdx:
; 	movq	%rdx, %r8
; 	xorl	%ecx, %ecx
; 	nopw	(%rax,%rax)
; 	nop
; .L80:
; 	movq	(%rdi), %rax
; 	addq	$8, %rdi
; 	xorl	%edx, %edx
; 	divq	%r8
; 	addq	%rax, %rcx
; 	cmpq	%rsi, %rcx
; 	jb	.L80
; 	movq	%rcx, %rax
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204
;
; guarded_root_needs_no_call:
; 	xorps	%xmm1, %xmm1
; 	ucomisd	%xmm0, %xmm1
; 	jbe	.L130
; 	movsd	.Lprivate5(%rip), %xmm0
; 	retq
; .L130:
; 	sqrtsd	%xmm0, %xmm0
; 	retq
;
; 	.section .rodata
; 	.balign 8
; .Lprivate5:
; 	.byte	0, 0, 0, 0, 0, 0, 240, 191
