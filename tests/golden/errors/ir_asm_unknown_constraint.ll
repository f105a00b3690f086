; error: the constraint '{no_such_register}' is not supported
define i64 @f() {
  %x = call i64 asm "nop", "={no_such_register}"()
  ret i64 %x
}
