; With LSE2 a 128-bit atomic load writes nothing, so it works on read-only memory.
; lathe: compile -O1 --target aarch64 --emit asm

define i128 @monotonic(ptr %p) nounwind "target-features"="+lse,+lse2" {
  %r = load atomic i128, ptr %p monotonic, align 16
  ret i128 %r
}

define i128 @acquire(ptr %p) nounwind "target-features"="+lse,+lse2" {
  %r = load atomic i128, ptr %p acquire, align 16
  ret i128 %r
}

define i128 @seq_cst(ptr %p) nounwind "target-features"="+lse,+lse2" {
  %r = load atomic i128, ptr %p seq_cst, align 16
  ret i128 %r
}

; expected:
; 	.section .text
; 	.balign 4
;
; monotonic:
; 	ldp	x1, x2, [x0]
; 	mov	x0, x1
; 	mov	x1, x2
; 	ret
;
; acquire:
; 	ldp	x1, x2, [x0]
; 	dmb	ishld
; 	mov	x0, x1
; 	mov	x1, x2
; 	ret
;
; seq_cst:
; 	ldar	x1, [x0]
; 	ldp	x1, x2, [x0]
; 	dmb	ishld
; 	mov	x0, x1
; 	mov	x1, x2
; 	ret
