; Shifts, extensions, products and bit fields fold into the instructions that use them.
; lathe: compile -O1 --target aarch64 --emit asm

define i64 @shifted_and_extended(i64 %a, i32 %b, i64 %c) {
  %wide = sext i32 %b to i64
  %scaled = shl i64 %wide, 3
  %sum = add i64 %a, %scaled
  %down = lshr i64 %c, 7
  %flipped = xor i64 %down, -1
  %result = and i64 %sum, %flipped
  ret i64 %result
}

define i64 @products(i32 %a, i32 %b, i64 %c) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %product = mul i64 %x, %y
  %sum = add i64 %product, %c
  %rest = urem i64 %sum, %c
  ret i64 %rest
}

define i32 @bit_fields(i32 %word, i64 %source) {
  %down = lshr i64 %source, 37
  %low = trunc i64 %down to i32
  %field = and i32 %low, 1023
  %sum = add i32 %field, 305419896
  %placed = shl i32 %sum, 8
  %inserted = and i32 %placed, 3840
  %cleared = and i32 %word, -3841
  %result = or i32 %cleared, %inserted
  ret i32 %result
}

define half @half_from_bits(i16 %bits, half %other) {
  %value = bitcast i16 %bits to half
  %sum = fadd half %value, %other
  ret half %sum
}

define <2 x i64> @build_vector(i64 %low, i64 %high) {
  %first = insertelement <2 x i64> poison, i64 %low, i32 0
  %both = insertelement <2 x i64> %first, i64 %high, i32 1
  ret <2 x i64> %both
}

; expected:
; 	.section .text
; 	.balign 4
;
; shifted_and_extended:
; 	add	x0, x0, w1, sxtw #3
; 	bic	x0, x0, x2, lsr #7
; 	ret
;
; products:
; 	umaddl	x0, w0, w1, x2
; 	udiv	x1, x0, x2
; 	msub	x0, x1, x2, x0
; 	ret
;
; bit_fields:
; 	ubfx	x1, x1, #37, #10
; 	mov	w2, #22136
; 	movk	w2, #4660, lsl #16
; 	add	w1, w1, w2
; 	bfi	w0, w1, #8, #4
; 	ret
;
; half_from_bits:
; 	fmov	s1, w0
; 	fcvt	s1, h1
; 	fcvt	s0, h0
; 	fadd	s0, s1, s0
; 	fcvt	h0, s0
; 	ret
;
; build_vector:
; 	fmov	d0, x0
; 	mov	v0.d[1], x1
; 	ret
