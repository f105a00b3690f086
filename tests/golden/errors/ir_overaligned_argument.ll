; error: the stack cannot be aligned to more than 4096 bytes
declare void @g(ptr byval(i8) align 8192)

define void @f(ptr %p) {
  call void @g(ptr byval(i8) align 8192 %p)
  ret void
}
