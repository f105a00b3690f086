// One source for the GPU and for the host, whose result is the reference.
// Every kernel is `run(out, in, n)`: 4 groups of 128 work-items, two buffers of 4096 words, n =
// 500.
typedef unsigned u32;
typedef unsigned long long u64;
enum { kGroupSize = 128, kGroups = 4, kWords = 4096 };

#ifdef __AMDGPU__
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected"))) void
#define GLOBAL __attribute__((address_space(1)))
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
static inline u32 local_id(void) { return __builtin_amdgcn_workitem_id_x(); }
static inline u32 group_id(void) { return __builtin_amdgcn_workgroup_id_x(); }
static inline u32 group_size(void) { return __builtin_amdgcn_workgroup_size_x(); }
static inline void barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#else
#define KERNEL void
#define GLOBAL
#define SHARED static
u32 local_id(void), group_id(void), group_size(void);
void barrier(void);
#endif

#define NOINLINE static __attribute__((noinline))
#define RUN KERNEL run(GLOBAL u32* out, GLOBAL const u32* in, u32 n)
static inline u32 global_id(void) { return group_id() * group_size() + local_id(); }
static inline u32 bits_of(float value) { return __builtin_bit_cast(u32, value); }
