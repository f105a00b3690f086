; An initializer may be any expression on numbers, though LLVM leaves it unfolded.
; prints: 200000001 4000000007
; prints: 3f80000040000000 4000000003
; prints: 60005 8500000009

@scalar = global i64 bitcast (<2 x i32> <i32 1, i32 2> to i64)
@vector = global <4 x i16> bitcast (<1 x i64> <i64 u0x4000000007> to <4 x i16>)
@real = global double bitcast (<2 x float> <float 2.0, float 1.0> to double)
@pointer = global ptr inttoptr (i64 bitcast (<2 x i32> <i32 3, i32 64> to i64) to ptr)
@cut = global i64 trunc (i128 bitcast (<4 x i32> <i32 u0x60005, i32 0, i32 8, i32 9> to i128) to i64)
@members = global { i32, <2 x i4>, [3 x i8] } {
  i32 add (i32 bitcast (<2 x i16> <i16 4, i16 0> to i32), i32 5),
  <2 x i4> <i4 bitcast (<4 x i1> <i1 1, i1 0, i1 1, i1 0> to i4), i4 8>,
  [3 x i8] zeroinitializer }

define void @show(ptr %first, ptr %second) {
  %a = load i64, ptr %first, align 1
  %b = load i64, ptr %second, align 1
  call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %b)
  ret void
}

define i32 @main() {
  call void @show(ptr @scalar, ptr @vector)
  call void @show(ptr @real, ptr @pointer)
  call void @show(ptr @cut, ptr @members)
  ret i32 0
}

@format = private constant [9 x i8] c"%lx %lx\0A\00"
declare i32 @printf(ptr, ...)
