; A slot that is not live may share its memory with one that is, so no pass may access it anew.

define void @fill(ptr %bytes) noinline {
  store i64 42, ptr %bytes
  ret void
}

; The two bytes are joined only after their slot's life has ended.
define i32 @joined_late() noinline {
  %first = alloca [8 x i8], align 8
  %second = alloca [8 x i8], align 8
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @fill(ptr %first)
  %low = load i8, ptr %first
  %next = getelementptr i8, ptr %first, i64 1
  %high = load i8, ptr %next
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  store i16 7, ptr %second
  %wide_low = zext i8 %low to i32
  %wide_high = zext i8 %high to i32
  %shifted = shl i32 %wide_high, 8
  %both = or i32 %wide_low, %shifted
  call void @fill(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %second)
  ret i32 %both
}

; Only one of the two slots ever lives, and the loop stores to that one.
define i32 @one_of_two(i1 %wants_left, i32 %count, i64 %index) noinline {
entry:
  %left = alloca [4 x i32]
  %right = alloca [4 x i32]
  br i1 %wants_left, label %start_left, label %start_right
start_left:
  call void @llvm.lifetime.start.p0(ptr %left)
  store i32 0, ptr %left
  br label %loop
start_right:
  call void @llvm.lifetime.start.p0(ptr %right)
  store i32 0, ptr %right
  br label %loop
loop:
  %round = phi i32 [ 0, %start_left ], [ 0, %start_right ], [ %next, %latch ]
  br i1 %wants_left, label %store_left, label %store_right
store_left:
  store i32 %round, ptr %left
  br label %latch
store_right:
  store i32 %round, ptr %right
  br label %latch
latch:
  %next = add i32 %round, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  br i1 %wants_left, label %read_left, label %read_right
read_left:
  %in_left = getelementptr i32, ptr %left, i64 %index
  %from_left = load i32, ptr %in_left
  ret i32 %from_left
read_right:
  %in_right = getelementptr i32, ptr %right, i64 %index
  %from_right = load i32, ptr %in_right
  ret i32 %from_right
}

@format = constant [10 x i8] c"%d %d %d\0A\00"
declare i32 @printf(ptr, ...)

; prints: 42 42 42
define i32 @main() {
  %joined = call i32 @joined_late()
  %left = call i32 @one_of_two(i1 true, i32 43, i64 0)
  %right = call i32 @one_of_two(i1 false, i32 43, i64 0)
  call i32 (ptr, ...) @printf(ptr @format, i32 %joined, i32 %left, i32 %right)
  ret i32 0
}
