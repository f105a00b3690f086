; error: the type '<vscale x 4 x i32>' is not supported
define void @f(ptr %p) {
  store <vscale x 4 x i32> zeroinitializer, ptr %p
  ret void
}
