; An undefined number still fits its type. One that has broken a promise of its flags need not, so
; it may not stand in for the first, or be joined with its neighbour.

define i64 @chosen(i1 %wanted, i32 %number) noinline {
  %next = add nuw i32 %number, 1
  %maybe = select i1 %wanted, i32 %next, i32 undef
  %wide = zext i32 %maybe to i64
  ret i64 %wide
}

@touched = global i1 false

define internal i32 @pick(i1 %wanted, i32 %number) {
entry:
  br i1 %wanted, label %touch, label %join
touch:
  store volatile i1 true, ptr @touched
  br label %join
join:
  %maybe = phi i32 [ %number, %touch ], [ undef, %entry ]
  ret i32 %maybe
}

define i64 @merged(i1 %wanted, i32 %number) noinline {
  %next = add nuw i32 %number, 1
  %maybe = call i32 @pick(i1 %wanted, i32 %next)
  %wide = zext i32 %maybe to i64
  ret i64 %wide
}

define void @copied(ptr %out, i32 %number) noinline {
entry:
  %pair = alloca [2 x i32]
  %next = add nuw i32 %number, 1
  store i32 %next, ptr %pair
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 6, ptr %second
  ; The slot can be split only once this has been folded, and the copy with it.
  %is_null = icmp eq ptr %pair, null
  br i1 %is_null, label %done, label %copy
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %pair, i64 8, i1 false)
  br label %done
done:
  ret void
}

@format = constant [12 x i8] c"%ld %ld %d\0A\00"
declare i32 @printf(ptr, ...)

; prints: 0 0 6
define i32 @main() {
  %chosen = call i64 @chosen(i1 false, i32 -1)
  %above_chosen = lshr i64 %chosen, 32
  %merged = call i64 @merged(i1 false, i32 -1)
  %above_merged = lshr i64 %merged, 32
  %pair = alloca [2 x i32]
  call void @copied(ptr %pair, i32 -1)
  %second = getelementptr i8, ptr %pair, i64 4
  %neighbour = load i32, ptr %second
  call i32 (ptr, ...) @printf(ptr @format, i64 %above_chosen, i64 %above_merged, i32 %neighbour)
  ret i32 0
}
