; A value may be defined further down than its use, and unreachable blocks may hold anything.

define i64 @backwards(i64 %x) {
entry:
  br label %first
last:
  %merged = phi i64 [ %doubled, %middle ], [ %next, %first ], [ %loop, %dead ]
  %result = add i64 %merged, %next
  ret i64 %result
middle:
  %only = phi i64 [ %next, %first ]
  %doubled = shl i64 %only, 1
  br label %last
dead:
  %loop = add i64 %loop, 1
  br i1 poison, label %dead, label %last
first:
  %next = add i64 %x, 1
  %small = icmp ult i64 %x, 10
  br i1 %small, label %middle, label %last
}

define i32 @main() {
  %got1 = call i64 @backwards(i64 3)
  call void @expect(i64 %got1, i64 12)
  %got2 = call i64 @backwards(i64 20)
  call void @expect(i64 %got2, i64 42)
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
