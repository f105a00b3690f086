; After longjmp an alloca holds what was last stored, even if setjmp is declared without attributes.

@buffer = global [512 x i8] zeroinitializer, align 16

declare i32 @_setjmp(ptr)
declare void @longjmp(ptr, i32)

define i32 @main() {
entry:
  %progress = alloca i64
  store i64 1, ptr %progress
  %code = call i32 @_setjmp(ptr @buffer)
  %isFirst = icmp eq i32 %code, 0
  br i1 %isFirst, label %first, label %second
first:
  store i64 2, ptr %progress
  call void @longjmp(ptr @buffer, i32 5)
  unreachable
second:
  %got1 = zext i32 %code to i64
  call void @expect(i64 %got1, i64 5)
  %got2 = load i64, ptr %progress
  call void @expect(i64 %got2, i64 2)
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
