/* Which rows of a large table a frame has. Most are chosen by their rid alone, so a row that is
 * shown stays shown from tick to tick. */
#ifndef CLI_VIEW_THINNING_H
#define CLI_VIEW_THINNING_H

#include "question.h"

/* A flag for each paired row, to be freed. */
struct thinning {
    const logctl_paired_rows *rows;
    bool *kept;
};

/* The rid of a paired row. */
static inline logctl_value paired_rid(const logctl_paired_rows *rows, size_t place) {
    const size_t side = rows->indexes[0][place] == LOGCTL_NO_ROW;
    return logctl_row_rid(rows->rows[side], rows->indexes[side][place]);
}

/* Keeps about `most` rows, and returns the factor: a power of two, of which one row is kept. In a
 * grid it is a stride along the last two axes, and if `layer` is given no other layer is kept. */
uint64_t keep_sample(struct thinning thinning, const logctl_table_info *table, uint64_t most,
                     struct cli_number layer);

/* Keeps any row that the question's rid= names. */
void keep_named(struct thinning thinning, const logctl_table_info *table,
                const struct question *question);

/* Keeps the rows with one run's least and greatest finite value, and up to `most` that have a NaN
 * or an infinity. */
void keep_outliers(struct thinning thinning, size_t side, const logctl_column *column, size_t most);

/* Keeps the `count` rows with the greatest values or, with sign -1, the least. The values are those
 * of a row in the first run that has it, or without `columns` the errors. */
void keep_extremes(struct thinning thinning, const logctl_column *const *columns, size_t count,
                   int sign);

#endif
