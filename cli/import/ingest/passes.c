#include "passes.h"

static bool begins_pass(struct passes *passes, const struct import_row *row) {
    const bool returns = passes->has_tick && row->tick <= passes->tick;
    passes->has_tick = row->action == ROW_TICK_END;
    passes->tick = row->tick;
    return returns;
}

void passes_survey(struct passes *passes, const struct import_row *row) {
    if (begins_pass(passes, row)) {
        RESERVE(passes->limits, passes->capacity, passes->count + 1);
        passes->limits[passes->count++] = row->tick;
    }
}

void passes_settle(struct passes *passes) {
    for (size_t i = passes->count; i-- > 1;) {
        if (passes->limits[i] < passes->limits[i - 1]) {
            passes->limits[i - 1] = passes->limits[i];
        }
    }
    passes_restart(passes);
}

void passes_restart(struct passes *passes) {
    passes->current = 0;
    passes->has_tick = false;
}

bool passes_keep(struct passes *passes, const struct import_row *row) {
    if (row->action == ROW_MALFORMED) {
        return true;
    }
    passes->current += begins_pass(passes, row);
    return passes->current >= passes->count || row->tick < passes->limits[passes->current];
}
