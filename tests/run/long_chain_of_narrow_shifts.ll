; Each shift leaves the upper bits clear only because the one before it did, however long the chain.

define i64 @halve(i8 %x0, i8 %count) noinline {
  %x1 = lshr i8 %x0, %count
  store volatile i8 %x1, ptr @seen
  %x2 = lshr i8 %x1, %count
  store volatile i8 %x2, ptr @seen
  %x3 = lshr i8 %x2, %count
  store volatile i8 %x3, ptr @seen
  %x4 = lshr i8 %x3, %count
  store volatile i8 %x4, ptr @seen
  %x5 = lshr i8 %x4, %count
  store volatile i8 %x5, ptr @seen
  %x6 = lshr i8 %x5, %count
  store volatile i8 %x6, ptr @seen
  %x7 = lshr i8 %x6, %count
  store volatile i8 %x7, ptr @seen
  %wide = zext i8 %x7 to i64
  ret i64 %wide
}

@seen = global i8 0

define i32 @main() {
  %one = call i64 @halve(i8 -1, i8 1)
  %isWrong = icmp ne i64 %one, 1
  %status = zext i1 %isWrong to i32
  ret i32 %status
}
