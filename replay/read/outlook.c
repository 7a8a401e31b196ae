#include "outlook.h"

#include "cursor.h"

/* LOGCTL_END if there is no such record that belongs to the log as it was last refreshed. */
static logctl_status read_bounds(struct outlook *outlook, const logctl_cursor *cursor,
                                 struct fetch fetch) {
    logctl_status status =
        lc_logfile_fetch(&cursor->log->file, &fetch, &outlook->record, &(uint64_t){0});
    const struct record_header *record = outlook->record.data;
    if (status != LOGCTL_OK || record->generation > cursor->log->head.generation) {
        return status < 0 ? status : LOGCTL_END;
    }
    return lc_bounds_read(&outlook->bounds, record, cursor->world.key_count);
}

/* Takes in the latest record's bounds. False if a row may then meet some condition. */
static bool stays_unmet(struct outlook *outlook, const struct world *world,
                        const struct buffer *conditions) {
    const struct extremes *bounds = outlook->bounds.by_key.data;
    uint64_t *open = outlook->open_tests.data;
    for (size_t i = 0; i < conditions->size / sizeof(struct condition); i++) {
        const struct condition *condition = (const struct condition *)conditions->data + i;
        for (size_t k = 0; k < condition_size(condition); k++) {
            const struct test *test = condition_test(condition, k);
            bool may_pass = test->if_absent ||
                            lc_bounds_allow(bounds[test->key], world_column(world, test->key),
                                            test->range, test->is_negated);
            open[i] |= (uint64_t)may_pass << k;
        }
        if (open[i] == bits_below(condition_size(condition))) {
            return false;
        }
    }
    return true;
}

static logctl_status pass_records(struct outlook *outlook, const logctl_cursor *cursor,
                                  const struct buffer *conditions, uint64_t from, uint64_t to,
                                  struct pacer *pacer) {
    struct fetch fetch = {RECORD_KEYFRAME, from, -1, FETCH_NEEDED, NULL};
    logctl_status status = read_bounds(outlook, cursor, fetch);
    if (status != LOGCTL_OK) { /* the origin will do, if the log still has it */
        fetch = (struct fetch){RECORD_SEGMENT, 0, 1, FETCH_NEEDED, NULL};
        status = read_bounds(outlook, cursor, fetch);
    }
    for (uint64_t link = 0; status == LOGCTL_OK; status = read_bounds(outlook, cursor, fetch)) {
        const struct record_header *record = outlook->record.data;
        if ((record->kind == RECORD_SEGMENT && record->previous != link) ||
            !stays_unmet(outlook, &cursor->world, conditions)) {
            break;
        }
        outlook->has_passed = record->last_tick >= from;
        outlook->passed = min_size(record->last_tick, to);
        TRY(outlook->has_passed ? pacer_reach(pacer, outlook->passed) : LOGCTL_OK);
        if (outlook->passed == to) {
            break;
        }
        link = record_link(record);
        fetch = (struct fetch){RECORD_SEGMENT, record->last_tick + 1, 1, FETCH_NEEDED, NULL};
    }
    return LOGCTL_OK;
}

logctl_status lc_look_ahead(struct outlook *outlook, const logctl_cursor *cursor,
                            const struct buffer *conditions, uint64_t from, uint64_t to,
                            struct pacer *pacer) {
    outlook->has_passed = false;
    if (cursor->log->parts != NULL) { /* a condition may join the rows of two parts */
        outlook->next_look = UINT64_MAX;
        return LOGCTL_OK;
    }
    outlook->open_tests.size = 0;
    TRY(buffer_resize(&outlook->open_tests,
                      conditions->size / sizeof(struct condition) * sizeof(uint64_t)));
    TRY(pass_records(outlook, cursor, conditions, from, to, pacer));
    struct place keyframe;
    uint64_t reached = outlook->has_passed ? outlook->passed : from;
    bool has_keyframe = reached < to && lc_lmdb_find(&cursor->log->file, RECORD_KEYFRAME,
                                                     reached + 1, 1, &keyframe) == LOGCTL_OK;
    outlook->next_look = has_keyframe ? keyframe.tick : UINT64_MAX;
    return LOGCTL_OK;
}

void lc_outlook_free(struct outlook *outlook) {
    FREE_BUFFERS(&outlook->record, &outlook->open_tests);
    lc_bounds_free(&outlook->bounds);
}
