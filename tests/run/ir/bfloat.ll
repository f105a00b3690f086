; Each result is rounded once. Going by way of the nearest float would spoil those that are marked.
; prints: 3f80
; prints: 3f82
; prints: 3eab
; prints: 7f80
; prints: 7fc0
; prints: 3f81
; prints: 4e81
; prints: ce81
; prints: 5f80
; prints: 3fc1
; prints: bf80
; prints: 8000
; prints: 3f80
; prints: c040
; prints: 4040

@cell = global bfloat 1.0

define i32 @main() {
  ; Ties go to even.
  %r0 = fadd bfloat 1.0, 0xR3B80
  call void @show(bfloat %r0)
  %r1 = fadd bfloat 0xR3F81, 0xR3B80
  call void @show(bfloat %r1)
  %r2 = fdiv bfloat 1.0, 3.0
  call void @show(bfloat %r2)
  %r3 = fmul bfloat 0xR7F7F, 2.0
  call void @show(bfloat %r3)
  ; A NaN whose payload is all in the low bits.
  %r4 = fptrunc float 0x7FF0000020000000 to bfloat
  call void @show(bfloat %r4)
  ; These lie just beside a tie.
  %r5 = fptrunc double 0x3FF0100000000001 to bfloat
  call void @show(bfloat %r5)
  %r6 = uitofp i32 1077936129 to bfloat
  call void @show(bfloat %r6)
  %r7 = sitofp i64 -1077936129 to bfloat
  call void @show(bfloat %r7)
  %r8 = uitofp i64 -1 to bfloat
  call void @show(bfloat %r8)
  %r9 = call bfloat @llvm.fma(bfloat 0xR3F81, bfloat 1.5, bfloat 0xR8001)
  call void @show(bfloat %r9)
  ; The sign alone, and a rounding at each step.
  %r10 = call bfloat @llvm.copysign(bfloat 1.0, bfloat -0.0)
  call void @show(bfloat %r10)
  %r11 = call bfloat @llvm.minimum(bfloat 0.0, bfloat -0.0)
  call void @show(bfloat %r11)
  %r12 = call bfloat @llvm.vector.reduce.fadd(bfloat 1.0, <2 x bfloat> splat (bfloat 0xR3B80))
  call void @show(bfloat %r12)

  %isLess = fcmp olt bfloat -3.5, 0xR3F81
  %whole = fptosi bfloat -3.5 to i8
  %chosen = select i1 %isLess, i8 %whole, i8 0
  %back = sitofp i8 %chosen to bfloat
  call void @show(bfloat %back)
  atomicrmw fadd ptr @cell, bfloat 2.0 seq_cst
  %sum = load bfloat, ptr @cell
  call void @show(bfloat %sum)
  ret i32 0
}

@format = private constant [6 x i8] c"%04x\0A\00"
declare i32 @printf(ptr, ...)
define void @show(bfloat %x) {
  %bits = bitcast bfloat %x to i16
  %word = zext i16 %bits to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %word)
  ret void
}
