; What the emitter leaves out or repeats once the blocks are in order.
; lathe: compile -O1 --emit asm --target x86_64

declare void @note(i32)
declare void @report(ptr, i32) noreturn
declare void @report_here(ptr, i32) noreturn nomerge

define void @tails_are_shared(i32 %kind, ptr %p) {
  switch i32 %kind, label %done [i32 1, label %one
                                 i32 9, label %nine]
one:
  store i32 1, ptr %p
  call void @note(i32 5)
  br label %done
nine:
  store i32 9, ptr %p
  call void @note(i32 5)
  br label %done
done:
  call void @note(i32 0)
  ret void
}

define void @equal_rare_regions_become_one(i32 %a, ptr %p) {
  %is_one = icmp eq i32 %a, 1
  br i1 %is_one, label %first, label %on, !prof !{!"branch_weights", i32 1, i32 100}
first:
  %x = load volatile i32, ptr %p
  %x_is_zero = icmp eq i32 %x, 0
  br i1 %x_is_zero, label %first_note, label %done
first_note:
  call void @note(i32 7)
  br label %done
on:
  %is_nine = icmp eq i32 %a, 9
  br i1 %is_nine, label %second, label %done, !prof !{!"branch_weights", i32 1, i32 100}
second:
  %y = load volatile i32, ptr %p
  %y_is_zero = icmp eq i32 %y, 0
  br i1 %y_is_zero, label %second_note, label %done
second_note:
  call void @note(i32 7)
  br label %done
done:
  ret void
}

define void @equal_blocks_become_one(i1 %a, i1 %b, ptr %p) {
  br i1 %a, label %first, label %on
first:
  call void @report(ptr null, i32 3)
  unreachable
on:
  store volatile i32 0, ptr %p
  br i1 %b, label %second, label %done
second:
  call void @report(ptr null, i32 3)
  unreachable
done:
  ret void
}

define void @nomerge_calls_stay_apart(i1 %a, i1 %b, ptr %p) {
  br i1 %a, label %first, label %on
first:
  call void @report_here(ptr null, i32 3)
  unreachable
on:
  store volatile i32 0, ptr %p
  br i1 %b, label %second, label %done
second:
  call void @report_here(ptr null, i32 3)
  unreachable
done:
  ret void
}

define i32 @each_handler_dispatches(ptr %code, ptr %labels) {
entry:
  store ptr blockaddress(@each_handler_dispatches, %double), ptr %labels
  store volatile ptr blockaddress(@each_handler_dispatches, %negate), ptr %labels
  store volatile ptr blockaddress(@each_handler_dispatches, %stop), ptr %labels
  br label %dispatch
dispatch:
  %pc = phi ptr [%code, %entry], [%next, %double], [%next, %negate]
  %value = phi i32 [1, %entry], [%doubled, %double], [%negated, %negate]
  %next = getelementptr ptr, ptr %pc, i64 1
  %target = load ptr, ptr %pc
  indirectbr ptr %target, [label %double, label %negate, label %stop]
double:
  %doubled = shl i32 %value, 1
  br label %dispatch
negate:
  %negated = sub i32 0, %value
  br label %dispatch
stop:
  ret i32 %value
}

; expected:
; 	.section .text
; 	.balign 16
;
; tails_are_shared:
; 	subq	$8, %rsp
; 	cmpl	$1, %edi
; 	je	.L22
; 	cmpl	$9, %edi
; 	jne	.L38
; 	movl	$9, (%rsi)
; 	jmp	.L28
; .L22:
; 	movl	$1, (%rsi)
; .L28:
; 	movl	$5, %edi
; 	callq	note
; .L38:
; 	xorl	%edi, %edi
; 	callq	note
; 	addq	$8, %rsp
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; equal_rare_regions_become_one:
; 	subq	$8, %rsp
; 	cmpl	$1, %edi
; 	je	.L83
; 	cmpl	$9, %edi
; 	je	.L83
; .L78:
; 	addq	$8, %rsp
; 	retq
; .L83:
; 	movl	(%rsi), %eax
; 	testl	%eax, %eax
; 	jne	.L78
; 	movl	$7, %edi
; 	callq	note
; 	jmp	.L78
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; equal_blocks_become_one:
; 	subq	$8, %rsp
; 	testb	$1, %dil
; 	jne	.L139
; 	movl	$0, (%rdx)
; 	testb	$1, %sil
; 	jne	.L139
; 	addq	$8, %rsp
; 	retq
; .L139:
; 	xorl	%edi, %edi
; 	movl	$3, %esi
; 	callq	report
; 	ud2
; 	.byte	204, 204, 204, 204, 204, 204, 204
;
; nomerge_calls_stay_apart:
; 	subq	$8, %rsp
; 	testb	$1, %dil
; 	jne	.L199
; 	movl	$0, (%rdx)
; 	testb	$1, %sil
; 	jne	.L187
; 	addq	$8, %rsp
; 	retq
; .L187:
; 	xorl	%edi, %edi
; 	movl	$3, %esi
; 	callq	report_here
; .L199:
; 	xorl	%edi, %edi
; 	movl	$3, %esi
; 	callq	report_here
; 	ud2
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; each_handler_dispatches:
; 	leaq	.Lprivate8(%rip), %rax
; 	movq	%rax, (%rsi)
; 	leaq	.Lprivate9(%rip), %rax
; 	movq	%rax, (%rsi)
; 	leaq	.Lprivate10(%rip), %rax
; 	movq	%rax, (%rsi)
; 	movl	$1, %eax
; 	leaq	8(%rdi), %rcx
; 	jmpq	*(%rdi)
; .Lprivate9:
; 	negl	%eax
; 	movq	%rcx, %rdi
; 	leaq	8(%rdi), %rcx
; 	jmpq	*(%rdi)
; .Lprivate8:
; 	addl	%eax, %eax
; 	movq	%rcx, %rdi
; 	leaq	8(%rdi), %rcx
; 	jmpq	*(%rdi)
; .Lprivate10:
; 	retq
