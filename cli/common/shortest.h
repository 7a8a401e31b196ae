/* The fewest decimal digits that read back as a given float. */
#ifndef CLI_SHORTEST_H
#define CLI_SHORTEST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* digits * 10^exponent, where digits does not end in 0. */
struct shortest {
    uint64_t digits;
    int exponent;
};

/* The value must be finite and above zero. */
struct shortest shortest_f32(float value);
struct shortest shortest_f64(double value);

#ifdef __cplusplus
}
#endif

#endif
