; Compares fuse with their branches and selects, and chains of them become conditional compares.
; lathe: compile -O1 --target aarch64 --emit asm
declare void @g()

define void @zero_and_bits(i64 %x, i32 %y, i8 %z) {
  %isZero = icmp eq i64 %x, 0
  br i1 %isZero, label %done, label %bit
bit:
  %masked = and i64 %x, 1099511627776
  %isSet = icmp ne i64 %masked, 0
  br i1 %isSet, label %done, label %sign
sign:
  %isNegative = icmp slt i8 %z, 0
  br i1 %isNegative, label %done, label %order
order:
  %isLess = icmp slt i32 %y, -5
  br i1 %isLess, label %done, label %call
call:
  tail call void @g()
  ret void
done:
  ret void
}

define i32 @chain(i32 %a, i64 %b, double %c) {
  %first = icmp ugt i32 %a, 9
  %second = icmp eq i64 %b, -3
  %third = fcmp olt double %c, 1.0
  %both = select i1 %first, i1 %second, i1 false
  %any = or i1 %both, %third
  %next = add i32 %a, 1
  %result = select i1 %any, i32 %next, i32 0
  ret i32 %result
}

define float @ordered_and_unequal(float %a, float %b) {
  %differ = fcmp one float %a, %b
  %result = select i1 %differ, float %a, float %b
  ret float %result
}

define i128 @carry(i128 %a, i128 %b) {
  %difference = sub i128 %a, %b
  ret i128 %difference
}

; expected:
; 	.section .text
; 	.balign 4
;
; zero_and_bits:
; 	cbz	x0, .L20
; 	tbnz	x0, #40, .L20
; 	tbnz	w2, #7, .L20
; 	cmn	w1, #5
; 	b.ge	.L24
; .L20:
; 	ret
; .L24:
; 	b	g
;
; chain:
; 	cmp	w0, #9
; 	ccmn	x1, #3, #0, hi
; 	fmov	d1, #1.00000000
; 	fccmp	d0, d1, #8, ne
; 	csinc	w0, wzr, w0, pl
; 	ret
;
; ordered_and_unequal:
; 	fcmp	s0, s1
; 	fccmp	s0, s1, #4, vc
; 	fcsel	s0, s0, s1, ne
; 	ret
;
; carry:
; 	subs	x0, x0, x2
; 	sbcs	x1, x1, x3
; 	ret
