; va_arg reads integers and floats from registers and then from the stack; va_copy starts over.

define i64 @sumOfPairs(i32 %count, ...) {
entry:
  %list = alloca [32 x i8], align 8
  %copy = alloca [32 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %both, %loop ]
  %integer = va_arg ptr %list, i64
  %real = va_arg ptr %list, double
  %whole = fptosi double %real to i64
  %one = add i64 %sum, %integer
  %both = add i64 %one, %whole
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %done
done:
  %first = va_arg ptr %copy, i64
  call void @llvm.va_end.p0(ptr %copy)
  call void @llvm.va_end.p0(ptr %list)
  %result = mul i64 %both, %first
  ret i64 %result
}

define i32 @main() {
  %got1 = call i64 (i32, ...) @sumOfPairs(i32 1, i64 2, double 10.0)
  call void @expect(i64 %got1, i64 24)
  %got2 = call i64 (i32, ...) @sumOfPairs(i32 9, i64 1, double 10.0, i64 2, double 20.0, i64 3, double 30.0, i64 4, double 40.0, i64 5, double 50.0, i64 6, double 60.0, i64 7, double 70.0, i64 8, double 80.0, i64 9, double 90.0)
  call void @expect(i64 %got2, i64 495)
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
