/* Random numbers that are the same on every machine. */
#ifndef ECOSIM_RANDOM_H
#define ECOSIM_RANDOM_H

#include <math.h>
#include <stdint.h>

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *state) {
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

static inline float random_between(uint64_t *state, float low, float high) {
    return low + (high - low) * ((float)(random_next(state) >> 40) * 0x1p-24F);
}

/* A vector of the given length. Libraries differ in sin and cos, but not in sqrt. */
static inline void random_heading(uint64_t *state, float length, float *x, float *y) {
    for (;;) {
        float dx = random_between(state, -1, 1);
        float dy = random_between(state, -1, 1);
        float distance = sqrtf(dx * dx + dy * dy);
        if (distance > 0.01F && distance <= 1) {
            *x = dx / distance * length;
            *y = dy / distance * length;
            return;
        }
    }
}

#endif
