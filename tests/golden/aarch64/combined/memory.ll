; Addressing modes, extending loads and pairs. Volatile accesses stay apart.
; lathe: compile -O1 --target aarch64 --emit asm
@counter = internal global i32 0
@outside = external global [4 x i64]

define i64 @indexed(ptr %table, i32 %index) {
  %place = getelementptr i16, ptr %table, i32 %index
  %entry = load i16, ptr %place
  %result = sext i16 %entry to i64
  ret i64 %result
}

define void @pairs(ptr %to, ptr %from) {
  call void @llvm.memcpy(ptr %to, ptr %from, i64 32, i1 false)
  call void @llvm.memset(ptr %from, i8 0, i64 16, i1 false)
  %second = getelementptr i64, ptr %to, i64 1
  store volatile i64 0, ptr %to
  store volatile i64 0, ptr %second
  ret void
}

define i64 @globals() {
  store i32 1, ptr @counter
  %a = load i64, ptr getelementptr (i64, ptr @outside, i64 1)
  %b = load i64, ptr getelementptr (i64, ptr @outside, i64 2)
  %sum = add i64 %a, %b
  ret i64 %sum
}

; expected:
; 	.section .text
; 	.balign 4
;
; indexed:
; 	ldrsh	x0, [x0, w1, sxtw #1]
; 	ret
;
; pairs:
; 	ldp	q0, q1, [x1]
; 	stp	q0, q1, [x0]
; 	stp	xzr, xzr, [x1]
; 	mov	x1, #0
; 	str	x1, [x0]
; 	str	x1, [x0, #8]
; 	ret
;
; globals:
; 	mov	w0, #1
; 	adrp	x16, counter
; 	str	w0, [x16, :lo12:counter]
; 	adrp	x0, :got:outside
; 	ldr	x0, [x0, :got_lo12:outside]
; 	ldp	x1, x0, [x0, #8]
; 	add	x0, x1, x0
; 	ret
;
; 	.section .bss
; 	.balign 4
;
; counter:
; 	.zero	4
