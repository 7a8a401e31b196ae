/* The clues of a verdict: what the first cells that differ, and the order of rows, say of a cause.
 *
 * The first pattern that fits is given, in this order: fill, pointer, clock, last bits,
 * exchanged, behind, unchanged, unwritten or zero, balanced, one row or all rows, and planes.
 * Relabelled rows take the place of all but the first four, and a clue of row order that of
 * balanced and those after it. A row order that healed over a hundred ticks earlier may be
 * passed over. */
#ifndef REPLAY_CLUES_H
#define REPLAY_CLUES_H

#include "blame.h"
#include "hash.h"
#include "sight.h"

/* Where the clues are looked for. */
struct scene {
    logctl_comparison *comparison; /* of two logs, at its first divergence */
    const struct blame *blame;
    struct tally *tally; /* after the phase that is blamed, or else at the tick's end */
};

/* Ticks that only a clue needs, and that cannot be read, take nothing from the verdict. */
static inline logctl_status clue_status(logctl_status status) {
    return status == LOGCTL_E_MEMORY ? status : LOGCTL_OK;
}

/* A hash of a value at some place. Sums of these compare sets of cells; an absent one adds 0. */
static inline uint64_t value_digest(uint64_t place, logctl_value value) {
    if (!value.present) {
        return 0;
    }
    uint64_t bits = value.type == LOGCTL_STR ? checksum(value.as.str.data, value.as.str.size, 0)
                                             : value.as.bits;
    return hash_mix(hash_mix(place + 1) ^ bits);
}

/* In bytes; 0 for a str, a tag or an absent cell. */
static inline size_t value_width(const logctl_value *value) {
    return value->present && value->type != LOGCTL_STR ? logctl_type_size(value->type) : 0;
}

static inline logctl_value column_value(const struct column *column, uint32_t slot) {
    return column_has(column, slot)
               ? stored_value(column, column->width > 0 ? column_bits(column, slot) : 0)
               : (logctl_value){.type = column->type};
}

static inline logctl_pattern pattern_in(logctl_pattern_kind kind, const struct sight *sight,
                                        bool in_a, bool in_b) {
    logctl_pattern pattern = {.kind = kind,
                              .key = sight->key->pair->shown,
                              .is_event = sight->key->pair->is_event,
                              .in_a = in_a,
                              .in_b = in_b,
                              .count = sight->key->cells.count};
    for (int side = 0; side < SIDES; side++) {
        pattern.row_count =
            max_size(pattern.row_count, sight->tables[side] ? sight->tables[side]->live_count : 0);
    }
    return pattern;
}

/* ---- clue_bits.c, clue_rows.c --------------------------------------------------------------- */

/* 0 unless it is a finite number. */
double lc_clue_number(const logctl_value *value);

/* The key of which most cells differ, and an event's only if no other does. */
struct key_tally *lc_widest_key(const struct tally *tally);

/* Each of the rest fills in the pattern and returns true if the cells show one. */

/* Pointers, fill patterns, clocks and last bits. */
bool lc_pattern_of_bits(const struct tally *tally, logctl_pattern *pattern);

/* Values that changed rows. */
bool lc_pattern_of_exchange(const struct tally *tally, logctl_pattern *pattern);

/* Errors that cancel among a few rows. */
bool lc_pattern_of_balance(const struct tally *tally, logctl_pattern *pattern);

/* Cells that are absent, or else with `zeros` cells that are 0, in one run. */
bool lc_pattern_of_blanks(const struct tally *tally, bool zeros, logctl_pattern *pattern);

/* One row, all rows, or a few planes of a grid. */
bool lc_pattern_of_extent(const struct scene *scene, logctl_pattern *pattern);

/* ---- clue_time.c ---------------------------------------------------------------------------- */

/* Fills in the pattern if one run is behind the other, or left cells as they were. */
logctl_status lc_pattern_over_time(const struct scene *scene, logctl_pattern *pattern);

/* ---- clue_relabelled.c ---------------------------------------------------------------------- */

/* Adds to `rows` the first `limit` logctl_relabelled_row, and counts them all. */
logctl_status lc_find_relabelled(const struct scene *scene, size_t limit, struct buffer *rows,
                                 uint64_t *count);

/* ---- clue_order.c --------------------------------------------------------------------------- */

/* Leaves the clue as it is if there is none. */
logctl_status lc_find_row_order(const struct scene *scene, logctl_row_order *clue);

#endif
