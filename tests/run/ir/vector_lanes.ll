; Lanes, shuffles and reductions, and vectors of one lane, which are their element.

@lanes = constant <4 x i64> <i64 2, i64 4, i64 -3, i64 7>

define void @check(ptr %lanes, i8 %two) {
  %v = load <4 x i64>, ptr %lanes
  %got1 = extractelement <4 x i64> %v, i8 %two
  call void @expect(i64 %got1, i64 -3)
  %changed = insertelement <4 x i64> %v, i64 10, i8 %two
  %got2 = call i64 @llvm.vector.reduce.add(<4 x i64> %changed)
  call void @expect(i64 %got2, i64 23)
  %mixed = shufflevector <4 x i64> %v, <4 x i64> %changed, <3 x i32> <i32 6, i32 2, i32 0>
  %got3 = call i64 @llvm.vector.reduce.mul(<3 x i64> %mixed)
  call void @expect(i64 %got3, i64 -60)
  %got4 = call i64 @llvm.vector.reduce.and(<4 x i64> %v)
  call void @expect(i64 %got4, i64 0)
  %got5 = call i64 @llvm.vector.reduce.or(<4 x i64> %v)
  call void @expect(i64 %got5, i64 -1)
  %got6 = call i64 @llvm.vector.reduce.xor(<4 x i64> %v)
  call void @expect(i64 %got6, i64 -4)
  %got7 = call i64 @llvm.vector.reduce.smin(<4 x i64> %v)
  call void @expect(i64 %got7, i64 -3)
  %got8 = call i64 @llvm.vector.reduce.smax(<4 x i64> %v)
  call void @expect(i64 %got8, i64 7)
  %got9 = call i64 @llvm.vector.reduce.umin(<4 x i64> %v)
  call void @expect(i64 %got9, i64 2)
  %got10 = call i64 @llvm.vector.reduce.umax(<4 x i64> %v)
  call void @expect(i64 %got10, i64 -3)
  %reversed = call <4 x i64> @llvm.vector.reverse(<4 x i64> %v)
  %got11 = extractelement <4 x i64> %reversed, i32 0
  call void @expect(i64 %got11, i64 7)

  %isLarge = icmp ugt <4 x i64> %v, splat (i64 4)
  %bits = bitcast <4 x i1> %isLarge to i4
  %got12 = zext i4 %bits to i64
  call void @expect(i64 %got12, i64 12)
  %got13 = call i64 @llvm.experimental.cttz.elts(<4 x i1> %isLarge, i1 false)
  call void @expect(i64 %got13, i64 2)
  %got14 = call i64 @llvm.experimental.vector.extract.last.active(<4 x i64> %v, <4 x i1> %isLarge, i64 0)
  call void @expect(i64 %got14, i64 7)

  %reals = sitofp <4 x i64> %v to <4 x double>
  %sum = call double @llvm.vector.reduce.fadd(double 100.0, <4 x double> %reals)
  %got15 = fptosi double %sum to i64
  call void @expect(i64 %got15, i64 110)
  %least = call double @llvm.vector.reduce.fmin(<4 x double> %reals)
  %got16 = fptosi double %least to i64
  call void @expect(i64 %got16, i64 -3)
  ret void
}

define void @checkOneLane(<2 x i64> %v, i64 %x) {
  %one = shufflevector <2 x i64> zeroinitializer, <2 x i64> %v, <1 x i32> <i32 3>
  %got17 = call i64 @llvm.vector.reduce.add(<1 x i64> %one)
  call void @expect(i64 %got17, i64 6)
  %other = insertelement <1 x i64> poison, i64 %x, i32 0
  %both = shufflevector <1 x i64> %one, <1 x i64> %other, <2 x i32> <i32 1, i32 0>
  %got18 = extractelement <2 x i64> %both, i32 0
  call void @expect(i64 %got18, i64 9)
  %real = sitofp <1 x i64> %other to <1 x float>
  %product = call float @llvm.vector.reduce.fmul(float 2.0, <1 x float> %real)
  %got19 = fptosi float %product to i64
  call void @expect(i64 %got19, i64 18)
  ret void
}

define i32 @main() {
  call void @check(ptr @lanes, i8 2)
  call void @checkOneLane(<2 x i64> <i64 5, i64 6>, i64 9)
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
