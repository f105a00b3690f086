; error: operand bundles are not supported
define void @f(ptr %callee) {
  call void %callee() [ "deopt"(i32 1) ]
  ret void
}
