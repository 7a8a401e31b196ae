/* Values and rids as their declarations ask: an enum by its label, bytes in hex, and a row of a
 * grid by its coordinates. Text that is returned is valid until the next call of any of these, and
 * may be a user's, so write it through quote.h or its like. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

#include "quote.h"

/* ---- Values --------------------------------------------------------------------------------- */

/* Whether the key's values may be shown otherwise than by their type. */
static inline bool key_is_shown(const logctl_key_info *key) {
    return key->is_binary || key->label_count > 0;
}

/* A label or bytes, as a LOGCTL_STR. Any other value is returned as it is. */
logctl_value shown_value(const logctl_key_info *key, logctl_value value);

/* For a report: a present value's text, with a string in quotes if *quoted. Long bytes are cut to
 * those around the first that differs from `other`, which may be NULL. */
logctl_str shown_briefly(const logctl_key_info *key, const logctl_value *value,
                         const logctl_value *other, bool *quoted);

/* That text on a terminal, or the word absent. */
void show_value(struct output *output, const logctl_key_info *key, const logctl_value *value,
                const logctl_value *other);

/* If both values are bytes, writes " (first differs at byte N)". */
void show_offset(struct output *output, const logctl_key_info *key, const logctl_value *a,
                 const logctl_value *b);

/* "BEFORE -> AFTER", and the offset. */
void show_change(struct output *output, const logctl_key_info *key, const logctl_change *change);

/* The JSON members NAME_text for a label or bytes, and first_differing_byte, where they apply. */
void show_values_json(struct output *output, const logctl_key_info *key, const char *a_name,
                      const logctl_value *a, const char *b_name, const logctl_value *b);

/* ---- Rids ----------------------------------------------------------------------------------- */

/* Set by the entry below, for a table of options. */
extern bool show_hex_rids;
#define HEX_OPTION                                                                                 \
    { "hex", NULL, "show rids in hex", .flag = &show_hex_rids }

/* The table of a key of either log. A log may be NULL. */
const logctl_table_info *table_of_key(const logctl_key_info *key, logctl_log *a, logctl_log *b);

/* With --hex, a number as a LOGCTL_STR. Any other rid is returned as it is. */
logctl_value shown_rid(logctl_value rid);

/* Whether the rid is a row of a grid, and so has table->rank coordinates. */
bool in_grid(const logctl_table_info *table, logctl_value rid);
uint64_t grid_coordinate(const logctl_table_info *table, uint64_t rid, uint32_t axis);

/* "[299,77]" for a row of a grid, and else the text of shown_rid. */
logctl_str rid_text(const logctl_table_info *table, logctl_value rid);

/* "pher[299,77]" for a row of a grid, and else "rid 17" or, `with_table`, "body rid 17". */
void show_row(struct output *output, const logctl_table_info *table, logctl_value rid,
              bool with_table);

/* The JSON members coordinates and rid_hex, where they apply. */
void show_rid_json(struct output *output, const logctl_table_info *table, logctl_value rid);

/* ---- Shapes --------------------------------------------------------------------------------- */

/* The number of a vector's components, or of a grid's rows. */
#define SHAPE_SIZE(info) shape_size((info)->shape, (info)->rank)
uint64_t shape_size(const uint64_t *shape, uint32_t rank);

/* The number of components, if `keys` begins with a whole vector in order; else 0. */
size_t whole_vector(const logctl_codebook *codebook, const logctl_key *keys, size_t count);

/* A vector's name without its table. */
static inline const char *vector_column(const logctl_key_info *key) {
    return strchr(key->vector, '.') + 1;
}

#endif
