; Allocas that never escape behave as memory would, whatever types of one size they are used at.

define i64 @sumBelow(i64 %limit) {
entry:
  %sum = alloca i64
  %counter = alloca i64
  call void @llvm.lifetime.start.p0(ptr %sum)
  store i64 0, ptr %sum
  store i64 0, ptr %counter
  br label %test
test:
  %i = load i64, ptr %counter
  %more = icmp ult i64 %i, %limit
  br i1 %more, label %body, label %done
body:
  %old = load i64, ptr %sum
  %new = add i64 %old, %i
  store i64 %new, ptr %sum
  %next = add i64 %i, 1
  store i64 %next, ptr %counter
  br label %test
done:
  %result = load i64, ptr %sum
  call void @llvm.lifetime.end.p0(ptr %sum)
  ret i64 %result
}

define i64 @punned(ptr %pointer) {
  %cell = alloca [8 x i8], align 8
  store ptr %pointer, ptr %cell
  %halves = load <2 x i32>, ptr %cell
  %swapped = shufflevector <2 x i32> %halves, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  store <2 x i32> %swapped, ptr %cell
  %real = load double, ptr %cell
  %whole = fptosi double %real to i64
  ret i64 %whole
}

define i64 @partlyOverwritten(i8 %low) {
  %cell = alloca i64
  store i64 u0x1100, ptr %cell
  store i8 %low, ptr %cell
  %result = load i64, ptr %cell
  ret i64 %result
}

define i64 @escapesThroughStore(i64 %x) {
  %cell = alloca i64
  %holder = alloca ptr
  store i64 0, ptr %cell
  store ptr %cell, ptr %holder
  %alias = load ptr, ptr %holder
  store i64 %x, ptr %alias
  %result = load i64, ptr %cell
  ret i64 %result
}

define i32 @main() {
  %got1 = call i64 @sumBelow(i64 10)
  call void @expect(i64 %got1, i64 45)
  %got2 = call i64 @punned(ptr inttoptr (i64 u0x40080000 to ptr))
  call void @expect(i64 %got2, i64 3)
  %got3 = call i64 @partlyOverwritten(i8 u0x22)
  call void @expect(i64 %got3, i64 u0x1122)
  %got4 = call i64 @escapesThroughStore(i64 9)
  call void @expect(i64 %got4, i64 9)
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
