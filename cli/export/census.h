/* A first pass over a table, for formats that must describe a field before they write it. */
#ifndef CLI_OUT_CENSUS_H
#define CLI_OUT_CENSUS_H

#include "cell.h"

struct census {
    uint64_t rows;
    size_t characters; /* in the longest string */
    /* Whether any cell is: */
    bool absent;
    bool beyond_i64;
    bool nan;
    bool negative_zero;
    bool not_text;
    bool nul_ended;
};

/* One for each field, to be freed. NULL after a failure, which it has reported. */
struct census *census_take(const struct export_request *request, struct export_table *table,
                           struct output *output);

#endif
