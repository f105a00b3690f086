; Every kind of constant lands in the right bytes.

@numbers = constant { i8, i64, i24, float, [2 x i16], i128 } { i8 1, i64 -2, i24 -3, float 1.0, [2 x i16] [i16 4, i16 5], i128 u0x00000000000000070000000000000006 }
@flags = constant <8 x i1> <i1 1, i1 0, i1 1, i1 1, i1 0, i1 0, i1 0, i1 1>
@pointers = constant [3 x ptr] [ptr null, ptr getelementptr (i8, ptr @numbers, i64 8), ptr inttoptr (i32 -1 to ptr)]
@shifted = constant i64 sub (i64 ptrtoint (ptr @numbers to i64), i64 5)
@mostlyZero = global { i64, [1000 x i64] } { i64 1, [1000 x i64] zeroinitializer }
@extended = constant x86_fp80 0xK3FFF8000000000000001

define i64 @word(ptr %base, i64 %offset, i64 %mask) {
  %pointer = getelementptr i8, ptr %base, i64 %offset
  %bits = load i32, ptr %pointer, align 1
  %wide = zext i32 %bits to i64
  %result = and i64 %wide, %mask
  ret i64 %result
}

define i32 @main() {
  %got1 = call i64 @word(ptr @numbers, i64 0, i64 u0xff)
  call void @expect(i64 %got1, i64 1)
  %got2 = call i64 @word(ptr @numbers, i64 16, i64 u0xffffff)
  call void @expect(i64 %got2, i64 u0xfffffd)
  %got3 = call i64 @word(ptr @numbers, i64 20, i64 -1)
  call void @expect(i64 %got3, i64 u0x3f800000)
  %got4 = call i64 @word(ptr @numbers, i64 24, i64 -1)
  call void @expect(i64 %got4, i64 u0x50004)
  %got5 = call i64 @word(ptr @numbers, i64 40, i64 -1)
  call void @expect(i64 %got5, i64 7)
  %got6 = call i64 @word(ptr @extended, i64 6, i64 -1)
  call void @expect(i64 %got6, i64 u0x3fff8000)
  %got7 = call i64 @word(ptr @mostlyZero, i64 8004, i64 -1)
  call void @expect(i64 %got7, i64 0)
  %flags = load volatile i8, ptr @flags
  %got8 = zext i8 %flags to i64
  call void @expect(i64 %got8, i64 u0x8d)
  %second = load volatile ptr, ptr getelementptr (ptr, ptr @pointers, i64 1)
  %got9 = load i64, ptr %second
  call void @expect(i64 %got9, i64 -2)
  %got10 = load volatile i64, ptr getelementptr (ptr, ptr @pointers, i64 2)
  call void @expect(i64 %got10, i64 4294967295)
  %shifted = load volatile i64, ptr @shifted
  %got11 = sub i64 ptrtoint (ptr @numbers to i64), %shifted
  call void @expect(i64 %got11, i64 5)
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
