; A switch becomes compares, a bit test or a jump table, by how its cases lie.
; lathe: compile -O1 --emit asm --target aarch64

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
; 	.balign 4
;
; few_cases_are_tested_in_turn:
; 	cmp	w0, #3
; 	b.eq	.L24
; 	cmp	w0, #70
; 	b.ne	.L20
; 	b	b
; .L20:
; 	ret
; .L24:
; 	b	a
;
; run_of_cases_is_one_compare:
; 	sub	w0, w0, #10
; 	cmp	w0, #3
; 	b.hi	.L44
; 	b	a
; .L44:
; 	ret
;
; dense_cases_are_a_table:
; 	sub	w0, w0, #10
; 	cmp	w0, #3
; 	b.hi	.L100
; 	adrp	x16, .Lprivate10
; 	add	x16, x16, :lo12:.Lprivate10
; 	ldrsw	x17, [x16, x0, lsl #2]
; 	adr	x16, #0
; 	add	x16, x16, x17
; 	br	x16
; 	b	a
; 	b	b
; 	b	c
; 	b	d
; .L100:
; 	ret
;
; table_without_default_has_no_check:
; 	mov	w0, w0
; 	adrp	x16, .Lprivate10+16
; 	add	x16, x16, :lo12:.Lprivate10+16
; 	ldrsw	x17, [x16, x0, lsl #2]
; 	adr	x16, #0
; 	add	x16, x16, x17
; 	br	x16
; 	b	a
; 	b	b
; 	b	c
; 	b	d
;
; cases_with_one_target_are_a_bit_test:
; 	cmp	w0, #47
; 	b.hi	.L176
; 	mov	x1, #8704
; 	movk	x1, #32769, lsl #32
; 	lsr	x0, x1, x0
; 	tbz	w0, #0, .L176
; 	b	a
; .L176:
; 	ret
;
; sparse_cases_are_a_search:
; 	cmp	w0, #1000
; 	b.ge	.L212
; 	cmp	w0, #1
; 	b.eq	.L208
; 	cmp	w0, #100
; 	b.ne	.L232
; 	b	b
; .L208:
; 	b	a
; .L212:
; 	cmp	w0, #1000
; 	b.eq	.L236
; 	cmp	w0, #2000
; 	b.ne	.L232
; 	b	d
; .L232:
; 	ret
; .L236:
; 	b	c
;
; 	.section .rodata
; 	.balign 4
; .Lprivate10:
; 	.byte	12, 0, 0, 0, 16, 0, 0, 0, 20, 0, 0, 0, 24, 0, 0, 0
; 	.byte	12, 0, 0, 0, 12, 0, 0, 0, 16, 0, 0, 0, 20, 0, 0, 0
; 	.byte	24, 0, 0, 0
