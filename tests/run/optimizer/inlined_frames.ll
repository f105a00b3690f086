; What a callee has of its own survives inlining: its copy of an argument, the stack that it grows, and
; its tail calls.
define internal i32 @changes_its_copy(ptr byval([4 x i32]) %items, i64 %at) {
  %item = getelementptr i32, ptr %items, i64 %at
  store i32 9, ptr %item
  %first = load i32, ptr %items
  ret i32 %first
}

define internal void @grows(i64 %size) alwaysinline {
  %buffer = alloca i8, i64 %size
  store volatile i8 1, ptr %buffer
  ret void
}

define internal i32 @odd(i32 %n) {
  %less = sub i32 %n, 1
  %r = musttail call i32 @even(i32 %less)
  ret i32 %r
}

define internal i32 @even(i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %yes, label %more
yes:
  ret i32 0
more:
  %less = sub i32 %n, 1
  %r = musttail call i32 @odd(i32 %less)
  ret i32 %r
}

define i32 @main(i32 %count) {
entry:
  %items = alloca [4 x i32]
  store [4 x i32] [i32 1, i32 2, i32 3, i32 4], ptr %items
  %changed = call i32 @changes_its_copy(ptr byval([4 x i32]) %items, i64 0)
  %kept = load i32, ptr %items
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @grows(i64 4096)
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 100000
  br i1 %again, label %loop, label %done
done:
  %zero = call i32 @even(i32 2000000)
  %sum = add i32 %changed, %kept
  %total = add i32 %sum, %zero
  %status = sub i32 %total, 10
  ret i32 %status
}
