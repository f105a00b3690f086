; Indices are signed, of any width, and scaled by sizes that need not be powers of two.

%record = type { i8, [3 x i16], i32 }

define i64 @offset(i8 %row, i128 %column) {
  %pointer = getelementptr %record, ptr null, i8 %row, i32 1, i128 %column
  %result = ptrtoint ptr %pointer to i64
  ret i64 %result
}

define i64 @emptyElements(i64 %index) {
  %pointer = getelementptr [0 x {}], ptr inttoptr (i32 -1 to ptr), i64 %index, i64 %index
  %result = ptrtoint ptr %pointer to i64
  ret i64 %result
}

define i64 @lanes(ptr %base, <2 x i32> %rows, i64 %column) {
  %pointers = getelementptr %record, ptr %base, <2 x i32> %rows, <2 x i32> splat (i32 1), i64 %column
  %offsets = ptrtoint <2 x ptr> %pointers to <2 x i64>
  %result = call i64 @llvm.vector.reduce.mul(<2 x i64> %offsets)
  ret i64 %result
}

define i64 @masked(ptr %pointer) {
  %rounded = call ptr @llvm.ptrmask.p0.i64(ptr %pointer, i64 -16)
  %narrow = ptrtoint ptr %rounded to i8
  %result = zext i8 %narrow to i64
  ret i64 %result
}

define i32 @main() {
  %got1 = call i64 @offset(i8 2, i128 2)
  call void @expect(i64 %got1, i64 30)
  %got2 = call i64 @offset(i8 -1, i128 -1)
  call void @expect(i64 %got2, i64 -12)
  %got3 = call i64 @emptyElements(i64 7)
  call void @expect(i64 %got3, i64 4294967295)
  %got4 = call i64 @lanes(ptr inttoptr (i64 100 to ptr), <2 x i32> <i32 1, i32 -1>, i64 1)
  call void @expect(i64 %got4, i64 10672)
  %got5 = call i64 @masked(ptr inttoptr (i64 u0x1234 to ptr))
  call void @expect(i64 %got5, i64 u0x30)
  ret i32 0
}

@mismatch = private constant [20 x i8] c"got %lld, want %lld\00"
declare void @errx(i32, ptr, ...)
define internal void @expect(i64 %got, i64 %want) {
  %ok = icmp eq i64 %got, %want
  br i1 %ok, label %pass, label %fail
fail:
  call void (i32, ptr, ...) @errx(i32 1, ptr @mismatch, i64 %got, i64 %want)
  unreachable
pass:
  ret void
}
