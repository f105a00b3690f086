; Slots megabytes from the frame pointer, an over-aligned dynamic alloca, and a byval argument of an
; odd size, all in one frame.
; targets: x86_64 aarch64 arm64-apple-macosx

define i64 @ends(ptr byval([301 x i8]) align 32 %copy) {
  %last = getelementptr i8, ptr %copy, i64 293
  %tail = load i64, ptr %last, align 1
  store volatile i64 0, ptr %last, align 1
  %address = ptrtoint ptr %copy to i64
  %misalignment = and i64 %address, 31
  %result = add i64 %tail, %misalignment
  ret i64 %result
}

define i64 @f(i64 %size) {
  %low = alloca [3000001 x i8]
  %high = alloca [3000001 x i8], align 256
  %dynamic = alloca i8, i64 %size, align 128
  %odd = getelementptr i8, ptr %low, i64 1234567
  %end = getelementptr i8, ptr %high, i64 2999993
  %tail = getelementptr i8, ptr %dynamic, i64 293
  store volatile i64 1, ptr %odd, align 1
  store volatile i64 20, ptr %end, align 1
  store volatile i64 300, ptr %tail, align 1
  %passed = call i64 @ends(ptr byval([301 x i8]) align 32 %dynamic)
  %a = load volatile i64, ptr %odd, align 1
  %b = load volatile i64, ptr %end, align 1
  %c = load volatile i64, ptr %tail, align 1
  %highAddress = ptrtoint ptr %high to i64
  %dynamicAddress = ptrtoint ptr %dynamic to i64
  %highRest = and i64 %highAddress, 255
  %dynamicRest = and i64 %dynamicAddress, 127
  %rests = or i64 %highRest, %dynamicRest
  %ab = add i64 %a, %b
  %abc = add i64 %ab, %c
  %all = add i64 %abc, %passed
  %result = add i64 %all, %rests
  ret i64 %result
}

define i32 @main() {
  %got = call i64 @f(i64 301)
  %wrong = icmp ne i64 %got, 621
  %status = zext i1 %wrong to i32
  ret i32 %status
}
