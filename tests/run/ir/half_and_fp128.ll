; In process, on a CPU with F16C, the conversions are instructions. In the linked program they are calls.
; targets: x86_64 aarch64
; prints: 3fff000000000000 0000000000000000
; prints: 3fff004000000000 0000000000000000
; prints: 3fe7000000000000 0000000000000000
; prints: c003700000000000 0000000000000000
; prints: 3fe5555555555555 5555555555555555
; prints: 3fffbb8000000000 0000000000000000

define void @showHalf(half %x) {
  %quad = fpext half %x to fp128
  call void @show(fp128 %quad)
  ret void
}

define void @compute(half %one, double %aboveTie, fp128 %three) {
  %tie = fadd half %one, 0xH1000
  call void @showHalf(half %tie)
  %once = fptrunc double %aboveTie to half
  call void @showHalf(half %once)
  %subnormal = fmul half %one, 0xH0001
  %double = fpext half %subnormal to double
  %quad = fpext double %double to fp128
  call void @show(fp128 %quad)
  %parts = call { half, i32 } @llvm.frexp.f16.i32(half %subnormal)
  %exponent = extractvalue { half, i32 } %parts, 1
  %asHalf = sitofp i32 %exponent to half
  call void @showHalf(half %asHalf)

  %third = fdiv fp128 %quad, %three
  %same = call fp128 @llvm.canonicalize(fp128 %third)
  call void @show(fp128 %same)
  %narrow = fptrunc fp128 %three to half
  %root = call half @llvm.sqrt(half %narrow)
  call void @showHalf(half %root)
  ret void
}

define i32 @main() {
  call void @compute(half 1.0, double 0x3FF0020000000001, fp128 0xL00000000000000004000800000000000)
  ret i32 0
}

@format = private constant [17 x i8] c"%016llx %016llx\0A\00"
declare i32 @printf(ptr, ...)
define void @show(fp128 %x) {
  %bits = bitcast fp128 %x to i128
  %upper = lshr i128 %bits, 64
  %high = trunc i128 %upper to i64
  %low = trunc i128 %bits to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %high, i64 %low)
  ret void
}
