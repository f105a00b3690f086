; The flags that inline asm leaves behind, and the return address, which may be signed.
; lathe: compile -O1 --emit asm --target aarch64

define i32 @flag_output_is_cset() {
  %carry = call i32 asm sideeffect "", "={@cccs}"()
  ret i32 %carry
}

define ptr @return_address_is_stripped() {
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}

; expected:
; 	.section .text
; 	.balign 4
;
; flag_output_is_cset:
; 	cset	w0, hs
; 	ret
;
; return_address_is_stripped:
; 	stp	x29, x30, [sp, #-16]!
; 	mov	x29, sp
; 	mov	x0, x29
; 	ldr	x0, [x0, #8]
; 	mov	x30, x0
; 	xpaclri
; 	mov	x0, x30
; 	ldp	x29, x30, [sp], #16
; 	ret
