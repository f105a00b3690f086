; error: the type '<1024 x i32768>' is not supported
define void @f(ptr %p) {
  %x = load <1024 x i32768>, ptr %p
  %y = add <1024 x i32768> %x, %x
  store <1024 x i32768> %y, ptr %p
  ret void
}
