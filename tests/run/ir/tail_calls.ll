; Ten million nested calls fit on the stack only if they are jumps.

define i64 @even(i64 %n) {
entry:
  %done = icmp eq i64 %n, 0
  br i1 %done, label %return, label %recurse
recurse:
  %less = sub i64 %n, 1
  %answer = tail call i64 @odd(i64 %less)
  br label %return
return:
  %result = phi i64 [ 1, %entry ], [ %answer, %recurse ]
  ret i64 %result
}

define i64 @odd(i64 %n) {
entry:
  %done = icmp eq i64 %n, 0
  br i1 %done, label %no, label %recurse
no:
  ret i64 0
recurse:
  %less = sub i64 %n, 1
  %answer = musttail call i64 @even(i64 %less)
  ret i64 %answer
}

; The phi takes the call's result from another edge than the one after the call.
define i64 @notInTailPosition(i64 %n) {
entry:
  %answer = tail call i64 @even(i64 %n)
  br label %return
dead:
  br label %return
return:
  %result = phi i64 [ 7, %entry ], [ %answer, %dead ]
  ret i64 %result
}

define i32 @main() {
  %got1 = call i64 @even(i64 10000000)
  call void @expect(i64 %got1, i64 1)
  %got2 = call i64 @even(i64 7)
  call void @expect(i64 %got2, i64 0)
  %got3 = call i64 @notInTailPosition(i64 2)
  call void @expect(i64 %got3, i64 7)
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
