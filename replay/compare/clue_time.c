/* The patterns that need the ticks around the divergence. A sample of the cells that differ is
 * followed through them in each run, and the runs' digests of it are compared. */
#include "clues.h"
#include "cursor.h"

/* A lag must hold at CONFIRMING ticks in a row, or else up to the end of a run. */
enum { MOST_KEYS = 3, MOST_CELLS = 256, MOST_LAG = 8, CONFIRMING = 3 };
enum { TICKS = MOST_LAG + CONFIRMING };

struct course {
    bool has_before;
    uint64_t before[MOST_KEYS]; /* the phase that is blamed, or else the tick */
    size_t tick_count;
    uint64_t ticks[TICKS]; /* the run's own: that of the divergence, and those recorded next */
    uint64_t digests[TICKS][MOST_KEYS];
};

struct lag_search {
    const struct scene *scene;
    struct key_tally *keys[MOST_KEYS];
    size_t key_count;
    struct course courses[SIDES];
};

static logctl_status digest_key(const struct lag_search *search, size_t index,
                                const struct world *world, int side, uint64_t *digest) {
    struct cell_walk walk = walk_cells(search->scene->tally, search->keys[index]);
    const struct key_pair *pair = search->keys[index]->pair;
    const struct column *column = world_column(world, pair->keys[side]);
    *digest = 0;
    for (uint64_t place = 0; place < MOST_CELLS && next_cell(&walk); place++) {
        uint32_t slot = NOT_FOUND;
        TRY(lc_row_partner(walk.sight.tables[walk.side], walk.slots[walk.side],
                           world_table(world, pair->tables[side]), walk.slots[side], &slot));
        *digest += value_digest(place, column_value(column, slot));
    }
    return LOGCTL_OK;
}

static logctl_status digest_keys(const struct lag_search *search, const struct world *world,
                                 int side, uint64_t digests[MOST_KEYS]) {
    for (size_t i = 0; i < search->key_count; i++) {
        TRY(digest_key(search, i, world, side, &digests[i]));
    }
    return LOGCTL_OK;
}

static logctl_status follow(struct lag_search *search, int side, logctl_cursor *cursor) {
    const logctl_comparison *comparison = search->scene->comparison;
    struct course *course = &search->courses[side];
    uint64_t tick = comparison->divergence.tick + side_shift(&comparison->options, side);
    size_t passed = search->scene->blame->passed[side];
    cursor->horizon = tick;
    course->has_before = passed > 0 || tick > cursor->log->head.first_tick;
    if (course->has_before) {
        TRY(passed > 0 ? logctl_cursor_seek_phase(cursor, tick)
                       : logctl_cursor_seek(cursor, tick - 1));
        for (size_t i = 1; i < passed; i++) {
            TRY(logctl_cursor_step_phase(cursor));
        }
        TRY(digest_keys(search, &cursor->world, side, course->before));
    }
    logctl_status status = logctl_cursor_seek(cursor, tick);
    while (status == LOGCTL_OK) {
        course->ticks[course->tick_count] = max_size(tick, logctl_cursor_tick(cursor));
        TRY(digest_keys(search, &cursor->world, side, course->digests[course->tick_count++]));
        status = course->tick_count < TICKS ? logctl_cursor_step(cursor) : LOGCTL_END;
    }
    return status;
}

static logctl_status read_course(struct lag_search *search, int side) {
    logctl_key keys[MOST_KEYS];
    for (size_t i = 0; i < search->key_count; i++) {
        keys[i] = search->keys[i]->pair->keys[side];
    }
    logctl_cursor_options options = {
        .size = sizeof options, .keys = keys, .key_count = search->key_count};
    const logctl_run *runs = search->scene->comparison->runs;
    logctl_cursor *cursor = NULL;
    TRY(lc_cursor_open_beside(runs[side].log, runs[!side].log, &options, &cursor));
    logctl_status status = follow(search, side, cursor);
    logctl_cursor_close(cursor);
    return clue_status(status);
}

static bool lags_by(const struct lag_search *search, size_t key, int side, size_t lag) {
    const struct course *late = &search->courses[side];
    const struct course *early = &search->courses[!side];
    size_t count = min_size(min_size(CONFIRMING, early->tick_count), late->tick_count - lag);
    for (size_t i = 0; i < count; i++) {
        if (late->digests[lag + i][key] != early->digests[i][key]) {
            return false;
        }
    }
    return count > 0;
}

static bool is_unchanged(const struct lag_search *search, size_t key, int side) {
    uint64_t after = 0;
    struct cell_walk walk = walk_cells(search->scene->tally, search->keys[key]);
    for (uint64_t place = 0; place < MOST_CELLS && next_cell(&walk); place++) {
        after += value_digest(place, walk.values[side]);
    }
    const struct course *courses = search->courses;
    return courses[side].tick_count > 0 && courses[!side].tick_count > 0 &&
           courses[side].has_before && courses[!side].has_before && after != 0 &&
           courses[side].before[key] == after && courses[!side].before[key] == after;
}

/* A lag of 0 stands for cells that were left as they were. */
static bool find_lag(const struct lag_search *search, size_t lag, logctl_pattern *pattern) {
    for (size_t key = 0; key < search->key_count; key++) {
        bool holds[SIDES];
        for (int side = 0; side < SIDES; side++) {
            holds[side] = lag == 0 ? is_unchanged(search, key, side)
                                   : lag < search->courses[side].tick_count &&
                                         lags_by(search, key, side, lag);
        }
        if (holds[SIDE_A] != holds[SIDE_B]) {
            struct sight sight = look_at(search->scene->tally, search->keys[key]);
            *pattern = pattern_in(lag ? LOGCTL_PATTERN_BEHIND : LOGCTL_PATTERN_UNCHANGED, &sight,
                                  holds[SIDE_A], holds[SIDE_B]);
            const uint64_t *ticks = search->courses[holds[SIDE_B]].ticks;
            pattern->ticks = ticks[lag] - ticks[0];
            return true;
        }
    }
    return false;
}

logctl_status lc_pattern_over_time(const struct scene *scene, logctl_pattern *pattern) {
    struct lag_search search = {.scene = scene};
    for (size_t i = 0; i < tally_key_count(scene->tally) && search.key_count < MOST_KEYS; i++) {
        struct key_tally *key = tally_key(scene->tally, i);
        struct sight sight = look_at(scene->tally, key);
        if (key->cells.count > 0 && !key->pair->is_event && !pair_clashes(key->pair) &&
            sight.columns[SIDE_A] != NULL && sight.columns[SIDE_B] != NULL &&
            sight.tables[SIDE_A]->flags == sight.tables[SIDE_B]->flags) {
            search.keys[search.key_count++] = key;
        }
    }
    for (int side = 0; side < SIDES && search.key_count > 0; side++) {
        TRY(read_course(&search, side));
    }
    for (size_t lag = 1; lag <= MOST_LAG; lag++) {
        if (find_lag(&search, lag, pattern)) {
            return LOGCTL_OK;
        }
    }
    (void)find_lag(&search, 0, pattern);
    return LOGCTL_OK;
}
