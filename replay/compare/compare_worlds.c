/* Moves two cursors to a tick, and tells the tally what changes on the way. */
#include "compare.h"
#include "cursor.h"
#include "os.h"

/* TICK_CELLS is the cost of a tick with no changes, as a number of cells. */
enum { TICK_CELLS = 16 };

bool lc_sorts_events(const logctl_log *log, const logctl_log *other) {
    return other != NULL && log_has_sorted_events(other) && !log_has_sorted_events(log) &&
           lc_has_events(&log->codebook);
}

static bool has_sorted_events(const logctl_run *run) {
    return run->log ? log_has_sorted_events(run->log) : run->events_sorted;
}

bool lc_event_orders_differ(const logctl_run *a, const logctl_run *b) {
    const logctl_run *unsorted = has_sorted_events(a) ? b : a;
    return has_sorted_events(a) != has_sorted_events(b) &&
           (unsorted->log == NULL || lc_has_events(&unsorted->log->codebook));
}

logctl_status lc_cursor_open_beside(logctl_log *log, const logctl_log *other,
                                    const logctl_cursor_options *options, logctl_cursor **cursor) {
    TRY(logctl_cursor_open(log, options, cursor));
    return lc_sorts_events(log, other) ? lc_cursor_merge(*cursor, true) : LOGCTL_OK;
}

/* The cursor decodes only the keys that are compared. */
static logctl_status open_cursor(struct world_pair *worlds, const struct key_pair *pairs,
                                 size_t count, const logctl_run runs[SIDES], int side) {
    struct buffer room = {0};
    TRY(buffer_reserve(&room, count * sizeof(logctl_key)));
    logctl_key *keys = room.data;
    logctl_cursor_options options = {.size = sizeof options, .keys = keys};
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].has_key[side]) {
            keys[options.key_count++] = pairs[i].keys[side];
        }
    }
    logctl_cursor_close(worlds->cursors[side]);
    logctl_status status =
        lc_cursor_open_beside(runs[side].log, runs[!side].log, &options, &worlds->cursors[side]);
    lc_buffer_free(&room);
    return status;
}

logctl_status lc_worlds_open(struct world_pair *worlds, const struct buffer *pairs,
                             const struct buffer *rids, const logctl_run runs[SIDES]) {
    size_t count = pairs->size / sizeof(struct key_pair);
    worlds->in_step = false;
    lc_tally_free(&worlds->tally);
    TRY(open_cursor(worlds, pairs->data, count, runs, SIDE_A));
    TRY(open_cursor(worlds, pairs->data, count, runs, SIDE_B));
    struct world *both[SIDES] = {&worlds->cursors[SIDE_A]->world, &worlds->cursors[SIDE_B]->world};
    return lc_tally_init(&worlds->tally, both, pairs->data, count, rids);
}

/* Grows with each table or key that is added, and with each of their attributes. */
static size_t declared_size(const struct entries *entries) {
    size_t size = 0;
    for (uint32_t i = 0; i < entries->names.count; i++) {
        size += 1 + codebook_entry(entries, i)->attributes.size;
    }
    return size;
}

logctl_status lc_worlds_prepare(struct world_pair *worlds, const logctl_run runs[SIDES]) {
    bool current = worlds->cursors[SIDE_A] != NULL;
    for (int side = 0; side < SIDES; side++) {
        const logctl_codebook *codebook = logctl_log_codebook(runs[side].log);
        size_t size = declared_size(&codebook->tables) + declared_size(&codebook->keys);
        current = current && worlds->declared[side] == size;
        worlds->declared[side] = size;
    }
    if (current) {
        return LOGCTL_OK;
    }
    worlds->may_race = runs[SIDE_A].log != runs[SIDE_B].log && runs[SIDE_A].log->workers.size > 1;
    TRY(lc_keys_pair(&worlds->choice, runs));
    return lc_worlds_open(worlds, &worlds->choice.pairs, &worlds->rids, runs);
}

static logctl_status seek(const struct world_pair *worlds, int side) {
    lc_worker_pool_spare(&worlds->cursors[side]->log->workers, worlds->may_race);
    return logctl_cursor_seek(worlds->cursors[side], worlds->own_ticks[side]);
}

static logctl_status seek_b(void *worlds, size_t index, size_t worker) {
    (void)index;
    (void)worker;
    return seek(worlds, SIDE_B);
}

/* The first seek is the longest, so B's runs on another thread beside A's. It is then repeated on
 * this thread, which costs nothing if it worked, and sets this thread's error message if not. */
static logctl_status seek_both(struct world_pair *worlds) {
    struct worker_pool *pool = &worlds->cursors[SIDE_B]->log->workers;
    struct pool_job job;
    if (worlds->may_race) {
        job = (struct pool_job){.task = seek_b, .context = worlds, .count = 1};
        lc_job_begin(pool, &job);
    }
    logctl_status status = seek(worlds, SIDE_A);
    if (worlds->may_race && status == LOGCTL_OK) {
        status = lc_job_finish(pool, &job);
    } else if (worlds->may_race) {
        (void)lc_job_finish(pool, &job);
        status = seek(worlds, SIDE_A);
    }
    lc_worker_pool_spare(&worlds->cursors[SIDE_A]->log->workers, 0);
    worlds->may_race = false;
    return status < 0 ? status : seek(worlds, SIDE_B);
}

/* The cursor's next recorded tick, or one before that if it has yet to read of it. */
static uint64_t next_tick(const logctl_cursor *cursor) {
    const struct decoder *decoder = &lc_cursor_pacesetter(cursor)->decoder;
    return decoder->applied < decoder->header.tick_count ? decoder_ticks(decoder)[decoder->applied]
                                                         : cursor->tick + 1;
}

/* Moves a cursor towards its tick, one recorded tick at a time. It falls out of step once that has
 * cost more than comparing the worlds whole, since a seek can skip ahead to a keyframe. */
static logctl_status follow(struct world_pair *worlds, int side) {
    logctl_cursor *cursor = worlds->cursors[side];
    const struct head *head = &cursor->log->head;
    size_t steps = 0;
    worlds->in_step &= cursor->generation == head->generation && cursor->tick >= head->first_tick;
    for (uint64_t at = cursor->tick; worlds->in_step && at < worlds->own_ticks[side]; steps++) {
        if (steps > 0 && steps * TICK_CELLS + worlds->tally.due_cells > worlds->size) {
            worlds->in_step = false;
            break;
        }
        uint64_t from = cursor->tick;
        uint64_t upheavals = cursor->world.upheavals;
        at = next_tick(cursor);
        at = at < worlds->own_ticks[side] ? at : worlds->own_ticks[side];
        TRY(logctl_cursor_seek(cursor, at));
        worlds->in_step = cursor->world.upheavals == upheavals;
        TRY(worlds->in_step && cursor->tick != from ? lc_tally_note(&worlds->tally, side)
                                                    : LOGCTL_OK);
    }
    return LOGCTL_OK;
}

static size_t world_size(const struct world *world) {
    size_t size = 0;
    for (logctl_key key = 0; key < world->key_count; key++) {
        size += world_column(world, key)->present_count + (size_t)TICK_CELLS;
    }
    return size;
}

static logctl_status advance(struct world_pair *worlds) {
    struct tally *tally = &worlds->tally;
    TRY(follow(worlds, SIDE_A));
    TRY(follow(worlds, SIDE_B));
    if (!worlds->in_step) {
        TRY(seek_both(worlds));
        TRY(lc_tally_note_all(tally));
        worlds->size = world_size(tally->worlds[SIDE_A]) + world_size(tally->worlds[SIDE_B]);
    }
    for (int side = 0; side < SIDES; side++) {
        TRY(lc_tally_hide_events(tally, side, worlds->cursors[side]->between_ticks));
    }
    return lc_tally_update(tally);
}

logctl_status lc_worlds_lend(struct world_pair *worlds, const logctl_compare_options *options,
                             logctl_divergence *divergence) {
    size_t limit = listing_limit(options);
    TRY(lc_tally_lend(&worlds->tally, limit, divergence));
    if (options->sort == LOGCTL_SORT_ERROR && divergence->count > 0) {
        TRY(lc_tally_rank(&worlds->tally, limit, true, &worlds->sorted));
        TRY(point_at_items(&worlds->sorted_pointers, &worlds->sorted, sizeof(logctl_difference)));
        divergence->differences = worlds->sorted_pointers.data;
    }
    return LOGCTL_OK;
}

logctl_status lc_worlds_compare(struct world_pair *worlds, const logctl_compare_options *options,
                                logctl_divergence *divergence) {
    for (int side = 0; side < SIDES; side++) {
        worlds->own_ticks[side] = divergence->tick + side_shift(options, side);
    }
    logctl_status status = advance(worlds);
    worlds->in_step = status == LOGCTL_OK;
    TRY(status);
    divergence->hash_a = logctl_cursor_hash(worlds->cursors[SIDE_A]);
    divergence->hash_b = logctl_cursor_hash(worlds->cursors[SIDE_B]);
    return lc_worlds_lend(worlds, options, divergence);
}

void lc_worlds_free(struct world_pair *worlds) {
    for (int side = 0; side < SIDES; side++) {
        logctl_cursor_close(worlds->cursors[side]);
    }
    lc_tally_free(&worlds->tally);
    lc_keys_free(&worlds->choice);
    lc_rids_free(&worlds->rids);
    lc_buffer_free(&worlds->sorted);
    lc_buffer_free(&worlds->sorted_pointers);
}
