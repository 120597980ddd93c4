#include "core/base/cpu.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static bool has_avx2;

static void detect(void)
{
#ifdef HAVE_AVX2_CODE
    const char *setting = getenv("FAIRWAY_SIMD");
    has_avx2 = !(setting && strcmp(setting, "off") == 0) && __builtin_cpu_supports("avx2") &&
               __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
#endif
}

bool cpu_has_avx2(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect);
    return has_avx2;
}
