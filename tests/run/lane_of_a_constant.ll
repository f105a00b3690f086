; The first lane of a constant vector reaches a general register through a vector register.
define internal i64 @first(i1 %flag) noinline optnone {
  %lanes = bitcast <4 x i32> <i32 27, i32 1, i32 -1, i32 5> to <2 x i64>
  %same = freeze <2 x i64> %lanes
  %lane = extractelement <2 x i64> %same, i32 0
  %sum = add i64 %lane, 1
  ret i64 %sum
}

define i32 @main() {
  %sum = call i64 @first(i1 true)
  %ok = icmp eq i64 %sum, 4294967324
  %status = select i1 %ok, i32 0, i32 1
  ret i32 %status
}
