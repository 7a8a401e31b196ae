/* One field or vector of a table, or its mask, as the bytes of a .npy file. They come from a
 * bundle, or else are replayed as they are read, through a window on those columns alone.
 *
 * Strings have the dtype U, each as wide as the column's longest. Bytes that are not UTF-8 are
 * escaped as in JSON. NumPy drops a final NUL, so that is written as U+DC00. A tag is a bool,
 * and an absent cell 0 or "". */
#ifndef CLI_NPY_H
#define CLI_NPY_H

#include "bundle.h"

struct npy {
    struct export_table table; /* borrows its keys, which are those of the array */
    size_t field;              /* in that table, or in the bundle's part */
    size_t count;              /* of fields: a vector's components, or 1 */
    const logctl_key_info *key;
    bool is_vector;
    bool is_grid; /* its rows are whole grids */
    struct bundled place;
    bool is_mask;
    logctl_type type; /* of the array */
    struct census census;

    /* While it is open: */
    const logctl_batch *batch;
    size_t row;
    uint64_t rows_left;
    char *piece;
    const char *at;
    const char *end;
};

/* `census` is that of the table's first field. */
struct npy npy_of(const struct export_table *table, size_t field, bool is_mask,
                  const struct census *census, struct bundled place);
uint64_t npy_size(const struct npy *npy);

/* Close it even after a failure. */
bool npy_open(struct npy *npy);

/* Gives up to `size` bytes and returns how many; 0 at the end; -1 after a reported failure. */
ptrdiff_t npy_read(struct npy *npy, void *to, size_t size);
void npy_close(struct npy *npy);

#endif
