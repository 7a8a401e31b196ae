/* A first pass over tables, for formats that must describe a field before they write it. */
#ifndef CLI_CENSUS_H
#define CLI_CENSUS_H

#include "export.h"

struct census {
    uint64_t ticks, rows;
    size_t characters; /* in the longest string */
    /* Whether any cell is: */
    bool absent;
    bool beyond_i64;
    bool nan;
    bool negative_zero;
    bool not_text;
    bool nul_ended;
    /* For the rid of a grid: some tick has rows, but not just those of the grid. */
    bool partial_grid;
};

/* One for each field of each table in turn, to be freed. A failure sets tables->failed. */
struct census *census_take(struct export_table *tables, size_t count);

#endif
