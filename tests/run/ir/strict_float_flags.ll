; A constrained operation raises just the flags that IEEE 754 gives it. The columns are those for
; an invalid operation, a division by zero, and any other.
; prints: 0 0 0
; prints: 1 0 0
; prints: 0 0 0
; prints: 0 0 0
; prints: 0 0 0
; prints: 0 0 0
; prints: 0 1 0
; prints: 0 0 0
; prints: 0 0 0
; prints: 1 0 0
; prints: 0 0 0
; prints: 0 0 1
; prints: 0 0 0
; prints: 0 0 0
; prints: 0 0 0

declare i32 @feclearexcept(i32)
declare i32 @fetestexcept(i32)

; FE_INVALID is 1 on both CPUs. FE_DIVBYZERO is 4 on x86-64 and 2 on AArch64, so 1/0 finds it.
@division = global i32 0
@sink = global [64 x i8] zeroinitializer, align 32

define i32 @takeFlags() strictfp {
  %flags = call i32 @fetestexcept(i32 -1) strictfp
  call i32 @feclearexcept(i32 -1) strictfp
  ret i32 %flags
}

define void @report() strictfp {
  %flags = call i32 @takeFlags() strictfp
  %division = load i32, ptr @division
  %invalid = and i32 %flags, 1
  %ofDivision = and i32 %flags, %division
  %known = or i32 %invalid, %ofDivision
  %rest = xor i32 %flags, %known
  %divided = call i32 @llvm.umin.i32(i32 %ofDivision, i32 1) strictfp
  %other = call i32 @llvm.umin.i32(i32 %rest, i32 1) strictfp
  call i32 (ptr, ...) @printf(ptr @format, i32 %invalid, i32 %divided, i32 %other) strictfp
  ret void
}

define void @minnum(double %a, double %b) strictfp noinline {
  %r = call double @llvm.experimental.constrained.minnum(double %a, double %b, metadata !"fpexcept.strict") strictfp
  store double %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @minnumSignalling(double %a, double %b) strictfp noinline {
  %r = call double @llvm.experimental.constrained.minnum(double %a, double %b, metadata !"fpexcept.strict") strictfp
  store double %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @maxnumOfLargest(float %a, float %b) strictfp noinline {
  %r = call float @llvm.experimental.constrained.maxnum(float %a, float %b, metadata !"fpexcept.strict") strictfp
  store float %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @minimumOfQuads(fp128 %a, fp128 %b) strictfp noinline {
  %r = call fp128 @llvm.experimental.constrained.minimum(fp128 %a, fp128 %b, metadata !"fpexcept.strict") strictfp
  store fp128 %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @maximum(double %a, double %b) strictfp noinline {
  %r = call double @llvm.experimental.constrained.maximum(double %a, double %b, metadata !"fpexcept.strict") strictfp
  store double %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @twoLanes(<2 x float> %a, <2 x float> %b) strictfp noinline {
  %r = call <2 x float> @llvm.experimental.constrained.fdiv(<2 x float> %a, <2 x float> %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  store <2 x float> %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @threeLanes(<3 x double> %a, <3 x double> %b) strictfp noinline {
  %r = call <3 x double> @llvm.experimental.constrained.fdiv(<3 x double> %a, <3 x double> %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  store <3 x double> %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @compareLanes(<4 x float> %a, <4 x float> %b) strictfp noinline {
  %r = call <4 x i1> @llvm.experimental.constrained.fcmp(<4 x float> %a, <4 x float> %b, metadata !"olt", metadata !"fpexcept.strict") strictfp
  store <4 x i1> %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @compareQuads(fp128 %a, fp128 %b) strictfp noinline {
  %r = call i1 @llvm.experimental.constrained.fcmp(fp128 %a, fp128 %b, metadata !"ole", metadata !"fpexcept.strict") strictfp
  store i1 %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @signalOnLanes(<2 x double> %a, <2 x double> %b) strictfp noinline {
  %r = call <2 x i1> @llvm.experimental.constrained.fcmps(<2 x double> %a, <2 x double> %b, metadata !"oeq", metadata !"fpexcept.strict") strictfp
  store <2 x i1> %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @toUnsigned(<4 x float> %a) strictfp noinline {
  %r = call <4 x i32> @llvm.experimental.constrained.fptoui(<4 x float> %a, metadata !"fpexcept.strict") strictfp
  store <4 x i32> %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @fromUnsigned(<2 x i32> %a) strictfp noinline {
  %r = call <2 x float> @llvm.experimental.constrained.uitofp(<2 x i32> %a, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  store <2 x float> %r, ptr @sink
  call void @report() strictfp
  ret void
}

define void @floorOfLanes(<3 x float> %a) strictfp noinline {
  %r = call <3 x float> @llvm.experimental.constrained.floor(<3 x float> %a, metadata !"fpexcept.strict") strictfp
  store <3 x float> %r, ptr @sink
  call void @report() strictfp
  ret void
}

; Clang calls the plain intrinsic where there is no constrained one.
define void @minimumNumber(double %a, double %b) strictfp noinline {
  %r = call double @llvm.minimumnum(double %a, double %b) strictfp
  store double %r, ptr @sink
  call void @report() strictfp
  ret void
}

define i32 @main() strictfp {
  call i32 @takeFlags() strictfp
  call float @llvm.experimental.constrained.fdiv(float 1.0, float 0.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %division = call i32 @takeFlags() strictfp
  store i32 %division, ptr @division
  call void @minnum(double 0x7FF8000000000000, double 1.0) strictfp
  call void @minnumSignalling(double 0x7FF0000000000001, double 1.0) strictfp
  call void @maxnumOfLargest(float 0x47EFFFFFE0000000, float 0x47EFFFFFE0000000) strictfp
  call void @minimumOfQuads(fp128 0xL00000000000000007FFF800000000000, fp128 0xL00000000000000003FFF000000000000) strictfp
  call void @maximum(double 0x7FF8000000000000, double 1.0) strictfp
  call void @twoLanes(<2 x float> <float 6.0, float 1.0>, <2 x float> <float 3.0, float 4.0>) strictfp
  call void @threeLanes(<3 x double> <double 6.0, double 1.0, double 1.0>, <3 x double> <double 3.0, double 4.0, double 0.0>) strictfp
  call void @compareLanes(<4 x float> splat (float 0x7FF8000000000000), <4 x float> zeroinitializer) strictfp
  call void @compareQuads(fp128 0xL00000000000000007FFF800000000000, fp128 0xL00000000000000003FFF000000000000) strictfp
  call void @signalOnLanes(<2 x double> <double 1.0, double 0x7FF8000000000000>, <2 x double> zeroinitializer) strictfp
  call void @toUnsigned(<4 x float> <float 1.0, float 3.0e9, float 0.0, float 7.0>) strictfp
  call void @fromUnsigned(<2 x i32> <i32 1, i32 -1>) strictfp
  call void @floorOfLanes(<3 x float> <float 1.5, float -0.5, float 2.0>) strictfp
  call void @minimumNumber(double 0.1, double 1.0e30) strictfp
  call void @minimumNumber(double 0x7FF8000000000000, double 1.0) strictfp
  ret i32 0
}

@format = private constant [10 x i8] c"%d %d %d\0A\00"
declare i32 @printf(ptr, ...)
