/* Which rows of a large table are sent. The choice depends on the rid alone, so a row that is shown
 * stays shown from tick to tick and in both runs. */
#ifndef CLI_VIEW_THINNING_H
#define CLI_VIEW_THINNING_H

#include "question.h"

struct thinning {
    uint64_t factor; /* a grid's stride on each axis; else a power of two, of which 1 row is kept */
    size_t count;
    uint32_t *rows; /* the indexes of those kept; NULL if all are. Release it with free. */
};

/* The first factor from `least` on that keeps about `most` of `count` rows, or fewer. */
uint64_t thinning_factor(const logctl_table_info *table, size_t count, uint64_t most,
                         uint64_t least);

/* Thins by that factor, but keeps any row that the question's rid= names. */
struct thinning thin(const logctl_table_info *table, const logctl_rows *rows, uint64_t most,
                     uint64_t least, const struct question *question);

static inline size_t thinned_row(const struct thinning *thinning, size_t index) {
    return thinning->rows != NULL ? thinning->rows[index] : index;
}

#endif
