; error: inline asm that reads a particular register is not supported
define i64 @f(i64 %x) {
  %stack = call i64 asm "", "={rsp},{rax}"(i64 %x)
  ret i64 %stack
}
