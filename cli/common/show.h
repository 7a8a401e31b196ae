/* What the command adds to the library's value_text.h: the option --hex, and memory for the text.
 * Text that is returned is valid until the next call of any of these. */
#ifndef CLI_SHOW_H
#define CLI_SHOW_H

#include "quote.h"

/* Whether the key's values may be shown otherwise than by their type. */
static inline bool key_is_shown(const logctl_key_info *key) {
    return key->is_binary || key->label_count > 0;
}

/* A label or bytes, as a LOGCTL_STR. Any other value is returned as it is. */
logctl_value shown_value(const logctl_key_info *key, logctl_value value);

/* The value behind one of a key's labels, written to `room`. */
static inline const char *label_number(const logctl_key_info *key, size_t label,
                                       char room[NUMBER_TEXT_BYTES]) {
    *scalar_text(room, key->type == LOGCTL_U64 ? LOGCTL_U64 : LOGCTL_I64,
                 (uint64_t)key->labels[label].value) = '\0';
    return room;
}

/* Set by the entry below, for a table of options. */
extern bool show_hex_rids;
#define HEX_OPTION                                                                                 \
    { "hex", NULL, "show rids in hex", .flag = &show_hex_rids }

/* "[299,77]" for a row of a grid, and else the rid as --hex asks. `table` may be NULL. */
logctl_str rid_text(const logctl_table_info *table, logctl_value rid);

/* The number of components, if `keys` begins with a whole vector in order; else 0. */
size_t whole_vector(const logctl_codebook *codebook, const logctl_key *keys, size_t count);

/* A vector's name without its table. */
static inline const char *vector_column(const logctl_key_info *key) {
    return strchr(key->vector, '.') + 1;
}

#endif
