; What the emitter leaves out or repeats once the blocks are in order.
; lathe: compile -O1 --emit asm --target aarch64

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
; 	.balign 4
;
; tails_are_shared:
; 	stp	x29, x30, [sp, #-16]!
; 	mov	x29, sp
; 	cmp	w0, #1
; 	b.eq	.L32
; 	cmp	w0, #9
; 	b.ne	.L48
; 	mov	w0, #9
; 	b	.L36
; .L32:
; 	mov	w0, #1
; .L36:
; 	str	w0, [x1]
; 	mov	w0, #5
; 	bl	note
; .L48:
; 	mov	w0, #0
; 	bl	note
; 	ldp	x29, x30, [sp], #16
; 	ret
;
; equal_rare_regions_become_one:
; 	stp	x29, x30, [sp, #-16]!
; 	mov	x29, sp
; 	cmp	w0, #1
; 	b.eq	.L96
; 	cmp	w0, #9
; 	b.eq	.L96
; .L88:
; 	ldp	x29, x30, [sp], #16
; 	ret
; .L96:
; 	ldr	w0, [x1]
; 	cbnz	w0, .L88
; 	mov	w0, #7
; 	bl	note
; 	b	.L88
;
; equal_blocks_become_one:
; 	stp	x29, x30, [sp, #-16]!
; 	mov	x29, sp
; 	tbnz	w0, #0, .L148
; 	mov	w0, #0
; 	str	w0, [x2]
; 	tbnz	w1, #0, .L148
; 	ldp	x29, x30, [sp], #16
; 	ret
; .L148:
; 	mov	x0, #0
; 	mov	w1, #3
; 	bl	report
; 	brk	#0x1
;
; nomerge_calls_stay_apart:
; 	stp	x29, x30, [sp, #-16]!
; 	mov	x29, sp
; 	tbnz	w0, #0, .L208
; 	mov	w0, #0
; 	str	w0, [x2]
; 	tbnz	w1, #0, .L196
; 	ldp	x29, x30, [sp], #16
; 	ret
; .L196:
; 	mov	x0, #0
; 	mov	w1, #3
; 	bl	report_here
; .L208:
; 	mov	x0, #0
; 	mov	w1, #3
; 	bl	report_here
; 	brk	#0x1
;
; each_handler_dispatches:
; 	adrp	x2, .Lprivate8
; 	add	x2, x2, :lo12:.Lprivate8
; 	str	x2, [x1]
; 	adrp	x2, .Lprivate9
; 	add	x2, x2, :lo12:.Lprivate9
; 	str	x2, [x1]
; 	adrp	x2, .Lprivate10
; 	add	x2, x2, :lo12:.Lprivate10
; 	str	x2, [x1]
; 	mov	w1, #1
; 	ldr	x2, [x0], #8
; 	br	x2
; .Lprivate9:
; 	neg	w1, w1
; 	ldr	x2, [x0], #8
; 	br	x2
; .Lprivate8:
; 	lsl	w1, w1, #1
; 	ldr	x2, [x0], #8
; 	br	x2
; .Lprivate10:
; 	mov	w0, w1
; 	ret
