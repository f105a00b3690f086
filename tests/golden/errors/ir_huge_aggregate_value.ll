; error: a value has more than 65535 members
define void @f(ptr %p) {
  store [1000000000 x [1000000000 x i8]] zeroinitializer, ptr %p
  ret void
}
