; Hints pass their values on, and what cannot be known gets its cautious answer.

define void @check(i64 %x, ptr %pointer) noinline {
  call void @llvm.assume(i1 true) [ "align"(ptr %pointer, i64 8) ]
  call void @llvm.donothing()
  call void @llvm.sideeffect()
  call void @llvm.prefetch.p0(ptr %pointer, i32 0, i32 3, i32 1)
  %region = call ptr @llvm.invariant.start.p0(i64 8, ptr %pointer)
  %same = call ptr @llvm.launder.invariant.group.p0(ptr %pointer)
  %got1 = load i64, ptr %same
  call void @expect(i64 %got1, i64 8)
  call void @llvm.invariant.end.p0(ptr %region, i64 8, ptr %pointer)
  %got2 = call i64 @llvm.expect(i64 %x, i64 0)
  call void @expect(i64 %got2, i64 4)
  %got3 = call i64 @llvm.objectsize(ptr %pointer, i1 false, i1 true, i1 false)
  call void @expect(i64 %got3, i64 -1)
  %got4 = call i64 @llvm.objectsize(ptr %pointer, i1 true, i1 true, i1 false)
  call void @expect(i64 %got4, i64 0)
  %unknown = call i1 @llvm.is.constant(i64 %x)
  %got5 = zext i1 %unknown to i64
  call void @expect(i64 %got5, i64 0)
  %known = call i1 @llvm.is.constant(i64 1)
  %got6 = zext i1 %known to i64
  call void @expect(i64 %got6, i64 1)
  ret void
}

@eight = constant i64 8

define i32 @main() {
  call void @check(i64 4, ptr @eight)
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
