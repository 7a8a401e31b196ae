#include "desk.h"
#include "allocate.h"

static void forget_cursor(struct desk_side *side) {
    logctl_cursor_close(side->cursor);
    side->cursor = NULL;
}

void side_close(struct desk_side *side) {
    forget_cursor(side);
    logctl_close(side->log);
    free((void *)side->phases);
    *side = (struct desk_side){0};
}

logctl_status side_refresh(struct desk_side *side, const logctl_log *log, int64_t offset) {
    if (side->log == NULL || logctl_refresh(side->log) < 0) {
        side_close(side);
        logctl_status status = logctl_duplicate(log, &side->log);
        if (status < 0) {
            return status;
        }
    }
    const logctl_log_info *info = logctl_info(side->log);
    bool first_lost = __builtin_sub_overflow(info->first_tick, offset, &side->first_tick);
    bool last_lost = __builtin_sub_overflow(info->last_tick, offset, &side->last_tick);
    side->offset = offset;
    side->empty = info->tick_count == 0 || (first_lost && last_lost);
    side->first_tick = first_lost ? 0 : side->first_tick;
    side->last_tick = last_lost ? UINT64_MAX : side->last_tick;
    return LOGCTL_OK;
}

uint64_t side_shown_tick(const struct desk_side *side) {
    uint64_t tick = 0;
    return __builtin_sub_overflow(logctl_cursor_tick(side->cursor), side->offset, &tick) ? 0 : tick;
}

logctl_status side_tick_from(const struct desk_side *side, uint64_t tick, uint64_t *found) {
    if (side->empty || tick > side->last_tick) {
        return LOGCTL_END;
    }
    const logctl_hashes *hashes = NULL;
    tick = tick < side->first_tick ? side->first_tick : tick;
    logctl_status status = logctl_read_hashes(side->log, side_own_tick(side, tick), &hashes);
    if (status != LOGCTL_OK || hashes->ticks[0] > side_own_tick(side, side->last_tick)) {
        return status < 0 ? status : LOGCTL_END;
    }
    *found = hashes->ticks[0] - (uint64_t)side->offset;
    return LOGCTL_OK;
}

/* Ticks are listed forwards only. So this looks ever further back, and then halves the gap. */
logctl_status side_tick_until(const struct desk_side *side, uint64_t tick, uint64_t *found) {
    if (side->empty || tick < side->first_tick) {
        return LOGCTL_END;
    }
    uint64_t low = side->first_tick;
    uint64_t high = tick < side->last_tick ? tick : side->last_tick;
    logctl_status result = LOGCTL_END;
    for (uint64_t reach = 0;; reach = 2 * reach + 1) {
        const uint64_t half = (high - low) / 2;
        const uint64_t probe = high - (reach < half ? reach : half);
        uint64_t next = 0;
        logctl_status status = side_tick_from(side, probe, &next);
        if (status < 0) {
            return status;
        }
        const bool hit = status == LOGCTL_OK && next <= high;
        if (hit) {
            *found = next;
            result = LOGCTL_OK;
        }
        if (hit ? next == high : probe == low) {
            return result;
        }
        low = hit ? next + 1 : low;
        high = hit ? high : probe - 1;
    }
}

/* Walks to the end of the tick, and notes the names on the way. */
static logctl_status list_phases(struct desk_side *side, uint64_t own_tick) {
    side->phase_count = 0;
    if (logctl_phase_name(logctl_log_codebook(side->log), 0) == NULL) {
        return logctl_cursor_seek(side->cursor, own_tick);
    }
    logctl_status status = logctl_cursor_seek_phase(side->cursor, own_tick);
    for (; status == LOGCTL_OK; status = logctl_cursor_step_phase(side->cursor)) {
        const logctl_phase phase = logctl_cursor_phase(side->cursor);
        if (phase.name != NULL || side->phase_count > 0) {
            RESERVE(side->phases, side->phase_capacity, side->phase_count + 1);
            side->phases[side->phase_count++] = phase.name;
        }
        if (phase.ends_tick) {
            break;
        }
    }
    return status;
}

static logctl_status go_to_phase(struct desk_side *side, size_t phase) {
    logctl_status status = LOGCTL_OK;
    const size_t last = side->phase_count - 1;
    const size_t wanted = phase < last ? phase : last;
    size_t at = side->phase < last ? side->phase : last;
    if (at > wanted) {
        status = logctl_cursor_seek_phase(side->cursor, side_own_tick(side, side->tick));
        at = 0;
    }
    for (; status == LOGCTL_OK && at < wanted; at++) {
        status = logctl_cursor_step_phase(side->cursor);
    }
    side->phase = phase < side->phase_count ? phase : side->phase_count;
    return status;
}

/* A writer that rewinds may have replaced the tick since the cursor came there. */
static bool stands_at(const struct desk_side *side, uint64_t tick) {
    const logctl_hashes *hashes = NULL;
    return side->cursor != NULL && side->tick == tick &&
           logctl_read_hashes(side->log, logctl_cursor_tick(side->cursor), &hashes) == LOGCTL_OK &&
           hashes->hashes[0] == side->hash;
}

logctl_status side_go(struct desk_side *side, uint64_t tick, uint64_t phase) {
    logctl_status status = LOGCTL_OK;
    if (!stands_at(side, tick)) {
        status = side->cursor ? LOGCTL_OK : logctl_cursor_open(side->log, NULL, &side->cursor);
        status = status < 0 ? status : list_phases(side, side_own_tick(side, tick));
        side->tick = tick;
        side->hash = status < 0 ? 0 : logctl_cursor_hash(side->cursor);
        side->phase = side->phase_count;
    }
    if (status >= 0 && side->phase_count > 0) {
        status = go_to_phase(side, phase);
    }
    if (status < 0) {
        forget_cursor(side);
    }
    return status;
}

const logctl_table_info *side_table(const struct desk_side *side, const char *name,
                                    logctl_table *table) {
    const logctl_codebook *codebook = side->log ? logctl_log_codebook(side->log) : NULL;
    return codebook != NULL && logctl_find_table(codebook, name, table) == LOGCTL_OK
               ? logctl_table_at(codebook, *table)
               : NULL;
}
