; Lanes that are masked off are neither read nor written.

@cells = global <4 x i16> <i16 1, i16 2, i16 3, i16 4>, align 8

; The mask is <1, 0, 1, 0>.
define void @check(<4 x i1> %mask) {
  %loaded = call <4 x i16> @llvm.masked.load(ptr align 2 @cells, <4 x i1> %mask, <4 x i16> splat (i16 9))
  %got1 = bitcast <4 x i16> %loaded to i64
  call void @expect(i64 %got1, i64 u0x0009000300090001)
  %expanded = call <4 x i16> @llvm.masked.expandload(ptr @cells, <4 x i1> %mask, <4 x i16> zeroinitializer)
  %got2 = bitcast <4 x i16> %expanded to i64
  call void @expect(i64 %got2, i64 u0x0000000200000001)
  %pointers = getelementptr i16, <4 x ptr> <ptr @cells, ptr null, ptr @cells, ptr null>, <4 x i32> <i32 3, i32 0, i32 1, i32 0>
  %gathered = call <4 x i16> @llvm.masked.gather(<4 x ptr> align 2 %pointers, <4 x i1> %mask, <4 x i16> zeroinitializer)
  %got3 = bitcast <4 x i16> %gathered to i64
  call void @expect(i64 %got3, i64 u0x0000000200000004)

  call void @llvm.masked.store(<4 x i16> splat (i16 5), ptr align 2 @cells, <4 x i1> %mask)
  %got4 = load i64, ptr @cells
  call void @expect(i64 %got4, i64 u0x0004000500020005)
  call void @llvm.masked.scatter(<4 x i16> %loaded, <4 x ptr> align 2 %pointers, <4 x i1> %mask)
  %got5 = load i64, ptr @cells
  call void @expect(i64 %got5, i64 u0x0001000500030005)
  call void @llvm.masked.compressstore(<4 x i16> %gathered, ptr @cells, <4 x i1> %mask)
  %got6 = load i64, ptr @cells
  call void @expect(i64 %got6, i64 u0x0001000500020004)
  %fixed = call <4 x i16> @llvm.masked.load(ptr align 2 @cells, <4 x i1> <i1 0, i1 1, i1 1, i1 0>, <4 x i16> zeroinitializer)
  %got7 = bitcast <4 x i16> %fixed to i64
  call void @expect(i64 %got7, i64 u0x0000000500020000)
  ret void
}

define i32 @main() {
  call void @check(<4 x i1> <i1 1, i1 0, i1 1, i1 0>)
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
