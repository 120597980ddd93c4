/* Vector code is chosen at run time, since one binary serves a cluster's mixed nodes. */
#pragma once

#include <stdbool.h>

#if defined(__x86_64__)
#define HAVE_AVX2_CODE 1
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,pclmul,popcnt")))
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Whether TARGET_AVX2 functions may run. FAIRWAY_SIMD=off in the environment says no. */
bool cpu_has_avx2(void);
