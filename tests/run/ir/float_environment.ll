; The rounding mode, the exception flags and the cycle counter.
; prints: 1 1065353216
; prints: 2 1065353217
; prints: 3 1065353216
; prints: 0 1065353216
; prints: 0 1

declare i32 @feclearexcept(i32)
declare i32 @fetestexcept(i32)

define void @roundAs(i32 %mode, float %one) strictfp {
  call void @llvm.set.rounding(i32 %mode) strictfp
  %root = call float @llvm.experimental.constrained.sqrt.f32(float %one, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %root, float 0x3E10000000000000, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %found = call i32 @llvm.get.rounding() strictfp
  %bits = bitcast float %sum to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %found, i32 %bits) strictfp
  ret void
}

; Nothing uses these compares. FE_INVALID is 1 on both CPUs.
define void @compare(double %nan) strictfp {
  call i32 @feclearexcept(i32 1) strictfp
  call i1 @llvm.experimental.constrained.fcmp.f64(double %nan, double 1.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %quiet = call i32 @fetestexcept(i32 1) strictfp
  call i1 @llvm.experimental.constrained.fcmps.f64(double %nan, double 1.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  %signalling = call i32 @fetestexcept(i32 1) strictfp
  call i32 (ptr, ...) @printf(ptr @format, i32 %quiet, i32 %signalling) strictfp
  ret void
}

define i32 @main() strictfp {
  %start = call i64 @llvm.readcyclecounter() strictfp
  call void @roundAs(i32 1, float 1.0) strictfp
  call void @roundAs(i32 2, float 1.0) strictfp
  call void @roundAs(i32 3, float 1.0) strictfp
  call void @roundAs(i32 0, float 1.0) strictfp
  call void @llvm.set.rounding(i32 1) strictfp
  call void @compare(double 0x7FF8000000000000) strictfp
  %end = call i64 @llvm.readcyclecounter() strictfp
  %advanced = icmp ugt i64 %end, %start
  %status = select i1 %advanced, i32 0, i32 1
  ret i32 %status
}

@format = private constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)
