/* Writes the library's verdict on two runs, and its grouping of more, as text or JSON. */
#ifndef CLI_VERDICT_H
#define CLI_VERDICT_H

#include "output.h"

#include <inttypes.h>

/* `limit` bounds each listing of cells, and may be 0. The text also tells of the options. */
void verdict_write_text(struct output *output, const logctl_verdict *verdict,
                        const logctl_compare_options *options, uint64_t limit);
void verdict_write_json(struct output *output, const logctl_verdict *verdict, uint64_t limit);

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
