/* The library's arithmetic needs round-to-nearest, subnormals and no traps, whatever mode its
 * caller has set. It is done between these two calls. */
#ifndef CODEC_DEFAULT_FLOATS_H
#define CODEC_DEFAULT_FLOATS_H

#include "compiler.h"

#include <fenv.h>

struct callers_floats {
    bool is_saved;
    fenv_t environment;
    unsigned vector_mode;
};

static inline void default_floats_begin(struct callers_floats *callers) {
    callers->is_saved = !float_mode_is_default(); /* saving the whole environment is slow */
    if (callers->is_saved) {
        fegetenv(&callers->environment);
        callers->vector_mode = vector_mode_exchange(DEFAULT_CSR);
        fesetenv(FE_DFL_ENV);
    }
}

static inline void default_floats_end(const struct callers_floats *callers) {
    if (callers->is_saved) {
        fesetenv(&callers->environment);
        vector_mode_exchange(callers->vector_mode);
    }
}

/* For a thread of the library's own, which may have inherited its creator's mode. */
static inline void default_floats_keep(void) {
    struct callers_floats unwanted;
    default_floats_begin(&unwanted);
}

#endif
