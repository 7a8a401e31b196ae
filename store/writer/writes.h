/* What the writes of cells, columns and structs share. */
#ifndef STORE_WRITES_H
#define STORE_WRITES_H

#include "writer.h"

#define REFUSE(lane, status, ...) (lc_lane_refuse(lane, FAIL(status, __VA_ARGS__)), (status))

static inline logctl_type key_type(const logctl_writer *lane, logctl_key key) {
    return key < LOGCTL_MAX_KEYS ? lane->types[key] & ~TYPE_CHECKS_RIDS : 0;
}

static inline const logctl_key_info *key_info(const logctl_writer *lane, logctl_key key) {
    return logctl_key_at(logctl_writer_codebook(lane), key);
}

static inline logctl_status check_string(logctl_writer *lane, const char *data, size_t size) {
    if (size > LOGCTL_MAX_STRING_BYTES) {
        return REFUSE(lane, LOGCTL_E_LIMIT, "a string of %zu bytes is over the limit of %d", size,
                      LOGCTL_MAX_STRING_BYTES);
    }
    return data != NULL || size == 0 ? LOGCTL_OK
                                     : REFUSE(lane, LOGCTL_E_INVALID, "a string's data is NULL");
}

/* Counts on from a base that no other lane, and no plain rid by mistake, is likely to have. */
static inline uint64_t event_rid(const logctl_writer *lane, uint64_t count) {
    return ((uint64_t)1 << 62 | (uint64_t)lane->index << 52) + count;
}

static inline struct emitted emitted_to(const logctl_writer *lane, logctl_table table) {
    struct emitted emitted = {0};
    if (table < lane->emitted.size / sizeof emitted) {
        emitted = ((const struct emitted *)lane->emitted.data)[table];
    }
    return emitted.joins == lane->joins
               ? emitted
               : (struct emitted){emitted.count, emitted.count, lane->joins};
}

/* Refuses an undeclared key, or else says that it was `given` the wrong thing. */
COLD logctl_status lc_refuse_key(logctl_writer *lane, logctl_key key, const char *given);

/* Refuses rids that are not live handles, if the table needs such, or that lie outside its grid. */
logctl_status lc_check_rids(logctl_writer *lane, logctl_table table, const uint64_t *rids,
                            size_t count);

/* The string that a checked string rid stands for. */
logctl_str lc_lane_name(const logctl_writer *lane, uint64_t rid);

logctl_status lc_check_table(logctl_writer *lane, logctl_table table);

/* Refuses checked rids of which two are one row's. */
logctl_status lc_check_distinct(logctl_writer *lane, logctl_table table, const uint64_t *rids,
                                size_t count);

/* Refuses `rids` that a column of this table and count may not have. */
logctl_status lc_check_rows(logctl_writer *lane, logctl_table table, const uint64_t *rids,
                            size_t count);

/* Makes lane->rows_at an op with these checked rows: an earlier one if it can, since the flusher
 * then looks them up once. `rids` may lie in reserved room, where the next op's payload goes. */
logctl_status lc_put_rows(logctl_writer *lane, logctl_table table, const uint64_t *rids,
                          size_t count);

static inline const struct op *lane_op(const logctl_writer *lane, size_t at) {
    return (const struct op *)(lane->start + at - 1);
}

/* The same for rows that are an op already. */
logctl_status lc_put_rows_op(logctl_writer *lane, struct op rows, const uint64_t *rids);

/* Appends a column of those rows with no mask, in room already reserved. The values may lie in that
 * room, at or after the place where they go. */
void lc_put_values(logctl_writer *lane, logctl_key key, const void *values, size_t size);

/* Appends a column of those rows, in room already reserved, and gives the place of its payload. */
static inline char *put_column(logctl_writer *lane, logctl_key key, bool has_mask, size_t size) {
    size_t rows_back = (size_t)(lane->at - lane->start) - (lane->rows_at - 1);
    return lane_put(lane, (struct op){OP_COLUMN, key, 2 * rows_back + has_mask, size}, size);
}

/* Packs values of `size` bytes that lie `stride` apart. A bool becomes 0 or 1. */
void lc_gather(char *out, const char *values, ptrdiff_t stride, logctl_type type, size_t size,
               size_t count);

#endif
