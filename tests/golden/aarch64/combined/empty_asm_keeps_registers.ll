; An empty asm saves what it clobbers, and has its fixed inputs in place.
; lathe: compile -O1 --target aarch64 --emit asm

define void @clobbers() nounwind {
  call void asm sideeffect "", "~{x19},~{d8},~{fp},~{lr}"()
  ret void
}

define void @fixedInputs(i64 %x) nounwind {
  call void asm sideeffect "", "{x9},{x17}"(i64 %x, i64 %x)
  ret void
}

; expected:
; 	.section .text
; 	.balign 4
;
; clobbers:
; 	stp	x29, x30, [sp, #-48]!
; 	str	x19, [sp, #16]
; 	str	d8, [sp, #32]
; 	mov	x29, sp
; 	ldr	d8, [sp, #32]
; 	ldr	x19, [sp, #16]
; 	ldp	x29, x30, [sp], #48
; 	ret
;
; fixedInputs:
; 	stp	x29, x30, [sp, #-16]!
; 	mov	x29, sp
; 	mov	x9, x0
; 	mov	x17, x0
; 	ldp	x29, x30, [sp], #16
; 	ret
