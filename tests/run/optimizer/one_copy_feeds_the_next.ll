; A pass copies two regions in one go, and the second reads a sum that the first has made. That sum
; is then either the original or the copy, so nothing may be folded into it.
@text = constant [8 x i8] c"abcdefg\00"
@items = constant [4 x i32] [i32 10, i32 11, i32 12, i32 13]
@seen = global i32 0

; Both loops are rotated.
define i32 @later_bytes(ptr %start) noinline {
entry:
  br label %outer
outer:
  %before = phi ptr [ %start, %entry ], [ %from, %inner ]
  %total = phi i32 [ 0, %entry ], [ %sum, %inner ]
  %from = getelementptr i8, ptr %before, i64 1
  %first = load i8, ptr %from
  %ends = icmp eq i8 %first, 0
  br i1 %ends, label %done, label %enter
enter:
  br label %inner
inner:
  %last = phi ptr [ %from, %enter ], [ %at, %add ]
  %sum = phi i32 [ %total, %enter ], [ %more, %add ]
  %at = getelementptr i8, ptr %last, i64 1
  %byte = load i8, ptr %at
  %stops = icmp eq i8 %byte, 0
  br i1 %stops, label %outer, label %add
add:
  %wide = zext i8 %byte to i32
  %more = add i32 %sum, %wide
  br label %inner
done:
  ret i32 %total
}

; Both joins are threaded.
define i32 @two_further(ptr %start, ptr %other, i32 %way, i32 %unknown) noinline {
entry:
  %goes_left = icmp eq i32 %way, 0
  br i1 %goes_left, label %left, label %right
left:
  store volatile i32 1, ptr @seen
  br label %join
right:
  store volatile i32 2, ptr @seen
  br label %join
join:
  %first = phi ptr [ %start, %left ], [ %other, %right ]
  %key = phi i32 [ 0, %left ], [ %unknown, %right ]
  %second = getelementptr i8, ptr %first, i64 4
  %stays_left = icmp eq i32 %key, 0
  br i1 %stays_left, label %left_again, label %right_again
left_again:
  store volatile i32 3, ptr @seen
  br label %join_again
right_again:
  store volatile i32 4, ptr @seen
  br label %join_again
join_again:
  %chosen = phi ptr [ %second, %left_again ], [ %other, %right_again ]
  %key_again = phi i32 [ 0, %left_again ], [ %unknown, %right_again ]
  %third = getelementptr i8, ptr %chosen, i64 4
  %item = load i32, ptr %third
  %is_wanted = icmp eq i32 %key_again, 0
  br i1 %is_wanted, label %give, label %keep
give:
  store volatile i32 5, ptr @seen
  ret i32 %item
keep:
  store volatile i32 %item, ptr @seen
  ret i32 0
}

@format = constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)

; prints: 1525 12
define i32 @main() {
  %sum = call i32 @later_bytes(ptr @text)
  %item = call i32 @two_further(ptr @items, ptr getelementptr (i8, ptr @items, i64 4), i32 0, i32 1)
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum, i32 %item)
  ret i32 0
}
