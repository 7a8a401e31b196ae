#include "row_past.h"

#include <assert.h>

/* The search goes back NEAR_TICKS recorded ticks, or FAR_TICKS if the row hardly changed in those.
 * The bound makes its cost independent of the log's length. */
enum { NEAR_TICKS = 8, FAR_TICKS = 256 };

static void forget(struct row_past *past, size_t index) {
    assert(index < past->lent.count);
    logctl_change *change = &past->changes[index];
    lc_value_free(&change->before);
    lc_value_free(&change->after);
    memmove(change, change + 1, (--past->lent.count - index) * sizeof *change);
}

void lc_row_past_free(struct row_past *past) {
    while (past->lent.count > 0) {
        forget(past, 0);
    }
}

static const logctl_key_info *key_of(const struct row_past *past, const logctl_change *change) {
    return logctl_key_at(logctl_log_codebook(past->lent.run->log), change->key);
}

static bool is_of_the_cell(const struct row_past *past, const logctl_change *change) {
    return strcmp(key_of(past, change)->name, past->lent.cell->key->name) == 0;
}

/* Adds a change, and drops the oldest of its share if that is full. */
static logctl_status remember(struct row_past *past, const logctl_change *change) {
    size_t alike = 0;
    for (size_t i = past->lent.count; i-- > 0;) {
        if (is_of_the_cell(past, &past->changes[i]) == is_of_the_cell(past, change) &&
            ++alike == PAST_SHARE) {
            forget(past, i);
        }
    }
    assert(past->lent.count < 2 * PAST_SHARE);
    logctl_change *kept = &past->changes[past->lent.count++];
    *kept = *change;
    return lc_values_keep((logctl_value *[]){&kept->before, &kept->after}, 2);
}

/* Replaces the changes with those of the ticks `from` to `to`. */
static logctl_status read_changes(struct row_past *past, logctl_table table, uint64_t from,
                                  uint64_t to) {
    lc_row_past_free(past);
    logctl_history *history = NULL;
    TRY(logctl_history_open(past->lent.run->log, table, past->lent.cell->rid, from, to, NULL,
                            &history));
    logctl_status status = LOGCTL_OK;
    while (status == LOGCTL_OK) {
        const logctl_change *change = NULL;
        status = logctl_history_next(history, &change);
        if (status == LOGCTL_OK && lc_keys_choose(past->choice, key_of(past, change))) {
            status = remember(past, change);
        }
    }
    logctl_history_close(history);
    return status < 0 ? status : LOGCTL_OK;
}

/* The tick about `count` recorded ticks before `tick`. */
static uint64_t look_back(const logctl_log_info *log, uint64_t tick, uint64_t count) {
    assert(log->tick_count > 1 && tick > log->first_tick);
    uint64_t spacing = (log->last_tick - log->first_tick) / (log->tick_count - 1);
    return (tick - log->first_tick) / spacing >= count ? tick - count * spacing : log->first_tick;
}

/* Keeps the changes of the near ticks if there are at least PAST_SHARE, and otherwise those of the
 * far ticks. A replay starts at a keyframe anyway, so the first reading takes in all the ticks
 * since that keyframe. Often these include the far ticks, and no second reading is needed. */
static logctl_status read_far_enough(struct row_past *past, logctl_table table, uint64_t tick) {
    logctl_log *log = past->lent.run->log;
    uint64_t near = look_back(logctl_info(log), tick, NEAR_TICKS);
    uint64_t far = look_back(logctl_info(log), tick, FAR_TICKS);
    uint64_t keyframe = 0;
    bool stops_short = near > far && logctl_find_keyframe(log, near - 1, &keyframe) == LOGCTL_OK &&
                       keyframe >= far;
    TRY(read_changes(past, table, stops_short ? keyframe + 1 : far, tick - 1));
    size_t count = past->lent.count;
    if (count >= PAST_SHARE && past->changes[count - PAST_SHARE].tick >= near) {
        past->lent.from = near;
        while (past->changes[0].tick < near) {
            forget(past, 0);
        }
        return LOGCTL_OK;
    }
    past->lent.from = far;
    return stops_short ? read_changes(past, table, far, tick - 1) : LOGCTL_OK;
}

logctl_status lc_row_past_read(struct row_past *past, const logctl_run_info *run,
                               const logctl_difference *cell, uint64_t tick) {
    /* The cell's key may be of the other log, so the table is found by its name. */
    const logctl_codebook *codebook = logctl_log_codebook(run->log);
    char name[LOGCTL_MAX_NAME_BYTES + 1] = {0};
    memcpy(name, cell->key->name, strcspn(cell->key->name, "."));
    logctl_table table = 0;
    TRY(logctl_find_table(codebook, name, &table));
    past->lent = (logctl_row_past){.cell = cell,
                                   .run = run,
                                   .table = logctl_table_at(codebook, table)->name,
                                   .changes = past->pointers};
    for (int i = 0; i < 2 * PAST_SHARE; i++) {
        past->pointers[i] = &past->changes[i];
    }
    return read_far_enough(past, table, tick);
}
