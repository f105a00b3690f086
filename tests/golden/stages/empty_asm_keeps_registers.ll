; An empty asm saves what it clobbers, and has its fixed inputs in place.
; lathe: compile -O1 --target x86_64 --emit asm

define void @clobbers() nounwind {
  call void asm sideeffect "", "~{rbx},~{r15},~{memory}"()
  ret void
}

define void @clobbersFramePointer() nounwind "frame-pointer"="all" {
  call void asm sideeffect "# nothing", "~{rbp}"()
  ret void
}

define void @fixedInputs(i64 %x) nounwind {
  call void asm sideeffect "", "{r10},{ax}"(i64 %x, i64 5)
  ret void
}

; expected:
; 	.section .text
; 	.balign 16
;
; clobbers:
; 	pushq	%rbx
; 	pushq	%r15
; 	popq	%r15
; 	popq	%rbx
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204
;
; clobbersFramePointer:
; 	pushq	%rbp
; 	movq	%rsp, %rbp
; 	popq	%rbp
; 	retq
; 	.byte	204, 204, 204, 204, 204, 204, 204, 204, 204, 204
;
; fixedInputs:
; 	movq	%rdi, %r10
; 	movl	$5, %eax
; 	retq
