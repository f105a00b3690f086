; An output of an empty asm is the input that names the same register.
; targets: x86_64

define i64 @sameRegister(ptr %x) {
  %result = call i64 asm "", "={dx},{ax},{dx}"(i64 1, ptr %x)
  ret i64 %result
}

define i32 @main() {
  %found = call i64 @sameRegister(ptr inttoptr (i64 9 to ptr))
  %differs = icmp ne i64 %found, 9
  %status = zext i1 %differs to i32
  ret i32 %status
}
