; Each intrinsic reaches the operation of its own name: no two of a family agree on these inputs.

define void @check(i64 %max, i64 %minusTwo, i64 %three, i64 %zero) {
  %got1 = call i64 @llvm.abs(i64 %minusTwo, i1 false)
  call void @expect(i64 %got1, i64 2)
  %got2 = call i64 @llvm.smin(i64 %minusTwo, i64 %three)
  call void @expect(i64 %got2, i64 -2)
  %got3 = call i64 @llvm.smax(i64 %minusTwo, i64 %three)
  call void @expect(i64 %got3, i64 3)
  %got4 = call i64 @llvm.umin(i64 %minusTwo, i64 %three)
  call void @expect(i64 %got4, i64 3)
  %got5 = call i64 @llvm.umax(i64 %minusTwo, i64 %three)
  call void @expect(i64 %got5, i64 -2)
  %got6 = call i64 @llvm.scmp(i64 %minusTwo, i64 %three)
  call void @expect(i64 %got6, i64 -1)
  %got7 = call i64 @llvm.ucmp(i64 %minusTwo, i64 %three)
  call void @expect(i64 %got7, i64 1)
  %got8 = call i64 @llvm.bswap(i64 %three)
  call void @expect(i64 %got8, i64 u0x0300000000000000)
  %got9 = call i64 @llvm.bitreverse(i64 %three)
  call void @expect(i64 %got9, i64 u0xc000000000000000)
  %got10 = call i64 @llvm.ctpop(i64 %max)
  call void @expect(i64 %got10, i64 63)
  %got11 = call i64 @llvm.ctlz(i64 %three, i1 true)
  call void @expect(i64 %got11, i64 62)
  %got12 = call i64 @llvm.ctlz(i64 %zero, i1 false)
  call void @expect(i64 %got12, i64 64)
  %got13 = call i64 @llvm.cttz(i64 %minusTwo, i1 true)
  call void @expect(i64 %got13, i64 1)
  %got14 = call i64 @llvm.cttz(i64 %zero, i1 false)
  call void @expect(i64 %got14, i64 64)
  %got15 = call i64 @llvm.fshl(i64 %three, i64 %minusTwo, i64 %three)
  call void @expect(i64 %got15, i64 31)
  %got16 = call i64 @llvm.fshr(i64 %three, i64 %minusTwo, i64 %minusTwo)
  call void @expect(i64 %got16, i64 15)
  %got17 = call i64 @llvm.fshl(i64 %minusTwo, i64 %minusTwo, i64 %three)
  call void @expect(i64 %got17, i64 -9)
  %got18 = call i64 @llvm.fshr(i64 %three, i64 %three, i64 %minusTwo)
  call void @expect(i64 %got18, i64 12)
  %got19 = call i64 @llvm.sadd.sat(i64 %max, i64 %three)
  call void @expect(i64 %got19, i64 %max)
  %got20 = call i64 @llvm.uadd.sat(i64 %minusTwo, i64 %three)
  call void @expect(i64 %got20, i64 -1)
  %got21 = call i64 @llvm.ssub.sat(i64 %max, i64 %minusTwo)
  call void @expect(i64 %got21, i64 %max)
  %got22 = call i64 @llvm.usub.sat(i64 %three, i64 %minusTwo)
  call void @expect(i64 %got22, i64 0)
  %got23 = call i64 @llvm.sshl.sat(i64 %max, i64 %three)
  call void @expect(i64 %got23, i64 %max)
  %got24 = call i64 @llvm.ushl.sat(i64 %max, i64 %three)
  call void @expect(i64 %got24, i64 -1)
  ret void
}

; Doubles the result, and adds the flag.
define i64 @encode({ i64, i1 } %pair) {
  %value = extractvalue { i64, i1 } %pair, 0
  %flag = extractvalue { i64, i1 } %pair, 1
  %doubled = shl i64 %value, 1
  %bit = zext i1 %flag to i64
  %result = or disjoint i64 %doubled, %bit
  ret i64 %result
}

define void @checkOverflow(i64 %a, i64 %b) {
  %sadd = call { i64, i1 } @llvm.sadd.with.overflow(i64 %a, i64 %b)
  %got25 = call i64 @encode({ i64, i1 } %sadd)
  call void @expect(i64 %got25, i64 2)
  %uadd = call { i64, i1 } @llvm.uadd.with.overflow(i64 %a, i64 %b)
  %got26 = call i64 @encode({ i64, i1 } %uadd)
  call void @expect(i64 %got26, i64 3)
  %ssub = call { i64, i1 } @llvm.ssub.with.overflow(i64 %a, i64 %b)
  %got27 = call i64 @encode({ i64, i1 } %ssub)
  call void @expect(i64 %got27, i64 10)
  %usub = call { i64, i1 } @llvm.usub.with.overflow(i64 %a, i64 %b)
  %got28 = call i64 @encode({ i64, i1 } %usub)
  call void @expect(i64 %got28, i64 11)
  %smul = call { i64, i1 } @llvm.smul.with.overflow(i64 %a, i64 %b)
  %got29 = call i64 @encode({ i64, i1 } %smul)
  call void @expect(i64 %got29, i64 -12)
  %umul = call { i64, i1 } @llvm.umul.with.overflow(i64 %a, i64 %b)
  %got30 = call i64 @encode({ i64, i1 } %umul)
  call void @expect(i64 %got30, i64 -11)
  ret void
}

define i32 @main() {
  call void @check(i64 u0x7fffffffffffffff, i64 -2, i64 3, i64 0)
  call void @checkOverflow(i64 3, i64 -2)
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
