; Every linkage resolves to the right definition, and constructors run in order of priority.

@weak = weak global i64 1
@once = linkonce_odr hidden global i64 2
@common = common global i64 0
@placed = protected global [2 x i64] [i64 3, i64 4], section "lathe_test"
@second = alias i64, getelementptr (i64, ptr @placed, i64 1)
@first = internal alias i64, getelementptr (i64, ptr @second, i64 -1)
@order = global i64 0
@absent = extern_weak global i64
@neverUsed = external thread_local global i64

@llvm.used = appending global [1 x ptr] [ptr @once], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @late, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @early, ptr null }]

declare x86_regcallcc void @neverCalled(ppc_fp128 inreg)
declare i64 @"\01labs"(i64)

; Only the C library's definition counts.
define available_externally i64 @llabs(i64 %x) noinline {
  unreachable
}

define internal void @early() {
  store i64 7, ptr @order
  ret void
}

define private void @late() {
  %old = load i64, ptr @order
  %new = mul i64 %old, 3
  store i64 %new, ptr @order
  ret void
}

define i32 @main() {
  %got1 = load i64, ptr @weak
  call void @expect(i64 %got1, i64 1)
  %got2 = load i64, ptr @once
  call void @expect(i64 %got2, i64 2)
  %got3 = load i64, ptr @common
  call void @expect(i64 %got3, i64 0)
  %got4 = load i64, ptr @first
  call void @expect(i64 %got4, i64 3)
  %got5 = load i64, ptr @second
  call void @expect(i64 %got5, i64 4)
  %got6 = load i64, ptr @order
  call void @expect(i64 %got6, i64 21)
  %got7 = ptrtoint ptr @absent to i64
  call void @expect(i64 %got7, i64 0)
  %got8 = call i64 @"\01labs"(i64 -5)
  call void @expect(i64 %got8, i64 5)
  %got9 = call i64 @llabs(i64 -6) nobuiltin
  call void @expect(i64 %got9, i64 6)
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
