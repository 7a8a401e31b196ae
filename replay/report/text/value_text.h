/* Values and rids as their declarations ask: an enum by its label, bytes in hex, a fixed-point
 * integer as its value, and a row of a grid by its coordinates. Text that is returned may be a
 * user's, so write it escaped. */
#ifndef REPLAY_VALUE_TEXT_H
#define REPLAY_VALUE_TEXT_H

#include "text_output.h"

/* ---- Values --------------------------------------------------------------------------------- */

static inline bool is_bytes(const logctl_key_info *key, const logctl_value *value) {
    return key->is_binary && value != NULL && value->present && value->type == LOGCTL_STR;
}

/* The room that lc_shown_value needs. */
static inline size_t shown_size(const logctl_key_info *key, const logctl_value *value) {
    return is_bytes(key, value) ? sizeof "0x" + 2 * value->as.str.size : 0;
}

/* A label or bytes, as a LOGCTL_STR. Any other value is returned as it is. */
logctl_value lc_shown_value(const logctl_key_info *key, logctl_value value, char *room);

/* The same for a person. An export keeps a fixed-point key's integers, but here they are text too.
 * `room` also has at least NUMBER_TEXT_BYTES. */
logctl_value lc_readable_value(const logctl_key_info *key, logctl_value value, char *room);

/* How many bytes two strings begin with alike. */
size_t lc_common_bytes(logctl_str a, logctl_str b);

/* A value for people: a string in quotes, or the word absent. Long bytes are cut to those around
 * the first that differs from `other`, which may be NULL. */
void lc_show_value(struct output *output, const logctl_key_info *key, const logctl_value *value,
                   const logctl_value *other);

/* If both values are bytes, writes " (first differs at byte N)". */
void lc_show_offset(struct output *output, const logctl_key_info *key, const logctl_value *a,
                    const logctl_value *b);

/* "BEFORE -> AFTER", and the offset. */
void lc_show_change(struct output *output, const logctl_key_info *key, const logctl_change *change);

/* "changed", "born", "deleted" or "carried". */
const char *lc_change_name(logctl_change_kind kind);

/* ---- Shapes --------------------------------------------------------------------------------- */

/* The number of a vector's components, or of a grid's rows. */
#define SHAPE_SIZE(info) shape_size((info)->shape, (info)->rank)

static inline uint64_t shape_size(const uint64_t *shape, uint32_t rank) {
    uint64_t size = 1;
    for (uint32_t axis = 0; axis < rank; axis++) {
        size *= shape[axis];
    }
    return size;
}

/* Whether the rid is a row of a grid, and so has table->rank coordinates. */
static inline bool in_grid(const logctl_table_info *table, logctl_value rid) {
    return table->rank > 0 && rid.type == LOGCTL_U64 && rid.as.bits < SHAPE_SIZE(table);
}

static inline uint64_t grid_coordinate(const logctl_table_info *table, uint64_t rid,
                                       uint32_t axis) {
    return rid / shape_size(table->shape + axis + 1, table->rank - axis - 1) % table->shape[axis];
}

/* ---- Rids ----------------------------------------------------------------------------------- */

static inline bool same_rid(logctl_value a, logctl_value b) {
    return a.type == b.type &&
           (a.type != LOGCTL_STR ? a.as.bits == b.as.bits
                                 : a.as.str.size == b.as.str.size &&
                                       lc_common_bytes(a.as.str, b.as.str) == a.as.str.size);
}

enum { RID_TEXT_BYTES = LOGCTL_MAX_RANK * NUMBER_TEXT_BYTES };

/* "[299,77]" for a row of a grid; else "17", "0x11" or the string. `table` may be NULL. */
logctl_str lc_rid_text(const logctl_table_info *table, logctl_value rid, bool in_hex,
                       char room[RID_TEXT_BYTES]);

/* "pher[299,77]" for a row of a grid, and else "rid 17" or, `with_table`, "body rid 17". */
void lc_show_row(struct output *output, const logctl_table_info *table, logctl_value rid,
                 bool with_table);

#endif
