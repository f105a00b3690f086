; Taking an overflow's results apart costs nothing, and a funnel shift of one value is a rotate.
; lathe: compile --stop-after translate
define i32 @f(i32 %x, i32 %y) {
  %pair = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %x, i32 %y)
  %sum = extractvalue { i32, i1 } %pair, 0
  %overflowed = extractvalue { i32, i1 } %pair, 1
  %rotated = call i32 @llvm.fshl.i32(i32 %sum, i32 %sum, i32 %y)
  %result = select i1 %overflowed, i32 0, i32 %rotated
  ret i32 %result
}

; expected:
; mir 2
; target x86_64
;
; define odr i32 @f(i32 %0, i32 %1) {
;   %2:_(s32) = G_CONSTANT i32 0
; bb.0:
;   %3:_(s32), %4:_(s1) = G_SADDO %0, %1
;   %5:_(s32) = G_ROTL %3, %1
;   %6:_(s32) = G_SELECT %4, %2, %5
;   G_RETURN %6
; }
