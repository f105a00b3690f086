; Computed gotos through absolute addresses and through differences of labels.

@absolute = constant [2 x ptr] [ptr blockaddress(@run, %double), ptr blockaddress(@run, %stop)]
@distance = constant i32 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@run, %stop) to i64), i64 ptrtoint (ptr blockaddress(@run, %double) to i64)) to i32)
@unreached = constant ptr blockaddress(@run, %dead)

define i64 @run(i64 %start) {
entry:
  %first = getelementptr ptr, ptr @absolute, i64 %start
  %target = load ptr, ptr %first
  br label %dispatch
dispatch:
  %address = phi ptr [ %target, %entry ], [ %next, %double ]
  %value = phi i64 [ 1, %entry ], [ %doubled, %double ]
  indirectbr ptr %address, [label %double, label %stop, label %double]
double:
  %doubled = shl i64 %value, 1
  %enough = icmp ugt i64 %doubled, 100
  %distance = load volatile i32, ptr @distance
  %step = select i1 %enough, i32 %distance, i32 0
  %next = getelementptr i8, ptr blockaddress(@run, %double), i32 %step
  br label %dispatch
stop:
  ret i64 %value
dead:
  ret i64 0
}

define i32 @main() {
  %got1 = call i64 @run(i64 0)
  call void @expect(i64 %got1, i64 128)
  %got2 = call i64 @run(i64 1)
  call void @expect(i64 %got2, i64 1)
  %dead = load volatile ptr, ptr @unreached
  %isNull = icmp eq ptr %dead, null
  %got3 = zext i1 %isNull to i64
  call void @expect(i64 %got3, i64 0)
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
