; Sizes of any width, known or not, and overlap for memmove.

@bytes = global [16 x i8] c"\01\02\03\04\05\06\07\08\00\00\00\00\00\00\00\00", align 8

define void @check(i32 %three, ptr %upper) {
  call void @llvm.memmove.p0.p0.i32(ptr getelementptr (i8, ptr @bytes, i64 1), ptr @bytes, i32 %three, i1 false)
  %got1 = load i64, ptr @bytes
  call void @expect(i64 %got1, i64 u0x0807060503020101)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %upper, ptr align 8 @bytes, i64 7, i1 true)
  %got2 = load i64, ptr %upper
  call void @expect(i64 %got2, i64 u0x0007060503020101)
  call void @llvm.memset.p0.i32(ptr %upper, i8 -1, i32 %three, i1 false)
  %got3 = load i64, ptr %upper
  call void @expect(i64 %got3, i64 u0x0007060503ffffff)
  call void @llvm.memset.inline.p0.i64(ptr %upper, i8 9, i64 2, i1 false)
  %got4 = load i64, ptr %upper
  call void @expect(i64 %got4, i64 u0x0007060503ff0909)
  ret void
}

define i32 @main() {
  call void @check(i32 3, ptr getelementptr (i8, ptr @bytes, i64 8))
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
