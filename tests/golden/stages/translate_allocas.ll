; Only an alloca that is loaded and stored whole, and not as volatile, becomes a value.
; lathe: compile --stop-after promote-slots
define i32 @f(i1 %flag, float %real) {
entry:
  %variable = alloca i32, align 4
  %memory = alloca i32, align 4
  call void @llvm.lifetime.start.p0(ptr %variable)
  store i32 1, ptr %variable, align 4
  br i1 %flag, label %change, label %join
change:
  store float %real, ptr %variable, align 4
  br label %join
join:
  %value = load i32, ptr %variable, align 4
  store volatile i32 %value, ptr %memory, align 4
  ret i32 %value
}

; expected:
; mir 2
; target x86_64
;
; define odr i32 @f(i1 %0, float %1) {
;   %stack.0 = local 4, align 4
;   %2:_(s32) = G_CONSTANT i32 1
;   %3:_(p0) = G_FRAME_INDEX %stack.0
; bb.0:
;   successors: %bb.1(0.5), %bb.2(0.5)
;   G_BRCOND %0, %bb.1
;   G_BR %bb.2
; bb.1:
;   G_BR %bb.2
; bb.2:
;   %4:_(s32) = G_PHI %2(s32), %bb.0, %1(s32), %bb.1
;   G_STORE %4, %3 :: (volatile store (s32))
;   G_RETURN %4
; }
