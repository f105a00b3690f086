; error: musttail with byval or variadic arguments, or beside setjmp, is not supported
define void @f(ptr %callee, ...) {
  musttail call void (ptr, ...) %callee(ptr %callee, ...)
  ret void
}
