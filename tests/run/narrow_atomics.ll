; A narrow atomic ignores the upper bits of its operands, and leaves the neighbouring bytes alone.
; prints: ff 1 0 ff03 ffff0003 3 ffffffff00000009

@format = constant [23 x i8] c"%x %x %x %x %x %x %lx\0A\00"
declare i32 @printf(ptr, ...)

define void @update(i32 %junk) {
  %cell = alloca i64
  store i64 -1, ptr %cell
  %byte = trunc i32 %junk to i8
  %half = trunc i32 %junk to i16
  %a = atomicrmw xchg ptr %cell, i8 %byte seq_cst
  %swap = cmpxchg ptr %cell, i8 %byte, i8 3 seq_cst seq_cst
  %stored = extractvalue { i8, i1 } %swap, 1
  %miss = cmpxchg ptr %cell, i16 %half, i16 0 seq_cst seq_cst
  %missed = extractvalue { i16, i1 } %miss, 1
  %b = atomicrmw add ptr %cell, i16 256 monotonic
  %c = atomicrmw add ptr %cell, i32 65536 release
  %d = load atomic i16, ptr %cell acquire, align 2
  store atomic i8 9, ptr %cell release, align 1
  fence acquire
  %all = load atomic i64, ptr %cell seq_cst, align 8
  %a32 = zext i8 %a to i32
  %b32 = zext i16 %b to i32
  %d32 = zext i16 %d to i32
  %stored32 = zext i1 %stored to i32
  %missed32 = zext i1 %missed to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %a32, i32 %stored32, i32 %missed32, i32 %b32, i32 %c,
                              i32 %d32, i64 %all)
  ret void
}

define i32 @main() {
  call void @update(i32 u0x12345680)
  ret i32 0
}
