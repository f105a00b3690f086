; The path that does not throw is what plain calls would give, and the shared pad needs no stubs.
; lathe: compile --target x86_64 --stop-after translate
; lathe: compile -O1 --target x86_64 --emit asm
@int = external constant ptr
declare i32 @next(i32)
declare i32 @personality(...)

define i32 @f(i32 %x) personality ptr @personality {
  %y = invoke i32 @next(i32 %x) to label %again unwind label %pad
again:
  %z = invoke i32 @next(i32 %y) to label %done unwind label %pad
done:
  ret i32 %z
pad:
  %thrown = landingpad { ptr, i32 } cleanup catch ptr @int filter [1 x ptr] [ptr @int]
  %selector = extractvalue { ptr, i32 } %thrown, 1
  %wanted = call i32 @llvm.eh.typeid.for.p0(ptr @int)
  %isInt = icmp eq i32 %selector, %wanted
  br i1 %isInt, label %caught, label %other
caught:
  ret i32 -1
other:
  resume { ptr, i32 } %thrown
}

; expected:
; mir 2
; target x86_64
;
; declare @personality
; declare global @int
; declare @next
;
; define odr i32 @f(i32 %0) {
;   personality @personality
;   catches null, @int
;   %1:_(s32) = G_CONSTANT i32 2
;   %2:_(s32) = G_CONSTANT i32 -1
; bb.0:
;   successors: %bb.1(0.99998474), %bb.4(1.5258789e-05)
;   G_INVOKE %bb.1, %bb.4, catch @int, filter(@int), cleanup
; bb.1:
;   successors: %bb.2(0.99998474), %bb.3(1.5258789e-05)
;   %3:_(s32) = invoke G_CALL i32 @next(i32 %0)
;   G_INVOKE %bb.2, %bb.3, catch @int, filter(@int), cleanup
; bb.2:
;   %4:_(s32) = invoke G_CALL i32 @next(i32 %3)
;   G_RETURN %4
; bb.3:
;   %5:_(p0), %6:_(s32) = G_LANDINGPAD
;   G_BR %bb.5
; bb.4:
;   %7:_(p0), %8:_(s32) = G_LANDINGPAD
;   G_BR %bb.5
; bb.5:
;   successors: %bb.6(0.99993896), %bb.7(6.103143e-05)
;   %9:_(p0) = G_PHI %5(p0), %bb.3, %7(p0), %bb.4
;   %10:_(s32) = G_PHI %6(s32), %bb.3, %8(s32), %bb.4
;   %11:_(s1) = G_ICMP intpred(eq), %10, %1
;   G_BRCOND %11, %bb.6
;   G_BR %bb.7
; bb.6:
;   G_RETURN %2
; bb.7:
;   G_RESUME %9, %10
; }
; 	.section .text
; 	.balign 16
;
; f:
; 	subq	$8, %rsp
; 	callq	next
; 	movl	%eax, %edi
; 	callq	next
; 	addq	$8, %rsp
; 	retq
; 	cmpl	$2, %edx
; 	jne	.L36
; 	movl	$4294967295, %eax
; 	addq	$8, %rsp
; 	retq
; .L36:
; 	movq	%rax, %rdi
; 	callq	_Unwind_Resume
; 	ud2
;
; 	.section .gcc_except_table
; 	.balign 1
; 	.byte	255, 155, 36, 1, 20, 0, 4, 0, 0, 4, 5, 21, 5, 9, 2, 0
; 	.byte	0, 11, 5, 21, 5, 16, 30, 0, 0, 0, 0, 127, 125, 2, 125
; 	.long	.Lprivate5-.
; 	.byte	0, 0, 0, 0, 2, 0
;
; 	.section .data.rel.ro
; 	.balign 8
; .Lprivate5:
; 	.quad	int
; .Lprivate6:
; 	.quad	personality
