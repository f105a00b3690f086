; musl's `floorl` takes an x86_fp80.
; error: this system's C library has no 'floor' for a float of 128 bits
target triple = "x86_64-linux-musl"

define fp128 @quad(fp128 %x) nounwind {
  %r = call fp128 @llvm.floor.f128(fp128 %x)
  ret fp128 %r
}
