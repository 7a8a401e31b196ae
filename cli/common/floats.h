/* Between floats and decimal digits, exactly. Two C++ libraries do the work. */
#ifndef CLI_FLOATS_H
#define CLI_FLOATS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* digits * 10^exponent, where digits does not end in 0. */
struct shortest {
    uint64_t digits;
    int exponent;
};

/* The fewest digits that read back as the value, which must be finite and above zero. */
struct shortest shortest_f32(float value);
struct shortest shortest_f64(double value);

/* True if all of [first, last) is one number. One that is out of range gives infinity or zero. */
bool floats_parse_f32(const char *first, const char *last, float *value);
bool floats_parse_f64(const char *first, const char *last, double *value);

#ifdef __cplusplus
}
#endif

#endif
