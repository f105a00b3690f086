; Once the entry into `first` is threaded away, `second` heads the loop. The way round from its own
; branch then tells nothing of its next compare.
@seen = global i32 0

define i32 @count(i1 %side) noinline {
entry:
  br i1 %side, label %left, label %right
left:
  store volatile i32 1, ptr @seen
  br label %join
right:
  store volatile i32 2, ptr @seen
  br label %join
join:
  %which = phi i32 [ 1, %left ], [ 2, %right ]
  %never = icmp eq i32 %which, 3
  br i1 %never, label %first, label %second
first:
  %carried = phi i32 [ 5, %join ], [ %next, %second ]
  store volatile i32 %carried, ptr @seen
  br label %second
second:
  %number = phi i32 [ 0, %join ], [ %carried, %first ]
  %next = add i32 %number, 3
  %more = icmp slt i32 %next, 10
  br i1 %more, label %first, label %done
done:
  ret i32 %next
}

define i32 @main() {
  %count = call i32 @count(i1 false)
  %status = sub i32 %count, 12
  ret i32 %status
}
