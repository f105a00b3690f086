; `__builtin_longjmp` restores no callee-saved register, yet no caller's value may be lost.
; targets: x86_64
; prints: 11 22

@format = private constant [7 x i8] c"%d %d\0A\00"
@buffer = internal global [5 x ptr] zeroinitializer
@cell = internal global i32 11
declare i32 @printf(ptr, ...)

define internal void @jump() noinline {
  call void @llvm.x86.sse2.pause()
  call void @llvm.eh.sjlj.longjmp(ptr @buffer)
  unreachable
}

define internal void @overwriteAndJump(i32 %first, i32 %second) noinline {
  call void @jump()
  store volatile i32 %first, ptr @cell
  store volatile i32 %second, ptr @cell
  ret void
}

define internal i32 @doubledAfterJump(i32 %number) noinline {
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  store ptr %frame, ptr @buffer
  %stack = call ptr @llvm.stacksave.p0()
  store ptr %stack, ptr getelementptr (ptr, ptr @buffer, i64 2)
  %result = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %isFirst = icmp eq i32 %result, 0
  br i1 %isFirst, label %first, label %second
first:
  call void @overwriteAndJump(i32 -1, i32 -2)
  ret i32 0
second:
  %doubled = add i32 %number, %number
  ret i32 %doubled
}

define i32 @main() {
  %kept = load volatile i32, ptr @cell
  %doubled = call i32 @doubledAfterJump(i32 %kept)
  call i32 (ptr, ...) @printf(ptr @format, i32 %kept, i32 %doubled)
  ret i32 0
}
