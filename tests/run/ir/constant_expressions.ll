; A constant that takes instructions is made again wherever it is needed, on a phi's edge too.

@bytes = global [16 x i8] zeroinitializer

define i64 @distance(i32 %way) {
entry:
  switch i32 %way, label %other [ i32 0, label %join
                                  i32 5, label %join
                                  i32 9, label %again ]
other:
  br label %join
again:
  %direct = sub i64 add (i64 ptrtoint (ptr @bytes to i64), i64 3), ptrtoint (ptr @bytes to i64)
  ret i64 %direct
join:
  %address = phi i64 [ add (i64 ptrtoint (ptr @bytes to i64), i64 3), %entry ],
                     [ add (i64 ptrtoint (ptr @bytes to i64), i64 3), %entry ],
                     [ ptrtoint (ptr getelementptr (i32, ptr @bytes, i64 2) to i64), %other ]
  %result = sub i64 %address, ptrtoint (ptr @bytes to i64)
  ret i64 %result
}

define i64 @inVector(i64 %lane) {
  %address = extractelement <2 x i64> <i64 0, i64 ptrtoint (ptr @bytes to i64)>, i64 %lane
  %result = xor i64 %address, ptrtoint (ptr @bytes to i64)
  ret i64 %result
}

define i32 @main() {
  %got1 = call i64 @distance(i32 0)
  call void @expect(i64 %got1, i64 3)
  %got2 = call i64 @distance(i32 5)
  call void @expect(i64 %got2, i64 3)
  %got3 = call i64 @distance(i32 9)
  call void @expect(i64 %got3, i64 3)
  %got4 = call i64 @distance(i32 1)
  call void @expect(i64 %got4, i64 8)
  %got5 = call i64 @inVector(i64 1)
  call void @expect(i64 %got5, i64 0)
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
