; The sum overflows in the first five rounds, whose results nothing uses.
@items = global [64 x i32] zeroinitializer

define i64 @last_sum(i32 %term, i32 %count) noinline {
entry:
  br label %loop
loop:
  %at = phi i32 [ 0, %entry ], [ %next, %loop ]
  %item = getelementptr i32, ptr @items, i32 %at
  store i32 %at, ptr %item
  %earlier = add nsw i32 %at, -5
  %sum = add nsw i32 %earlier, %term
  %wide = sext i32 %sum to i64
  %next = add nsw i32 %at, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret i64 %wide
}

define i32 @main() {
  %sum = call i64 @last_sum(i32 -2147483648, i32 64)
  %is_wrong = icmp ne i64 %sum, -2147483590
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
