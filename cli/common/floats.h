/* Between floats and decimal digits, exactly. Two C++ libraries do the work. */
#ifndef CLI_FLOATS_H
#define CLI_FLOATS_H

#ifdef __cplusplus
extern "C" {
#endif

#include "numerals.h"

shortest_finder floats_shortest;

/* True if all of [first, last) is one number. One that is out of range gives infinity or zero. */
bool floats_parse_f32(const char *first, const char *last, float *value);
bool floats_parse_f64(const char *first, const char *last, double *value);

#ifdef __cplusplus
}
#endif

#endif
