#include "compiler.h"
#include "kernels.h"

#include <stdlib.h>
#include <string.h>

const struct kernel_set *_Atomic lc_chosen_kernels;

static const struct kernel_set *best_set(void) {
#ifdef HAS_VECTOR_KERNELS
    const char *simd = getenv("LOGCTL_SIMD");
    simd = simd == NULL ? "" : simd;
    if (strcmp(simd, "off") != 0 && CPU_HAS("avx2") && CPU_HAS("bmi") && CPU_HAS("bmi2")) {
        /* CPUs from before VBMI2 slow their clock for wide vectors, and the simulation with it. */
        bool wide = CPU_HAS("avx512vbmi2") && CPU_HAS("avx512vbmi") && CPU_HAS("avx512dq") &&
                    CPU_HAS("avx512vl") && CPU_HAS("avx512bw");
        return wide && strcmp(simd, "avx2") != 0 ? &lc_kernels_avx512 : &lc_kernels_avx2;
    }
#endif
    return &lc_kernels_portable;
}

const struct kernel_set *lc_choose_kernels(void) {
    const struct kernel_set *best = best_set();
    lc_chosen_kernels = best;
    return best;
}
