; A load that never runs may claim any alignment. Before its loop, SSE would take it at its word.
@bytes = global [64 x i8] zeroinitializer, align 16
@sums = global [8 x <4 x i32>] zeroinitializer, align 16

define void @maybe_add(i1 %wanted, i64 %count, <4 x i32> %term) noinline {
entry:
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %wanted, label %add, label %latch
add:
  %loaded = load <4 x i32>, ptr getelementptr (i8, ptr @bytes, i64 4), align 16
  %sum = add <4 x i32> %loaded, %term
  %place = getelementptr <4 x i32>, ptr @sums, i64 %at
  store <4 x i32> %sum, ptr %place
  br label %latch
latch:
  %next = add i64 %at, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  call void @maybe_add(i1 false, i64 8, <4 x i32> splat (i32 1))
  %first = load i32, ptr @sums
  ret i32 %first
}
