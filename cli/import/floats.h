/* Correctly rounded decimal-to-binary conversion, straight to the width asked for. */
#ifndef CLI_IN_FLOATS_H
#define CLI_IN_FLOATS_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* True if all of [first, last) is one number. Out of range, it is an infinity or a zero. */
bool floats_parse_f32(const char *first, const char *last, float *value);
bool floats_parse_f64(const char *first, const char *last, double *value);

#ifdef __cplusplus
}
#endif

#endif
