; error: the type 'i65500' is not supported
define void @f(ptr %p) {
  %x = load i65500, ptr %p
  %y = mul i65500 %x, %x
  store i65500 %y, ptr %p
  ret void
}
