; A million nested calls fit on the stack only if they are jumps.
; prints: 1000003 2
; prints: 2 1
; prints: 1000000 0
; prints: 7 7
; prints: 1 2 3 4 5 6 7 8 9 0.5 1.5

%Block = type { i64, [40 x i64] }

; The last two arguments are on the stack, and change places. The result takes two registers.
define i128 @swap(i64 %n, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i8 signext %x, i8 signext %y) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %return, label %again
again:
  %less = sub i64 %n, 1
  %more = add i64 %h, 1
  %result = tail call i128 @swap(i64 %less, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %more, i8 signext %y, i8 signext %x)
  ret i128 %result
return:
  %last = sext i8 %x to i64
  call void @show(i64 %h, i64 %last)
  ret i128 0
}

define void @blocks(ptr sret(%Block) %out, i64 %n, ptr byval(%Block) %p, ptr byval(%Block) %q) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %return, label %again
again:
  %less = sub i64 %n, 1
  musttail call void @blocks(ptr sret(%Block) %out, i64 %less, ptr byval(%Block) %q, ptr byval(%Block) %p)
  ret void
return:
  %first = load i64, ptr %p
  %second = load i64, ptr %q
  call void @show(i64 %first, i64 %second)
  ret void
}

; These results travel in memory.
define [10 x i64] @many(i64 %n, i64 %count) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %return, label %again
again:
  %less = sub i64 %n, 1
  %more = add i64 %count, 1
  %results = musttail call [10 x i64] @many(i64 %less, i64 %more)
  ret [10 x i64] %results
return:
  %filled = insertvalue [10 x i64] zeroinitializer, i64 %count, 9
  ret [10 x i64] %filled
}

; It calls something else first, so it has to keep the extra arguments meanwhile.
define i32 @thunk(ptr %ignored, ...) {
  call void @show(i64 7, i64 7)
  %count = musttail call i32 (ptr, ...) @printf(ptr @numbers, ...)
  ret i32 %count
}

define i32 @main() {
  call i128 @swap(i64 1000001, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 2, i8 signext 1, i8 signext 2)
  %p = alloca %Block
  %q = alloca %Block
  %out = alloca %Block
  store i64 1, ptr %p
  store i64 2, ptr %q
  call void @blocks(ptr sret(%Block) %out, i64 100001, ptr byval(%Block) %p, ptr byval(%Block) %q)
  %results = call [10 x i64] @many(i64 1000000, i64 0)
  %last = extractvalue [10 x i64] %results, 9
  %first = extractvalue [10 x i64] %results, 0
  call void @show(i64 %last, i64 %first)
  call i32 (ptr, ...) @thunk(ptr null, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, double 0.5, double 1.5)
  ret i32 0
}

@numbers = private constant [34 x i8] c"%d %d %d %d %d %d %d %d %d %g %g\0A\00"
@format = private constant [11 x i8] c"%lld %lld\0A\00"
declare i32 @printf(ptr, ...)
define void @show(i64 %x, i64 %y) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %x, i64 %y)
  ret void
}
