; Loops whose vector copies would be wrong, and must be passed over at run time.
; prints: 40 6 0
@format = private constant [10 x i8] c"%d %d %d\0A\00"
@cells = internal global [64 x i32] zeroinitializer
declare i32 @printf(ptr, ...)

; Each round reads what the last one wrote.
define void @successors(ptr %to, ptr %from, i64 %count) noinline {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %item = load i32, ptr %source
  %more = add i32 %item, 1
  %target = getelementptr i32, ptr %to, i64 %i
  store i32 %more, ptr %target
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

; A store reaches the bound.
define i32 @clear(ptr %items, ptr %count) noinline {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %bound = load i32, ptr %count
  %more = icmp slt i32 %i, %bound
  br i1 %more, label %body, label %done
body:
  %target = getelementptr i32, ptr %items, i32 %i
  store i32 0, ptr %target
  %next = add i32 %i, 1
  br label %head
done:
  ret i32 %i
}

; The index wraps after eight rounds, and then lies 4 GiB lower, in memory that is mapped.
define void @fill(ptr %base, i32 %first, i32 %count) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = add i32 %first, %i
  %target = getelementptr i8, ptr %base, i32 %index
  store i8 1, ptr %target
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

declare ptr @mmap(ptr, i64, i32, i32, i32, i64)

define i32 @main() {
  call void @successors(ptr getelementptr (i32, ptr @cells, i64 1), ptr @cells, i64 40)
  %last = load i32, ptr getelementptr (i32, ptr @cells, i64 40)

  %bound = getelementptr i32, ptr @cells, i64 5
  store i32 60, ptr %bound
  %rounds = call i32 @clear(ptr @cells, ptr %bound)

  ; Readable and writable; private, anonymous and with no room reserved.
  %low = call ptr @mmap(ptr null, i64 4294971392, i32 3, i32 16418, i32 -1, i64 0)
  %middle = getelementptr i8, ptr %low, i64 2147483648
  call void @fill(ptr %middle, i32 2147483640, i32 64)
  %beyond = getelementptr i8, ptr %low, i64 4294967296
  %untouched = load i8, ptr %beyond
  %wide = zext i8 %untouched to i32

  call i32 (ptr, ...) @printf(ptr @format, i32 %last, i32 %rounds, i32 %wide)
  ret i32 0
}
