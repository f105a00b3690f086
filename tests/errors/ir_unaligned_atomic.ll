; error: an atomic access that is not aligned to its size is not supported
define i64 @f(ptr %p) {
  %value = load atomic i64, ptr %p acquire, align 4
  ret i64 %value
}
