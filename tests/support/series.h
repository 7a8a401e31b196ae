/* The values that a scenario writes: each kind of series favours another path of the codec. */
#ifndef TESTS_SERIES_H
#define TESTS_SERIES_H

#include "model.h"

typedef enum series_kind {
    SERIES_NOISE,      /* any bits; for a str, one that never comes again */
    SERIES_EDGES,      /* extremes, zeros of both signs, NaNs with payloads; a few odd strings */
    SERIES_STEADY,     /* a row's value changes every twenty ticks or so */
    SERIES_POLYNOMIAL, /* the bits follow a wrapping polynomial, which one order predicts exactly */
    SERIES_WAVE,       /* a smooth trajectory */
    SERIES_DECIMAL,    /* the same, rounded to a few decimal places */
    SERIES_KINDS
} series_kind;

typedef struct series {
    series_kind kind;
    unsigned degree;     /* 0 to 8: of the polynomial; also picks the decimal places */
    unsigned exceptions; /* values in a thousand that are edges instead */
} series;

/* The value, as the model holds it, of row `row` at the `age`th recorded tick. */
uint64_t series_value(const series *s, model *m, logctl_key key, uint64_t row, uint64_t age,
                      uint64_t *random);

/* A string of the model that differs for every `number`; those of small numbers are awkward. */
uint64_t series_string(model *m, uint64_t number);

#endif
