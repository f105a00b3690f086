; error: the constraint '~' is not supported
define void @f() {
  call void asm "nop", "%~{ax}"(i32 1)
  ret void
}
