/* Writes the library's verdict on two runs, and its grouping of more, as text or JSON. */
#ifndef CLI_VERDICT_H
#define CLI_VERDICT_H

#include "report.h"

#include <inttypes.h>

/* How many cells the text lists, unless the user sets a limit. */
enum { SCREEN_CELLS = 8 };

/* `limit` bounds each listing of cells, and may be 0. The text also tells of the options, and
 * shows `past` unless that is NULL. */
void verdict_write_text(struct output *output, const logctl_verdict *verdict,
                        const logctl_row_past *past, const logctl_compare_options *options,
                        uint64_t limit);
void verdict_write_json(struct output *output, const logctl_verdict *verdict, uint64_t limit);

/* The cells after the phase that is blamed, or else at the end of the tick. */
static inline const logctl_divergence *verdict_cells(const logctl_verdict *verdict) {
    return verdict->phase ? verdict->phase->divergence : verdict->divergence;
}

/* The key by which to show one side's value: its own, if that has labels. */
static inline const logctl_key_info *shown_key(const logctl_difference *cell,
                                               const logctl_key_info *own) {
    return own->label_count > 0 ? own : cell->key;
}

/* One cell may be lent at several addresses. */
static inline bool same_cell(const logctl_difference *a, const logctl_difference *b) {
    if (a->key != b->key || a->rid.type != b->rid.type) {
        return false;
    }
    return a->rid.type != LOGCTL_STR
               ? a->rid.as.bits == b->rid.as.bits
               : a->rid.as.str.size == b->rid.as.str.size &&
                     memcmp(a->rid.as.str.data, b->rid.as.str.data, a->rid.as.str.size) == 0;
}

/* Whether a cell is among the first `listed` of a divergence. */
static inline bool is_listed(const logctl_divergence *divergence, size_t listed,
                             const logctl_difference *cell) {
    for (size_t i = 0; i < listed; i++) {
        if (same_cell(divergence->differences[i], cell)) {
            return true;
        }
    }
    return false;
}

/* Writes ", after wind", or nothing if no phase is blamed. */
void verdict_write_phase(struct output *output, const logctl_verdict *verdict, string_writer write);

/* Says of each run whether the tick that differs may be cut, or a misprediction. */
void verdict_write_cuts(struct output *output, const logctl_verdict *verdict);

/* Says that a run has only the hash of the tick that differs, because it was pruned. False, and
 * nothing, if neither has. */
bool verdict_write_pruned(struct output *output, const logctl_verdict *verdict, int64_t offset);

/* Says which system is to blame, and whether that is a guess. */
void verdict_write_blame(struct output *output, const logctl_verdict *verdict, string_writer write);

void grouping_write_text(struct output *output, const logctl_grouping *grouping,
                         const logctl_run *runs);
void grouping_write_json(struct output *output, const logctl_grouping *grouping,
                         const logctl_run *runs);

/* Writes the JSON members "diverged", "reason" and "tick". */
void reason_write_json(struct output *output, logctl_reason reason, uint64_t tick);

/* Hex digits for the type's whole width, after "0x". Not for a str or a tag. */
static inline void write_bits(struct output *output, const logctl_value *value) {
    output_format(output, "0x%0*" PRIx64, 2 * (int)logctl_type_size(value->type), value->as.bits);
}

#endif
