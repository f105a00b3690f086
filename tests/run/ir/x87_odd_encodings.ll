; An x87 value with an exponent but no integer bit is a NaN, though neither a quiet nor a signalling
; one. The columns ask for: signalling, quiet, any NaN, infinite, normal, and all but signalling.
; targets: x86_64
; prints: 0 0 1 0 0 1
; prints: 0 0 1 0 0 1
; prints: 0 0 1 0 0 1
; prints: 0 0 0 0 0 1
; prints: 1 0 1 0 0 0
; prints: 0 1 1 0 0 1

define void @classify(i80 %bits) noinline {
  %x = bitcast i80 %bits to x86_fp80
  %is1 = call i1 @llvm.is.fpclass.f80(x86_fp80 %x, i32 1)
  %n1 = zext i1 %is1 to i32
  %is2 = call i1 @llvm.is.fpclass.f80(x86_fp80 %x, i32 2)
  %n2 = zext i1 %is2 to i32
  %is3 = call i1 @llvm.is.fpclass.f80(x86_fp80 %x, i32 3)
  %n3 = zext i1 %is3 to i32
  %is516 = call i1 @llvm.is.fpclass.f80(x86_fp80 %x, i32 516)
  %n516 = zext i1 %is516 to i32
  %is264 = call i1 @llvm.is.fpclass.f80(x86_fp80 %x, i32 264)
  %n264 = zext i1 %is264 to i32
  %is1022 = call i1 @llvm.is.fpclass.f80(x86_fp80 %x, i32 1022)
  %n1022 = zext i1 %is1022 to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %n1, i32 %n2, i32 %n3, i32 %n516, i32 %n264, i32 %n1022)
  ret void
}

define i32 @main() {
  call void @classify(i80 u0x7FFF0000000000000000) ; a pseudo-infinity
  call void @classify(i80 u0xFFFF4000000000000001) ; a pseudo-NaN
  call void @classify(i80 u0x40004000000000000000) ; an unnormal
  call void @classify(i80 u0x00008000000000000001) ; a pseudo-denormal, which is a number
  call void @classify(i80 u0x7FFF8000000000000001)
  call void @classify(i80 u0x7FFFC000000000000000)
  ret i32 0
}

@format = private constant [19 x i8] c"%d %d %d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)
