; Tables of 32-bit distances, to data and to functions.

@one = private constant i64 1
@two = private constant [2 x i64] [i64 0, i64 2]
@table = private constant [3 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @one to i64), i64 ptrtoint (ptr @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr (i64, ptr @two, i64 1) to i64), i64 ptrtoint (ptr @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @three to i64), i64 ptrtoint (ptr getelementptr (i32, ptr @table, i64 2) to i64)) to i32)]

define internal i64 @three() {
  ret i64 3
}

define ptr @entry(ptr %table, i32 %offset) {
  %pointer = call ptr @llvm.load.relative.i32(ptr %table, i32 %offset)
  ret ptr %pointer
}

define i32 @main() {
  %first = call ptr @entry(ptr @table, i32 0)
  %got1 = load i64, ptr %first
  call void @expect(i64 %got1, i64 1)
  %second = call ptr @entry(ptr @table, i32 4)
  %got2 = load i64, ptr %second
  call void @expect(i64 %got2, i64 2)
  %third = call ptr @entry(ptr getelementptr (i32, ptr @table, i64 2), i32 0)
  %got3 = call i64 %third()
  call void @expect(i64 %got3, i64 3)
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
