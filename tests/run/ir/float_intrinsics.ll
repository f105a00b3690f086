; Rounding, splitting and the C library's functions, compared to three decimal places.

define void @near(double %got, i64 %thousandths) {
  %scaled = fmul double %got, 1000.0
  %got1 = call i64 @llvm.llround(double %scaled)
  call void @expect(i64 %got1, i64 %thousandths)
  ret void
}

; %x is -2.5 and %y is 0.5.
define void @check(double %x, double %y, i32 %three) {
  %fabs = call double @llvm.fabs(double %x)
  call void @near(double %fabs, i64 2500)
  %copysign = call double @llvm.copysign(double %y, double %x)
  call void @near(double %copysign, i64 -500)
  %sqrt = call double @llvm.sqrt(double %y)
  call void @near(double %sqrt, i64 707)
  %fma = call double @llvm.fma(double %x, double %y, double %y)
  call void @near(double %fma, i64 -750)
  %fmuladd = call double @llvm.fmuladd(double %x, double %x, double %y)
  call void @near(double %fmuladd, i64 6750)
  %minnum = call double @llvm.minnum(double %x, double %y)
  call void @near(double %minnum, i64 -2500)
  %maxnum = call double @llvm.maxnum(double %x, double %y)
  call void @near(double %maxnum, i64 500)
  %minimum = call double @llvm.minimum(double %x, double %y)
  call void @near(double %minimum, i64 -2500)
  %maximum = call double @llvm.maximum(double %x, double %y)
  call void @near(double %maximum, i64 500)
  %floor = call double @llvm.floor(double %x)
  call void @near(double %floor, i64 -3000)
  %ceil = call double @llvm.ceil(double %y)
  call void @near(double %ceil, i64 1000)
  %trunc = call double @llvm.trunc(double %x)
  call void @near(double %trunc, i64 -2000)
  %round = call double @llvm.round(double %y)
  call void @near(double %round, i64 1000)
  %roundeven = call double @llvm.roundeven(double %x)
  call void @near(double %roundeven, i64 -2000)
  %rint = call double @llvm.rint(double %y)
  call void @near(double %rint, i64 0)
  %sin = call double @llvm.sin(double %y)
  call void @near(double %sin, i64 479)
  %cos = call double @llvm.cos(double %y)
  call void @near(double %cos, i64 878)
  %tan = call double @llvm.tan(double %y)
  call void @near(double %tan, i64 546)
  %asin = call double @llvm.asin(double %y)
  call void @near(double %asin, i64 524)
  %acos = call double @llvm.acos(double %y)
  call void @near(double %acos, i64 1047)
  %atan = call double @llvm.atan(double %y)
  call void @near(double %atan, i64 464)
  %sinh = call double @llvm.sinh(double %y)
  call void @near(double %sinh, i64 521)
  %cosh = call double @llvm.cosh(double %y)
  call void @near(double %cosh, i64 1128)
  %tanh = call double @llvm.tanh(double %y)
  call void @near(double %tanh, i64 462)
  %exp = call double @llvm.exp(double %y)
  call void @near(double %exp, i64 1649)
  %exp2 = call double @llvm.exp2(double %y)
  call void @near(double %exp2, i64 1414)
  %log = call double @llvm.log(double %y)
  call void @near(double %log, i64 -693)
  %log2 = call double @llvm.log2(double %y)
  call void @near(double %log2, i64 -1000)
  %log10 = call double @llvm.log10(double %y)
  call void @near(double %log10, i64 -301)
  %exp10 = call double @llvm.exp10(double %y)
  call void @near(double %exp10, i64 3162)
  %atan2 = call double @llvm.atan2(double %x, double %y)
  call void @near(double %atan2, i64 -1373)
  %pow = call double @llvm.pow(double %y, double %x)
  call void @near(double %pow, i64 5657)
  %powi = call double @llvm.powi(double %x, i32 %three)
  call void @near(double %powi, i64 -15625)
  %ldexp = call double @llvm.ldexp(double %x, i32 %three)
  call void @near(double %ldexp, i64 -20000)
  %rest = frem double %x, 2.0
  call void @near(double %rest, i64 -500)
  %got2 = call i64 @llvm.lround(double %x)
  call void @expect(i64 %got2, i64 -3)
  %got3 = call i64 @llvm.lrint(double %x)
  call void @expect(i64 %got3, i64 -2)
  %got4 = call i64 @llvm.fptoui.sat(double %x)
  call void @expect(i64 %got4, i64 0)
  %got5 = call i64 @llvm.fptosi.sat(double %x)
  call void @expect(i64 %got5, i64 -2)
  %isNegativeNormal = call i1 @llvm.is.fpclass(double %x, i32 8)
  %got6 = zext i1 %isNegativeNormal to i64
  call void @expect(i64 %got6, i64 1)
  ret void
}

define void @checkPair({ double, double } %pair, i64 %first, i64 %second) {
  %a = extractvalue { double, double } %pair, 0
  call void @near(double %a, i64 %first)
  %b = extractvalue { double, double } %pair, 1
  call void @near(double %b, i64 %second)
  ret void
}

define void @checkSplits(double %x, double %minusInfinity) {
  %circle = call { double, double } @llvm.sincos(double %x)
  call void @checkPair({ double, double } %circle, i64 -598, i64 -801)
  %parts = call { double, double } @llvm.modf(double %x)
  call void @checkPair({ double, double } %parts, i64 -500, i64 -2000)
  %endless = call { double, double } @llvm.modf(double %minusInfinity)
  %minusZero = extractvalue { double, double } %endless, 0
  %got7 = bitcast double %minusZero to i64
  call void @expect(i64 %got7, i64 u0x8000000000000000)
  %split = call { double, i32 } @llvm.frexp(double %x)
  %fraction = extractvalue { double, i32 } %split, 0
  call void @near(double %fraction, i64 -625)
  %exponent = extractvalue { double, i32 } %split, 1
  %got8 = sext i32 %exponent to i64
  call void @expect(i64 %got8, i64 2)
  ret void
}

define i32 @main() {
  call void @check(double -2.5, double 0.5, i32 3)
  call void @checkSplits(double -2.5, double 0xFFF0000000000000)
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
