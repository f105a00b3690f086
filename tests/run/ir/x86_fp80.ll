; Each kind of operation on the x87's format, and the ways in which it is passed.
; targets: x86_64
; prints: -4
; prints: 0.428571428571428571436
; prints: 10.4285714285714285711
; prints: 220
; prints: 154
; prints: 53
; prints: 224
; prints: 18446744073709551615
; prints: -18446744073709551615
; prints: -32768
; prints: 18446744073709551616
; prints: 18446744073709551615
; prints: inf
; prints: 3
; prints: -3
; prints: -3
; prints: 3.75
; prints: 3.75000000000000000022
; prints: 3.75
; prints: -73
; prints: 0.875

define { x86_fp80, i32, x86_fp80 } @both(double %skipped, x86_fp80 %a, i32 %n, x86_fp80 %b) {
  %difference = fsub x86_fp80 %a, %b
  %quotient = fdiv x86_fp80 %a, %b
  %one = insertvalue { x86_fp80, i32, x86_fp80 } poison, x86_fp80 %difference, 0
  %two = insertvalue { x86_fp80, i32, x86_fp80 } %one, i32 %n, 1
  %all = insertvalue { x86_fp80, i32, x86_fp80 } %two, x86_fp80 %quotient, 2
  ret { x86_fp80, i32, x86_fp80 } %all
}

define x86_fp80 @sum(i32 %count, ...) {
entry:
  %list = alloca [3 x ptr]
  call void @llvm.va_start(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %less, %loop ]
  %total = phi x86_fp80 [ 0xK00000000000000000000, %entry ], [ %more, %loop ]
  %next = va_arg ptr %list, x86_fp80
  %more = fadd x86_fp80 %total, %next
  %less = sub i32 %left, 1
  %again = icmp ne i32 %less, 0
  br i1 %again, label %loop, label %done
done:
  ret x86_fp80 %more
}

; A bit for each predicate.
define void @compare(x86_fp80 %a, x86_fp80 %b) {
  %oeq = fcmp oeq x86_fp80 %a, %b
  %v0 = insertelement <8 x i1> poison, i1 %oeq, i32 0
  %ogt = fcmp ogt x86_fp80 %a, %b
  %v1 = insertelement <8 x i1> %v0, i1 %ogt, i32 1
  %ole = fcmp ole x86_fp80 %a, %b
  %v2 = insertelement <8 x i1> %v1, i1 %ole, i32 2
  %one = fcmp one x86_fp80 %a, %b
  %v3 = insertelement <8 x i1> %v2, i1 %one, i32 3
  %ord = fcmp ord x86_fp80 %a, %b
  %v4 = insertelement <8 x i1> %v3, i1 %ord, i32 4
  %ueq = fcmp ueq x86_fp80 %a, %b
  %v5 = insertelement <8 x i1> %v4, i1 %ueq, i32 5
  %ult = fcmp ult x86_fp80 %a, %b
  %v6 = insertelement <8 x i1> %v5, i1 %ult, i32 6
  %une = fcmp une x86_fp80 %a, %b
  %v7 = insertelement <8 x i1> %v6, i1 %une, i32 7
  %bits = bitcast <8 x i1> %v7 to i8
  %number = uitofp i8 %bits to x86_fp80
  call void @show(x86_fp80 %number)
  ret void
}

define void @convert(x86_fp80 %x) {
  %u64 = fptoui x86_fp80 %x to i64
  %a = uitofp i64 %u64 to x86_fp80
  call void @show(x86_fp80 %a)
  %negative = fneg x86_fp80 %x
  %i128 = fptosi x86_fp80 %negative to i128
  %b = sitofp i128 %i128 to x86_fp80
  call void @show(x86_fp80 %b)
  %i16 = call i16 @llvm.fptosi.sat(x86_fp80 %negative)
  %c = sitofp i16 %i16 to x86_fp80
  call void @show(x86_fp80 %c)
  %float = fptrunc x86_fp80 %x to float
  %d = fpext float %float to x86_fp80
  call void @show(x86_fp80 %d)
  %quad = fpext x86_fp80 %x to fp128
  %e = fptrunc fp128 %quad to x86_fp80
  call void @show(x86_fp80 %e)
  %half = fptrunc x86_fp80 %x to half
  %f = fpext half %half to x86_fp80
  call void @show(x86_fp80 %f)
  ret void
}

define i32 @main() {
  %three = fpext double 3.0 to x86_fp80
  %seven = sitofp i32 7 to x86_fp80
  %results = call { x86_fp80, i32, x86_fp80 } @both(double 0.0, x86_fp80 %three, i32 1, x86_fp80 %seven)
  %minusFour = extractvalue { x86_fp80, i32, x86_fp80 } %results, 0
  %fraction = extractvalue { x86_fp80, i32, x86_fp80 } %results, 2
  call void @show(x86_fp80 %minusFour)
  call void @show(x86_fp80 %fraction)
  %total = call x86_fp80 (i32, ...) @sum(i32 3, x86_fp80 %three, x86_fp80 %seven, x86_fp80 %fraction)
  call void @show(x86_fp80 %total)

  %nan = call x86_fp80 @llvm.sqrt(x86_fp80 %minusFour)
  call void @compare(x86_fp80 %three, x86_fp80 %seven)
  call void @compare(x86_fp80 %seven, x86_fp80 %three)
  call void @compare(x86_fp80 %three, x86_fp80 %three)
  call void @compare(x86_fp80 %three, x86_fp80 %nan)
  call void @convert(x86_fp80 0xK403EFFFFFFFFFFFFFFFF)
  call void @convert(x86_fp80 0xK4000F000000000000001)

  %least = call x86_fp80 @llvm.minnum(x86_fp80 %nan, x86_fp80 %seven)
  %product = fmul x86_fp80 %least, %total
  %floor = call x86_fp80 @llvm.floor(x86_fp80 %product)
  %signed = call x86_fp80 @llvm.copysign(x86_fp80 %floor, x86_fp80 %minusFour)
  %isNormal = call i1 @llvm.is.fpclass(x86_fp80 %signed, i32 8)
  %chosen = select i1 %isNormal, x86_fp80 %signed, x86_fp80 %nan
  call void @show(x86_fp80 %chosen)
  %parts = call { x86_fp80, i32 } @llvm.frexp.f80.i32(x86_fp80 %seven)
  %significand = extractvalue { x86_fp80, i32 } %parts, 0
  call void @show(x86_fp80 %significand)
  ret i32 0
}

@format = private constant [8 x i8] c"%.21Lg\0A\00"
declare i32 @printf(ptr, ...)
define void @show(x86_fp80 %x) {
  call i32 (ptr, ...) @printf(ptr @format, x86_fp80 %x)
  ret void
}
