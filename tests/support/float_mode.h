/* The floating-point modes in which a simulation might call the library. */
#ifndef TESTS_FLOAT_MODE_H
#define TESTS_FLOAT_MODE_H

#include <fenv.h>
#include <float.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static inline bool flushes_to_zero(void) {
    volatile float least = FLT_MIN;
    volatile float half = least / 2;
    return half == 0;
}

/* Subnormal inputs and results both become zero. */
static inline void flush_to_zero(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
    unsigned long control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1UL << 24));
#endif
    if (!flushes_to_zero()) {
        abort();
    }
}

/* `name` is "default", "flush", "upward", or "flush-downward". */
static inline void float_mode_set(const char *name) {
    fesetenv(FE_DFL_ENV);
    fesetround(strstr(name, "upward")     ? FE_UPWARD
               : strstr(name, "downward") ? FE_DOWNWARD
                                          : FE_TONEAREST);
    if (strstr(name, "flush")) {
        flush_to_zero();
    }
}

#endif
