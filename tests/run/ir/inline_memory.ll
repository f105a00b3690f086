; `memcpy.inline` and `memset.inline` touch just their bytes, and call nothing at any size.

@from = global [1024 x i8] zeroinitializer
@to = global [1024 x i8] zeroinitializer
@failures = global i32 0

define internal ptr @memcpy(ptr %to, ptr %from, i64 %size) {
  store volatile i32 1, ptr @failures
  ret ptr %to
}

define internal ptr @memset(ptr %to, i32 %fill, i64 %size) {
  store volatile i32 1, ptr @failures
  ret ptr %to
}

; @to must hold `size` bytes of @from, or of `fill` unless that is 0, and zeros after them.
; It leaves @to all zero, and @from counting upwards.
define void @expect(i64 %size, i8 %fill) {
entry:
  br label %loop
loop:
  %at = phi i64 [0, %entry], [%next, %loop]
  %source = getelementptr i8, ptr @from, i64 %at
  %place = getelementptr i8, ptr @to, i64 %at
  %next = add i64 %at, 1
  %count = trunc i64 %next to i8
  %found = load i8, ptr %place
  store i8 0, ptr %place
  store i8 %count, ptr %source
  %copies = icmp eq i8 %fill, 0
  %written = select i1 %copies, i8 %count, i8 %fill
  %inside = icmp ult i64 %at, %size
  %wanted = select i1 %inside, i8 %written, i8 0
  %differs = icmp ne i8 %found, %wanted
  %before = load volatile i32, ptr @failures
  %after = select i1 %differs, i32 2, i32 %before
  store volatile i32 %after, ptr @failures
  %more = icmp ult i64 %next, 1024
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @anySize(i64 %size, i8 %fill) noinline {
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 %size, i1 false)
  call void @expect(i64 %size, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 %fill, i64 %size, i1 false)
  call void @expect(i64 %size, i8 %fill)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 %size, i1 true)
  call void @expect(i64 %size, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 %fill, i64 %size, i1 true)
  call void @expect(i64 %size, i8 %fill)
  ret void
}

define void @knownSizes(i8 %fill) noinline {
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 9, i1 false)
  call void @expect(i64 9, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 %fill, i64 9, i1 false)
  call void @expect(i64 9, i8 %fill)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 9, i1 true)
  call void @expect(i64 9, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 %fill, i64 9, i1 true)
  call void @expect(i64 9, i8 %fill)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 128, i1 false)
  call void @expect(i64 128, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 %fill, i64 128, i1 false)
  call void @expect(i64 128, i8 %fill)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 128, i1 true)
  call void @expect(i64 128, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 %fill, i64 128, i1 true)
  call void @expect(i64 128, i8 %fill)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 129, i1 false)
  call void @expect(i64 129, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 -3, i64 129, i1 false)
  call void @expect(i64 129, i8 -3)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 129, i1 true)
  call void @expect(i64 129, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 -3, i64 129, i1 true)
  call void @expect(i64 129, i8 -3)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 1003, i1 false)
  call void @expect(i64 1003, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 %fill, i64 1003, i1 false)
  call void @expect(i64 1003, i8 %fill)
  call void @llvm.memcpy.inline.p0.p0.i64(ptr @to, ptr @from, i64 1003, i1 true)
  call void @expect(i64 1003, i8 0)
  call void @llvm.memset.inline.p0.i64(ptr @to, i8 %fill, i64 1003, i1 true)
  call void @expect(i64 1003, i8 %fill)
  ret void
}

define i32 @main() {
  call void @expect(i64 0, i8 0)
  call void @knownSizes(i8 -91)
  call void @anySize(i64 0, i8 -91)
  call void @anySize(i64 7, i8 -91)
  call void @anySize(i64 64, i8 -91)
  call void @anySize(i64 205, i8 -91)
  %status = load volatile i32, ptr @failures
  ret i32 %status
}
