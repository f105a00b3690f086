; Scaled indices come first and all constant parts last, as one offset.
; lathe: compile --stop-after translate
%record = type { i64, [4 x i32] }

define i32 @f(ptr %records, i32 %row, i64 %column) {
  %odd = or disjoint i64 %column, 1
  %cell = getelementptr %record, ptr %records, i32 %row, i32 1, i64 %odd
  %value = load i32, ptr %cell, align 4
  store i32 %value, ptr getelementptr (%record, ptr inttoptr (i64 4096 to ptr), i64 1, i32 1), align 4
  ret i32 %value
}

; expected:
; mir 2
; target x86_64
;
; define odr i32 @f(ptr %0, i32 %1, i64 %2) {
;   %3:_(s64) = G_CONSTANT i64 1
;   %4:_(s64) = G_CONSTANT i64 24
;   %5:_(s64) = G_CONSTANT i64 2
;   %6:_(s64) = G_CONSTANT i64 8
;   %7:_(p0) = G_CONSTANT i64 4128
; bb.0:
;   %8:_(s64) = nuw nsw G_ADD %2, %3
;   %9:_(s64) = G_SEXT %1
;   %10:_(s64) = G_MUL %9, %4
;   %11:_(p0) = G_PTR_ADD %0, %10
;   %12:_(s64) = G_SHL %8, %5
;   %13:_(p0) = G_PTR_ADD %11, %12
;   %14:_(p0) = G_PTR_ADD %13, %6
;   %15:_(s32) = G_LOAD %14 :: (load (s32))
;   G_STORE %15, %7 :: (store (s32))
;   G_RETURN %15
; }
