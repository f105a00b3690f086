; A lone float among the extra arguments becomes a double, but an array of one float does not.
; targets: arm64-apple-macosx

define i32 @bitsOfNext(i32 %named, ...) {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  %bits = va_arg ptr %list, i32
  ret i32 %bits
}

define i32 @main() {
  %bits = call i32 (i32, ...) @bitsOfNext(i32 0, [1 x float] [float 1.0])
  %isWrong = icmp ne i32 %bits, u0x3f800000
  %status = zext i1 %isWrong to i32
  ret i32 %status
}
