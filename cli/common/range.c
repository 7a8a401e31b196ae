#include "range.h"

#include <inttypes.h>

int range_hold(const struct range *range, logctl_log *log) {
    const uint64_t *from = range->from.given ? &range->from.value : NULL;
    return logctl_hold(log, from, range_end(range)) < 0 ? cli_fail_library() : EXIT_OK;
}

static int check_order(const struct range *range) {
    return range->from.value <= range_end(range)
               ? EXIT_OK
               : cli_fail("--from %" PRIu64 " is after --to %" PRIu64, range->from.value,
                          range->to.value);
}

int range_ready_copy(const struct range *range, logctl_log *log, bool trail) {
    const logctl_log_info *info = logctl_info(log);
    if (trail || (info->has_trail && info->tick_count == 0)) {
        return check_order(range);
    }
    return range_hold(range, log) == EXIT_OK ? range_check(range, log) : EXIT_ERROR;
}

bool range_meets_trail(const struct range *range, const logctl_log *log) {
    const logctl_log_info *info = logctl_info(log);
    const uint64_t from =
        range->from.value > info->first_hashed_tick ? range->from.value : info->first_hashed_tick;
    const uint64_t to =
        range_end(range) < info->last_hashed_tick ? range_end(range) : info->last_hashed_tick;
    return info->has_trail && from <= to &&
           (info->tick_count == 0 || from < info->first_tick || to > info->last_tick);
}

void range_note_uneven(const logctl_log *log) {
    const logctl_log_info *info = logctl_info(log);
    if (info->is_uneven) {
        cli_note("%s may lack part of its run: %s", info->path, info->refusal);
    }
}

int range_check(const struct range *range, logctl_log *log) {
    if (check_order(range) != EXIT_OK) {
        return EXIT_ERROR;
    }
    const logctl_log_info *info = logctl_info(log);
    if (info->tick_count == 0 && info->has_trail) {
        return cli_fail("%s has only a trail, and no cells; logctl bisect, hash and info read that",
                        info->path);
    }
    if (info->tick_count == 0) {
        cli_note("%s has no ticks yet", info->path);
        return EXIT_OK;
    }
    if (range_meets_trail(range, log) &&
        (range->from.value > info->last_tick || range_end(range) < info->first_tick)) {
        return cli_fail("%s has only the trail of that window, which logctl bisect and slice "
                        "--trail read; it has cells from tick %" PRIu64 " to %" PRIu64,
                        info->path, info->first_tick, info->last_tick);
    }
    range_note_uneven(log);
    const logctl_hashes *run = NULL;
    logctl_status status = logctl_read_hashes(log, range->from.value, &run);
    if (status < 0) {
        return cli_fail_library();
    }
    if (status == LOGCTL_END || run->ticks[0] > range_end(range)) {
        cli_note("%s recorded no tick in that window; it spans ticks %" PRIu64 " to %" PRIu64,
                 info->path, info->first_tick, info->last_tick);
    }
    return EXIT_OK;
}
