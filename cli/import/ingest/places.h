/* A list of the places of some tables or columns, so that a tick visits only those it names. */
#ifndef CLI_PLACES_H
#define CLI_PLACES_H

#include "allocate.h"

struct places {
    size_t *at;
    size_t count, capacity;
};

static inline void places_add(struct places *places, size_t place) {
    RESERVE(places->at, places->capacity, places->count + 1);
    places->at[places->count++] = place;
}

static inline int places_compare(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* Most lists are in order already. */
static inline void places_sort(struct places *places) {
    for (size_t i = 1; i < places->count; i++) {
        if (places->at[i] < places->at[i - 1]) {
            qsort(places->at, places->count, sizeof *places->at, places_compare);
            return;
        }
    }
}

#endif
