; error: at '%wide = fpext bfloat %narrow to float': bfloat arithmetic is not supported
define float @f(ptr %p) {
  %narrow = load bfloat, ptr %p
  %wide = fpext bfloat %narrow to float
  ret float %wide
}
