; `va_arg` reads back what a call passes, in registers and on the stack, under each convention.
; targets: x86_64 aarch64 arm64-apple-macosx

define i64 @sum(i8 %rounds, i16 %small, ...) {
entry:
  %list = alloca [32 x i8], align 8
  %copy = alloca [32 x i8], align 8
  call void @llvm.va_start(ptr %list)
  call void @llvm.va_copy(ptr %copy, ptr %list)
  %start = sext i16 %small to i64
  br label %loop
loop:
  %left = phi i8 [ %rounds, %entry ], [ %fewer, %loop ]
  %total = phi i64 [ %start, %entry ], [ %next, %loop ]
  %int = va_arg ptr %copy, i32
  %single = va_arg ptr %copy, float
  %wide = va_arg ptr %copy, i128
  %real = va_arg ptr %copy, double
  %vector = va_arg ptr %copy, <4 x i32>
  %a = sext i32 %int to i64
  %b = fptosi float %single to i64
  %upper = lshr i128 %wide, 64
  %c = trunc i128 %upper to i64
  %d = fptosi double %real to i64
  %lane = extractelement <4 x i32> %vector, i32 3
  %e = sext i32 %lane to i64
  %ab = add i64 %a, %b
  %cd = add i64 %c, %d
  %abcd = add i64 %ab, %cd
  %all = add i64 %abcd, %e
  %shifted = mul i64 %total, 100000
  %next = add i64 %shifted, %all
  %fewer = add i8 %left, -1
  %again = icmp ne i8 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  ret i64 %next
}

define i32 @main() {
  %got = call i64 (i8, i16, ...) @sum(i8 3, i16 7,
      i32 1, float 10.0, i128 u0x640000000000000000, double 1000.0, <4 x i32> splat (i32 10000),
      i32 2, float 20.0, i128 u0xC80000000000000000, double 2000.0, <4 x i32> splat (i32 20000),
      i32 3, float 30.0, i128 u0x12C0000000000000000, double 3000.0, <4 x i32> splat (i32 30000))
  %wrong = icmp ne i64 %got, 7111112222233333
  %status = zext i1 %wrong to i32
  ret i32 %status
}
