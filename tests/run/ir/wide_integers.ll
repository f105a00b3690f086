; Division and float conversions above 128 bits, and integers of thousands of bits.
; prints: e82b79842c508864
; prints: 585eee19b6b4c1ec
; prints: 0000000000000000
; prints: ffffffffffff027b
; prints: 0000100100000000
; prints: 0000000000000001
; prints: e1ffca645d467342
; prints: eeb3fe0000000000
; prints: 0000000000003039
; prints: 0000000000003039
; prints: 46ba3c4bb344d9cc

define void @divide200(i200 %a, i200 %b) {
  %udiv = udiv i200 %a, %b
  %urem = urem i200 %a, %b
  %sdiv = sdiv i200 %a, %b
  %srem = srem i200 %a, %b
  %unsigned = mul i200 %udiv, %urem
  %signed = xor i200 %sdiv, %srem
  %all = add i200 %unsigned, %signed
  %extended = zext i200 %all to i2048
  call void @show(i2048 %extended)
  ret void
}

define void @divide512(i512 %a, i512 %b) {
  %udiv = udiv i512 %a, %b
  %urem = urem i512 %a, %b
  %sdiv = sdiv i512 %a, %b
  %srem = srem i512 %a, %b
  %unsigned = mul i512 %udiv, %urem
  %signed = xor i512 %sdiv, %srem
  %all = add i512 %unsigned, %signed
  %extended = zext i512 %all to i2048
  call void @show(i2048 %extended)
  ret void
}

; Above 1,024 bits these are loops.
define void @divide1100(i1100 %a, i1100 %b) {
  %udiv = udiv i1100 %a, %b
  %urem = urem i1100 %a, %b
  %sdiv = sdiv i1100 %a, %b
  %srem = srem i1100 %a, %b
  %unsigned = mul i1100 %udiv, %urem
  %signed = xor i1100 %sdiv, %srem
  %all = add i1100 %unsigned, %signed
  %extended = zext i1100 %all to i2048
  call void @show(i2048 %extended)
  ret void
}

define void @convert(i300 %x) {
  %double = sitofp i300 %x to double
  %signed = fptosi double %double to i2048
  call void @show(i2048 %signed)
  %narrow = trunc i300 %x to i129
  %float = uitofp i129 %narrow to float
  %unsigned = call i2048 @llvm.fptoui.sat(float %float)
  call void @show(i2048 %unsigned)
  ret void
}

define i32 @main() {
  call void @divide200(i200 -515377520732011331036461129765621272702107522001, i200 22539340290692258087863249)
  call void @divide200(i200 1797010299914431210413179829509605039731475627537851106401, i200 -11)
  call void @divide512(i512 -1, i512 -36893488147419103233)
  ; The first estimate of a digit does not fit.
  call void @divide200(i200 u0x80000000000000000000000000000000000000000000000000, i200 u0x80000000000000000000000000000001)
  ; Only the last bit says that this is no tie.
  call void @convert(i300 u0x100000000000008000000000000000000000000000000000000000001)
  call void @convert(i300 -369988485035126972924700782451696644186473100389722973815184405301748249)
  call void @convert(i300 12345)
  call void @divide1100(i1100 -12157665459056928801, i1100 1798465042647412146620280340569649349251249)
  ret i32 0
}

@format = private constant [9 x i8] c"%016llx\0A\00"
declare i32 @printf(ptr, ...)
define void @show(i2048 %x) {
  %words = bitcast i2048 %x to <32 x i64>
  %digest = call i64 @llvm.vector.reduce.add(<32 x i64> %words)
  call i32 (ptr, ...) @printf(ptr @format, i64 %digest)
  ret void
}
