; Tail calls on AArch64: with arguments on the stack, and passing extra arguments on. Globals that
; have no name or an odd one stand in for the others.

@0 = private constant [12 x i8] c"%d %.1f %ld\00"
@"odd, name\22\\" = private constant [8 x i8] c"1 2.5 3\00"
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @strcmp(ptr, ptr)

define internal i32 @1(ptr %text, ptr %format, ...) {
  %length = musttail call i32 (ptr, ptr, ...) @sprintf(ptr %text, ptr %format, ...)
  ret i32 %length
}

; Ten million nested calls fit on the stack only if they are jumps.
define i64 @swap(i64 %n, [7 x i64] %filler, i64 %a, i64 %b) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %return, label %recurse
return:
  ret i64 %a
recurse:
  %result = tail call i64 @countDown(i64 %n, [7 x i64] %filler, i64 %b, i64 %a)
  ret i64 %result
}

define i64 @countDown(i64 %n, [7 x i64] %filler, i64 %a, i64 %b) {
  %less = sub i64 %n, 1
  %result = tail call i64 @swap(i64 %less, [7 x i64] %filler, i64 %a, i64 %b)
  ret i64 %result
}

define i32 @main() {
  %text = alloca [16 x i8]
  call i32 (ptr, ptr, ...) @1(ptr %text, ptr @0, i32 1, double 2.5, i64 3)
  %differs = call i32 @strcmp(ptr %text, ptr @"odd, name\22\\")
  %last = call i64 @swap(i64 5000001, [7 x i64] zeroinitializer, i64 1, i64 0)
  %narrow = trunc i64 %last to i32
  %status = or i32 %differs, %narrow
  ret i32 %status
}
