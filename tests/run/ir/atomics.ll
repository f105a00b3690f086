; Each update returns the old value, so it checks the one before it.

@cell = global i64 0
@real = global double 1.5

define i32 @main() {
  store atomic i64 5, ptr @cell seq_cst, align 8
  %got1 = atomicrmw xchg ptr @cell, i64 12 acq_rel
  call void @expect(i64 %got1, i64 5)
  %got2 = atomicrmw add ptr @cell, i64 3 monotonic
  call void @expect(i64 %got2, i64 12)
  %got3 = atomicrmw sub ptr @cell, i64 1 release
  call void @expect(i64 %got3, i64 15)
  %got4 = atomicrmw and ptr @cell, i64 7 seq_cst
  call void @expect(i64 %got4, i64 14)
  %got5 = atomicrmw or ptr @cell, i64 3 seq_cst
  call void @expect(i64 %got5, i64 6)
  %got6 = atomicrmw xor ptr @cell, i64 2 seq_cst
  call void @expect(i64 %got6, i64 7)
  %got7 = atomicrmw nand ptr @cell, i64 4 seq_cst
  call void @expect(i64 %got7, i64 5)
  %got8 = atomicrmw umax ptr @cell, i64 1 seq_cst
  call void @expect(i64 %got8, i64 -5)
  %got9 = atomicrmw max ptr @cell, i64 1 seq_cst
  call void @expect(i64 %got9, i64 -5)
  %got10 = atomicrmw umin ptr @cell, i64 -9 seq_cst
  call void @expect(i64 %got10, i64 1)
  %got11 = atomicrmw min ptr @cell, i64 0 seq_cst
  call void @expect(i64 %got11, i64 1)
  %got12 = atomicrmw udec_wrap ptr @cell, i64 9 seq_cst
  call void @expect(i64 %got12, i64 0)
  %got13 = atomicrmw udec_wrap ptr @cell, i64 9 seq_cst
  call void @expect(i64 %got13, i64 9)
  %got14 = atomicrmw udec_wrap ptr @cell, i64 3 seq_cst
  call void @expect(i64 %got14, i64 8)
  %got15 = atomicrmw uinc_wrap ptr @cell, i64 4 seq_cst
  call void @expect(i64 %got15, i64 3)
  %got16 = atomicrmw uinc_wrap ptr @cell, i64 4 seq_cst
  call void @expect(i64 %got16, i64 4)
  fence seq_cst
  fence syncscope("singlethread") acquire

  %refused = cmpxchg ptr @cell, i64 1, i64 2 acquire monotonic
  %got17 = extractvalue { i64, i1 } %refused, 0
  call void @expect(i64 %got17, i64 0)
  %wasRefused = extractvalue { i64, i1 } %refused, 1
  %got18 = zext i1 %wasRefused to i64
  call void @expect(i64 %got18, i64 0)
  %taken = cmpxchg weak ptr @cell, i64 0, i64 2 release acquire
  %wasTaken = extractvalue { i64, i1 } %taken, 1
  %now = select i1 %wasTaken, i64 2, i64 0
  %got19 = load atomic i64, ptr @cell unordered, align 8
  call void @expect(i64 %got19, i64 %now)

  %before = atomicrmw fadd ptr @real, double 2.5 seq_cst
  %after = load atomic double, ptr @real acquire, align 8
  %product = fmul double %before, %after
  %got20 = fptosi double %product to i64
  call void @expect(i64 %got20, i64 6)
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
