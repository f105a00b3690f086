; error: a product with overflow of more than 8192 bits is not supported
define i1 @f(i32768 %x) {
  %pair = call { i32768, i1 } @llvm.umul.with.overflow(i32768 %x, i32768 %x)
  %overflows = extractvalue { i32768, i1 } %pair, 1
  ret i1 %overflows
}
