/* The options --from and --to, and what they mean for one log. */
#ifndef CLI_RANGE_H
#define CLI_RANGE_H

#include "cli.h"

struct range {
    struct cli_number from;
    struct cli_number to;
};

/* Two entries for a table of options. */
#define RANGE_OPTIONS(range)                                                                       \
    {"from", "T0", "start at tick T0", .number = &(range).from}, {                                 \
        "to", "T1", "end at tick T1, which is included", .number = &(range).to                     \
    }

static inline uint64_t range_end(const struct range *range) {
    return range->to.given ? range->to.value : UINT64_MAX;
}

/* Keeps a live flight recorder's ticks in the range readable. Returns an exit code. */
int range_hold(const struct range *range, logctl_log *log);

/* Whether the log has only the trail of some tick in the range. */
bool range_meets_trail(const struct range *range, const logctl_log *log);

/* Refuses a range that is backwards or has only the trail, and notes one that holds no tick.
 * Returns an exit code. */
int range_check(const struct range *range, logctl_log *log);

/* Names the parts that do not span the same ticks, as range_check does. */
void range_note_uneven(const logctl_log *log);

#define TRAIL_OPTION(trail)                                                                        \
    { "trail", NULL, "copy the trail alone: hashes, and no cells", .flag = &(trail) }

/* Both of those, unless only the trail is to be copied, which is never pruned. */
int range_ready_copy(const struct range *range, logctl_log *log, bool trail);

#endif
