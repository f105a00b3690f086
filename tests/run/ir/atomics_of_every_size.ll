; Each update feeds the next. In process an x86-64 has cmpxchg16b, and the linked program calls libatomic.
; prints: 0000000000000000 0000000000000002
; prints: 0000000000000000 0000000000000086
; prints: 72ea61d950c843c0 48d159e26af37798
; prints: 0000000000000000 000000000000018b
; prints: 0000000000000000 000000000000010a
; prints: 4090000040600000 4020000040000000

@memory = global [32 x i8] zeroinitializer, align 16

define void @narrow(ptr %cell, i8 %x) {
  store atomic i8 -7, ptr %cell seq_cst, align 1
  %max = atomicrmw max ptr %cell, i8 %x monotonic, align 1
  %h0 = call i8 @llvm.fshl(i8 %max, i8 %x, i8 3)
  %xor = atomicrmw xor ptr %cell, i8 %h0 acquire, align 1
  %h1 = call i8 @llvm.fshl(i8 %xor, i8 %h0, i8 3)
  %umin = atomicrmw umin ptr %cell, i8 %h1 release, align 1
  %h2 = call i8 @llvm.fshl(i8 %umin, i8 %h1, i8 3)
  %or = atomicrmw or ptr %cell, i8 %h2 acq_rel, align 1
  %h3 = call i8 @llvm.fshl(i8 %or, i8 %h2, i8 3)
  %min = atomicrmw min ptr %cell, i8 %h3 seq_cst, align 1
  %h4 = call i8 @llvm.fshl(i8 %min, i8 %h3, i8 3)
  %umax = atomicrmw umax ptr %cell, i8 %h4 seq_cst, align 1
  %h5 = call i8 @llvm.fshl(i8 %umax, i8 %h4, i8 3)
  %and = atomicrmw and ptr %cell, i8 %h5 seq_cst, align 1
  %h6 = call i8 @llvm.fshl(i8 %and, i8 %h5, i8 3)
  %last = load atomic i8, ptr %cell acquire, align 1
  %miss = cmpxchg ptr %cell, i8 1, i8 2 monotonic monotonic, align 1
  %hit = cmpxchg ptr %cell, i8 %last, i8 %h6 acq_rel acquire, align 1
  %missed = extractvalue { i8, i1 } %miss, 0
  %stored = extractvalue { i8, i1 } %hit, 1
  %final = load i8, ptr %cell, align 1
  %both = xor i8 %final, %missed
  %result = select i1 %stored, i8 %both, i8 0
  %shown = zext i8 %result to i128
  call void @show(i128 %shown)
  ret void
}

define void @pair(ptr %cell, i128 %x) {
  store atomic i128 -7, ptr %cell seq_cst, align 16
  %add = atomicrmw add ptr %cell, i128 %x monotonic, align 16
  %h0 = call i128 @llvm.fshl(i128 %add, i128 %x, i128 3)
  %xchg = atomicrmw xchg ptr %cell, i128 %h0 acquire, align 16
  %h1 = call i128 @llvm.fshl(i128 %xchg, i128 %h0, i128 3)
  %sub = atomicrmw sub ptr %cell, i128 %h1 release, align 16
  %h2 = call i128 @llvm.fshl(i128 %sub, i128 %h1, i128 3)
  %umax = atomicrmw umax ptr %cell, i128 %h2 seq_cst, align 16
  %h3 = call i128 @llvm.fshl(i128 %umax, i128 %h2, i128 3)
  %nand = atomicrmw nand ptr %cell, i128 %h3 seq_cst, align 16
  %h4 = call i128 @llvm.fshl(i128 %nand, i128 %h3, i128 3)
  %last = load atomic i128, ptr %cell acquire, align 16
  %miss = cmpxchg ptr %cell, i128 1, i128 2 monotonic monotonic, align 16
  %hit = cmpxchg ptr %cell, i128 %last, i128 %h4 acq_rel acquire, align 16
  %missed = extractvalue { i128, i1 } %miss, 0
  %stored = extractvalue { i128, i1 } %hit, 1
  %final = load i128, ptr %cell, align 16
  %both = xor i128 %final, %missed
  %result = select i1 %stored, i128 %both, i128 0
  call void @show(i128 %result)
  ret void
}

define void @unaligned(ptr %cell, i64 %x) {
  store atomic i64 -7, ptr %cell seq_cst, align 1
  %add = atomicrmw add ptr %cell, i64 %x monotonic, align 1
  %h0 = call i64 @llvm.fshl(i64 %add, i64 %x, i64 3)
  %xchg = atomicrmw xchg ptr %cell, i64 %h0 acquire, align 1
  %h1 = call i64 @llvm.fshl(i64 %xchg, i64 %h0, i64 3)
  %or = atomicrmw or ptr %cell, i64 %h1 seq_cst, align 1
  %h2 = call i64 @llvm.fshl(i64 %or, i64 %h1, i64 3)
  %last = load atomic i64, ptr %cell acquire, align 1
  %miss = cmpxchg ptr %cell, i64 1, i64 2 monotonic monotonic, align 1
  %hit = cmpxchg ptr %cell, i64 %last, i64 %h2 acq_rel acquire, align 1
  %missed = extractvalue { i64, i1 } %miss, 0
  %stored = extractvalue { i64, i1 } %hit, 1
  %final = load i64, ptr %cell, align 1
  %both = xor i64 %final, %missed
  %result = select i1 %stored, i64 %both, i64 0
  %shown = zext i64 %result to i128
  call void @show(i128 %shown)
  ret void
}

define void @unused(ptr %cell) {
  store i32 12, ptr %cell
  atomicrmw add ptr %cell, i32 3 monotonic
  atomicrmw and ptr %cell, i32 -3 monotonic
  atomicrmw or ptr %cell, i32 256 monotonic
  atomicrmw xor ptr %cell, i32 7 monotonic
  %word = load i32, ptr %cell
  %shown = zext i32 %word to i128
  call void @show(i128 %shown)
  ret void
}

define void @floats(ptr %cell) {
  store <4 x float> <float 1.0, float 2.0, float 3.0, float 4.0>, ptr %cell
  atomicrmw fadd ptr %cell, <4 x float> splat (float 0.5) seq_cst, align 16
  atomicrmw fmax ptr %cell, <2 x float> splat (float 2.0) seq_cst, align 8
  %quad = load atomic fp128, ptr %cell seq_cst, align 16
  %shown = bitcast fp128 %quad to i128
  call void @show(i128 %shown)
  ret void
}

define i32 @main() {
  call void @narrow(ptr @memory, i8 93)
  call void @narrow(ptr @memory, i8 -100)
  call void @pair(ptr @memory, i128 u0x123456789abcdef0fedcba9876543210)
  call void @unaligned(ptr getelementptr (i8, ptr @memory, i64 3), i64 u0x123456789abcdef0)
  call void @unused(ptr @memory)
  call void @floats(ptr @memory)
  ret i32 0
}

@format = private constant [17 x i8] c"%016llx %016llx\0A\00"
declare i32 @printf(ptr, ...)
define void @show(i128 %x) {
  %upper = lshr i128 %x, 64
  %high = trunc i128 %upper to i64
  %low = trunc i128 %x to i64
  call i32 (ptr, ...) @printf(ptr @format, i64 %high, i64 %low)
  ret void
}
