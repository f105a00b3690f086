; The flags that inline asm leaves behind.
; lathe: compile -O1 --emit asm --target x86_64

define i32 @flag_output_is_setcc() {
  %carry = call i32 asm sideeffect "", "={@ccc}"()
  ret i32 %carry
}

; expected:
; 	.section .text
; 	.balign 16
;
; flag_output_is_setcc:
; 	setb	%al
; 	movzbl	%al, %eax
; 	retq
