// What the generated functions of a module for a CPU share.
#pragma once

#include <string_view>

namespace lathe::fuzz {

inline constexpr std::string_view kIrPrelude = R"(@_ZTIi = external constant ptr
@_ZTIl = external constant ptr
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) nounwind
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch()
declare i32 @getpid() nounwind

define internal void @jumpIf(i1 %jumps, ptr %buffer) {
  br i1 %jumps, label %jump, label %end
jump:
  call void @_longjmp(ptr %buffer, i32 1)
  unreachable
end:
  ret void
}

define internal void @throwIf(i1 %throws, ptr %type) {
  br i1 %throws, label %throw, label %end
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr %type, ptr null)
  unreachable
end:
  ret void
}

define internal void @throwThroughCleanUp(i1 %throws, ptr %type) personality ptr @__gxx_personality_v0 {
  invoke void @throwIf(i1 %throws, ptr %type) to label %end unwind label %cleanUp
cleanUp:
  %pad = landingpad {ptr, i32} cleanup
  call i32 @getpid()
  resume {ptr, i32} %pad
end:
  ret void
}

)";

/// `ON` chooses by CPU. Each of the `simd_` functions computes the same on both, by their
/// intrinsics.
inline constexpr std::string_view kCPrelude =
    R"(typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64;
typedef signed char i8; typedef short i16; typedef int i32; typedef long i64;
typedef u64 Simd __attribute__((vector_size(16)));
struct Pair { u32 first, second; };
struct Mixed { u8 tag; u16 count; struct Pair pair; u64 words[2]; };
struct Point { float x, y, z; };
struct Sample { double value; u64 time; };
union Word { u64 whole; u32 halves[2]; u8 bytes[8]; };
#ifdef __x86_64__
#define ON(x86, arm) x86
#else
#define ON(x86, arm) arm
#include <arm_neon.h>
#endif
#define SIMD(name, x86, arm) static inline Simd simd_##name(Simd a, Simd b) { return ON(x86, arm); }
SIMD(average, __builtin_ia32_pavgb128(a, b), vrhaddq_u8(a, b))
SIMD(pack, __builtin_ia32_packsswb128(a, b), vqmovn_high_s16(vqmovn_s16(a), b))
SIMD(pack_unsigned, __builtin_ia32_packuswb128(a, b), vqmovun_high_s16(vqmovun_s16(a), b))
SIMD(dot, __builtin_ia32_pmaddwd128(a, b),
     vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)))
SIMD(high_product, __builtin_ia32_pmulhuw128(a, b),
     vuzp2q_u16(vmull_u16(vget_low_u16(a), vget_low_u16(b)), vmull_high_u16(a, b)))
SIMD(distance, __builtin_ia32_psadbw128(a, b), vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vabdq_u8(a, b)))))
SIMD(shift, __builtin_ia32_pslld128(a, b & 63), vshlq_u32(a, vdupq_n_s32(b[0] & 63)))
)";

}  // namespace lathe::fuzz
