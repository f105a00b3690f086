; A switch becomes compares, a bit test or a jump table, by how its cases lie.
; lathe: compile -O1 --emit asm --target x86_64

declare void @a()
declare void @b()
declare void @c()
declare void @d()

define void @few_cases_are_tested_in_turn(i32 %n) {
  switch i32 %n, label %other [
    i32 3, label %a  i32 70, label %b
  ]
a:
  tail call void @a()
  ret void
b:
  tail call void @b()
  ret void
other:
  ret void
}

define void @run_of_cases_is_one_compare(i32 %n) {
  switch i32 %n, label %other [
    i32 10, label %a  i32 11, label %a  i32 12, label %a  i32 13, label %a
  ]
a:
  tail call void @a()
  ret void
other:
  ret void
}

define void @dense_cases_are_a_table(i32 %n) {
  switch i32 %n, label %other [
    i32 10, label %a  i32 11, label %b  i32 12, label %c  i32 13, label %d
  ]
a:
  tail call void @a()
  ret void
b:
  tail call void @b()
  ret void
c:
  tail call void @c()
  ret void
d:
  tail call void @d()
  ret void
other:
  ret void
}

define void @table_without_default_has_no_check(i32 %n) {
  switch i32 %n, label %other [
    i32 1, label %a  i32 2, label %b  i32 3, label %c  i32 4, label %d
  ]
a:
  tail call void @a()
  ret void
b:
  tail call void @b()
  ret void
c:
  tail call void @c()
  ret void
d:
  tail call void @d()
  ret void
other:
  unreachable
}

define void @cases_with_one_target_are_a_bit_test(i32 %n) {
  switch i32 %n, label %other [
    i32 9, label %a  i32 13, label %a  i32 32, label %a  i32 47, label %a
  ]
a:
  tail call void @a()
  ret void
other:
  ret void
}

define void @sparse_cases_are_a_search(i32 %n) {
  switch i32 %n, label %other [
    i32 1, label %a  i32 100, label %b  i32 1000, label %c  i32 2000, label %d
  ]
a:
  tail call void @a()
  ret void
b:
  tail call void @b()
  ret void
c:
  tail call void @c()
  ret void
d:
  tail call void @d()
  ret void
other:
  ret void
}

; expected:
; 	.section .text
; 	.balign 16
;
; few_cases_are_tested_in_turn:
; 	cmpl	$3, %edi
; 	je	.L16
; 	cmpl	$70, %edi
; 	jne	.L15
; 	jmp	b
; .L15:
; 	retq
; .L16:
; 	jmp	a
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; run_of_cases_is_one_compare:
; 	addl	$-10, %edi
; 	cmpl	$3, %edi
; 	ja	.L45
; 	jmp	a
; .L45:
; 	retq
; 	.byte	204, 204
;
; dense_cases_are_a_table:
; 	addl	$-10, %edi
; 	cmpl	$3, %edi
; 	ja	.L99
; 	leaq	.Lprivate10(%rip), %rax
; 	movslq	(%rax,%rdi,4), %rcx
; 	leaq	(%rip), %rax
; 	addq	%rax, %rcx
; 	jmpq	*%rcx
; 	jmp	a
; 	jmp	b
; 	jmp	c
; 	jmp	d
; .L99:
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; table_without_default_has_no_check:
; 	movl	%edi, %eax
; 	leaq	.Lprivate10+16(%rip), %rcx
; 	movslq	(%rcx,%rax,4), %rax
; 	leaq	(%rip), %rcx
; 	addq	%rcx, %rax
; 	jmpq	*%rax
; 	jmp	a
; 	jmp	b
; 	jmp	c
; 	jmp	d
; 	.byte	204, 204, 204
;
; cases_with_one_target_are_a_bit_test:
; 	cmpl	$47, %edi
; 	ja	.L189
; 	movl	%edi, %ecx
; 	movabsq	$140741783331328, %rax
; 	shrq	%cl, %rax
; 	testb	$1, %al
; 	je	.L189
; 	jmp	a
; .L189:
; 	retq
; 	.byte	204, 204
;
; sparse_cases_are_a_search:
; 	cmpl	$1000, %edi
; 	jge	.L220
; 	cmpl	$1, %edi
; 	je	.L215
; 	cmpl	$100, %edi
; 	jne	.L241
; 	jmp	b
; .L215:
; 	jmp	a
; .L220:
; 	cmpl	$1000, %edi
; 	je	.L242
; 	cmpl	$2000, %edi
; 	jne	.L241
; 	jmp	d
; .L241:
; 	retq
; .L242:
; 	jmp	c
;
; 	.section .rodata
; 	.balign 4
; .Lprivate10:
; 	.byte	5, 0, 0, 0, 10, 0, 0, 0, 15, 0, 0, 0, 20, 0, 0, 0
; 	.byte	5, 0, 0, 0, 5, 0, 0, 0, 10, 0, 0, 0, 15, 0, 0, 0
; 	.byte	20, 0, 0, 0
