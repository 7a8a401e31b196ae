/* A first pass over a table, for formats that must describe a field before they write it. */
#ifndef CLI_CENSUS_H
#define CLI_CENSUS_H

#include "export.h"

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

/* One for each field, to be freed. A failure sets table->failed. */
struct census *census_take(struct export_table *table);

#endif
