#include "runtime/loader/host_features.h"

#ifdef __x86_64__
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace lathe::runtime {

Features hostFeatures() {
  Features features;
  [[maybe_unused]] const auto note = [&](std::string_view name, bool isPresent) {
    const std::optional<Feature> feature = featureNamed(name);
    if (feature && isPresent) features.insert(*feature);
  };
#ifdef __x86_64__
  // A Jit may be made by a static constructor that runs before the compiler's runtime has looked.
  __builtin_cpu_init();
  note("ssse3", __builtin_cpu_supports("ssse3"));
  note("sse4.1", __builtin_cpu_supports("sse4.1"));
  note("sse4.2", __builtin_cpu_supports("sse4.2"));
  note("popcnt", __builtin_cpu_supports("popcnt"));
  note("bmi", __builtin_cpu_supports("bmi"));
  note("bmi2", __builtin_cpu_supports("bmi2"));
  note("avx", __builtin_cpu_supports("avx"));
  note("avx2", __builtin_cpu_supports("avx2"));
  note("avx512f", __builtin_cpu_supports("avx512f"));
  note("fma", __builtin_cpu_supports("fma"));
  // Not every compiler's builtin knows these.
  constexpr unsigned kExtendedFeatures = 0x80000001;
  unsigned ignored = 0;
  unsigned flags = 0;
  __get_cpuid(kExtendedFeatures, &ignored, &ignored, &flags, &ignored);
  note("lzcnt", (flags & bit_LZCNT) != 0);
  __get_cpuid(1, &ignored, &ignored, &flags, &ignored);
  note("cx16", (flags & bit_CMPXCHG16B) != 0);
  note("f16c", (flags & bit_F16C) != 0 && __builtin_cpu_supports("avx"));
#elif defined(__aarch64__)
  const unsigned long capabilities = getauxval(AT_HWCAP);
  note("lse", (capabilities & HWCAP_ATOMICS) != 0);
#endif
  return features;
}

}  // namespace lathe::runtime
