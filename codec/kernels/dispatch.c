#include "kernels.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const struct kernel_set *choose(void) {
#ifdef __x86_64__
    const char *simd = getenv("LOGCTL_SIMD");
    __builtin_cpu_init();
    if ((simd == NULL || strcmp(simd, "off") != 0) && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2")) {
        return &lc_kernels_avx2;
    }
#endif
    return &lc_kernels_portable;
}

const struct kernel_set *lc_kernel_set(void) {
    static const struct kernel_set *_Atomic chosen;
    const struct kernel_set *set = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (set == NULL) {
        set = choose();
        atomic_store_explicit(&chosen, set, memory_order_relaxed);
    }
    return set;
}
