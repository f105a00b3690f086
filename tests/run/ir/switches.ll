; Dense and sparse cases, shared targets, weights, wide conditions and a default that cannot happen.

define i64 @dense(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 -2, label %low
                              i8 -1, label %high
                              i8 0, label %low
                              i8 1, label %join
                              i8 2, label %high ], !prof !0
low:
  br label %join
high:
  br label %join
join:
  %result = phi i64 [ 0, %entry ], [ 0, %entry ], [ 1, %low ], [ 2, %high ]
  ret i64 %result
}

define i64 @exhaustive(i128 %x) {
entry:
  switch i128 %x, label %never [ i128 1, label %small
                                 i128 u0x10000000000000001, label %large ]
never:
  unreachable
small:
  switch i128 %x, label %one []
one:
  ret i64 1
large:
  ret i64 2
}

define i32 @main() {
  %got1 = call i64 @dense(i8 -2)
  call void @expect(i64 %got1, i64 1)
  %got2 = call i64 @dense(i8 -1)
  call void @expect(i64 %got2, i64 2)
  %got3 = call i64 @dense(i8 1)
  call void @expect(i64 %got3, i64 0)
  %got4 = call i64 @dense(i8 2)
  call void @expect(i64 %got4, i64 2)
  %got5 = call i64 @dense(i8 -128)
  call void @expect(i64 %got5, i64 0)
  %got6 = call i64 @exhaustive(i128 1)
  call void @expect(i64 %got6, i64 1)
  %got7 = call i64 @exhaustive(i128 u0x10000000000000001)
  call void @expect(i64 %got7, i64 2)
  ret i32 0
}

!0 = !{!"branch_weights", i32 1, i32 0, i32 1000, i32 5, i32 5, i32 4294967295}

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
