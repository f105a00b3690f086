; `nest`, `inreg`, a realigned stack, more float results than vector registers return, and a
; structure among the extra arguments.
; prints: 5 6 0
; prints: 1 2 4
; prints: 8 9 0

define void @nested(i64 inreg %x, ptr nest %chain, i64 %y) alignstack(64) {
  %local = alloca i64, align 16
  store volatile i64 %y, ptr %local
  %outer = load i64, ptr %chain
  %sum = add i64 %outer, %x
  %address = ptrtoint ptr %local to i64
  %misalignment = and i64 %address, 15
  call void @show(i64 %sum, i64 %y, i64 %misalignment)
  ret void
}

define { double, float, double, float } @four() "stackrealign" {
  ret { double, float, double, float } { double 1.0, float 0.0, double 2.0, float 4.0 }
}

define void @extra(i32 %ignored, ...) {
  %list = alloca [4 x ptr]
  call void @llvm.va_start(ptr %list)
  %pair = va_arg ptr %list, { i64, double }
  %first = extractvalue { i64, double } %pair, 0
  %real = extractvalue { i64, double } %pair, 1
  %second = fptosi double %real to i64
  call void @show(i64 %first, i64 %second, i64 0)
  ret void
}

@outer = global i64 3
@indirect = global ptr @four

define i32 @main() {
  call void @nested(i64 inreg 2, ptr nest @outer, i64 6)
  %callee = load ptr, ptr @indirect
  %floats = call { double, float, double, float } %callee()
  %a = extractvalue { double, float, double, float } %floats, 0
  %b = extractvalue { double, float, double, float } %floats, 2
  %c = extractvalue { double, float, double, float } %floats, 3
  %x = fptosi double %a to i64
  %y = fptosi double %b to i64
  %z = fptosi float %c to i64
  call void @show(i64 %x, i64 %y, i64 %z)
  call void (i32, ...) @extra(i32 0, { i64, double } { i64 8, double 9.0 })
  ret i32 0
}

@format = private constant [16 x i8] c"%lld %lld %lld\0A\00"
declare i32 @printf(ptr, ...)
define void @show(i64 %x, i64 %y, i64 %z) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %x, i64 %y, i64 %z)
  ret void
}
