; The first lane of a constant vector reaches a general register through a vector register.
define internal i8 @nans() noinline optnone {
  %halves = bitcast <2 x i64> <i64 u0x7e00, i64 u0x3ffffff> to <8 x half>
  %unordered = fcmp uno <8 x half> %halves, %halves
  %bits = bitcast <8 x i1> %unordered to i8
  ret i8 %bits
}

define i32 @main() {
  %bits = call i8 @nans()
  %ok = icmp eq i8 %bits, 17
  %status = select i1 %ok, i32 0, i32 1
  ret i32 %status
}
