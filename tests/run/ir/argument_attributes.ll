; byval, sret and extensions, also where only the callee's declaration has them.

%triple = type { i64, i64, i64 }

define i64 @changesItsCopy(i64 %step, ptr byval(%triple) align 8 %copy) {
  %last = getelementptr %triple, ptr %copy, i64 0, i32 2
  %old = load i64, ptr %last
  %new = add i64 %old, %step
  store volatile i64 %new, ptr %last
  ret i64 %new
}

define void @fill(ptr sret(%triple) %result, i64 %x) {
  %value = insertvalue %triple zeroinitializer, i64 %x, 2
  store %triple %value, ptr %result
  ret void
}

define fastcc i64 @widen(i8 signext %signed, i16 zeroext %unsigned) {
  %a = sext i8 %signed to i32
  %b = zext i16 %unsigned to i32
  %sum = add i32 %a, %b
  %result = sext i32 %sum to i64
  ret i64 %result
}

define internal coldcc i64 @narrow(i64 %x) cold {
  %a = trunc i64 %x to i8
  %b = trunc i64 %x to i16
  %result = call fastcc i64 @widen(i8 %a, i16 %b)
  ret i64 %result
}

define i32 @main() {
  %value = alloca %triple
  call void @fill(ptr sret(%triple) %value, i64 40)
  %got1 = call i64 @changesItsCopy(i64 1, ptr byval(%triple) align 8 %value)
  call void @expect(i64 %got1, i64 41)
  %got2 = call i64 @changesItsCopy(i64 2, ptr %value)
  call void @expect(i64 %got2, i64 42)
  %got3 = call coldcc i64 @narrow(i64 u0x123ffff)
  call void @expect(i64 %got3, i64 65534)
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
