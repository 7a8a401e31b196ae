/* Compares two worlds key by key, merge-joining each pair of columns by rid. The keys are sorted
 * once, so differences are found in the order in which they are listed. */
#include "compare.h"
#include "row_order.h"
#include "thread.h"

#include <stdlib.h>

enum { DEFAULT_LIMIT = 20 };

/* One name in both logs. */
struct key_pair {
    const logctl_key_info *shown;
    const logctl_key_info *infos[SIDES]; /* NULL where a log lacks the key */
    logctl_key keys[SIDES];
};

/* One side of a pair at one tick. A log that lacks the key has no rows. */
struct cells {
    logctl_rows rows;
    logctl_column column;
};

static uint64_t system_rank(const logctl_key_info *key) {
    return key->system ? key->system_order : UINT64_MAX;
}

static int listing_order(const void *left, const void *right) {
    const logctl_key_info *a = ((const struct key_pair *)left)->shown;
    const logctl_key_info *b = ((const struct key_pair *)right)->shown;
    if (system_rank(a) != system_rank(b)) {
        return system_rank(a) < system_rank(b) ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

static logctl_status pair_keys(struct buffer *pairs, const logctl_codebook *a,
                               const logctl_codebook *b) {
    TRY(buffer_reserve(pairs, 0));
    for (logctl_key key = 0; key < logctl_key_count(a); key++) {
        const logctl_key_info *info = logctl_key_at(a, key);
        struct key_pair pair = {.shown = info, .infos[SIDE_A] = info, .keys[SIDE_A] = key};
        TRY(buffer_append(pairs, &pair, sizeof pair));
    }
    for (logctl_key key = 0; key < logctl_key_count(b); key++) {
        const logctl_key_info *info = logctl_key_at(b, key);
        logctl_key place = 0;
        if (logctl_find_key(a, info->name, &place) != LOGCTL_OK) {
            place = (logctl_key)(pairs->size / sizeof(struct key_pair));
            TRY(buffer_append(pairs, &(struct key_pair){.shown = info}, sizeof(struct key_pair)));
        }
        struct key_pair *pair = (struct key_pair *)pairs->data + place;
        pair->infos[SIDE_B] = info;
        pair->keys[SIDE_B] = key;
        if (pair->shown->system == NULL && info->system != NULL) {
            pair->shown = info;
        }
    }
    qsort(pairs->data, pairs->size / sizeof(struct key_pair), sizeof(struct key_pair),
          listing_order);
    return LOGCTL_OK;
}

logctl_status lc_worlds_init(struct world_pair *worlds, logctl_log *const logs[SIDES],
                             const logctl_compare_options *options) {
    worlds->may_race = logs[SIDE_A] != logs[SIDE_B] && lc_has_spare_core();
    worlds->limit = options->limit ? options->limit : DEFAULT_LIMIT;
    for (int side = 0; side < SIDES; side++) {
        TRY(logctl_cursor_open(logs[side], NULL, &worlds->cursors[side]));
    }
    return pair_keys(&worlds->keys, logctl_log_codebook(logs[SIDE_A]),
                     logctl_log_codebook(logs[SIDE_B]));
}

static logctl_status read_cells(const struct world_pair *worlds, const struct key_pair *pair,
                                int side, struct cells *cells) {
    static const uint64_t no_rids[1];
    *cells = (struct cells){.rows.rids = no_rids, .column.type = pair->shown->type};
    if (pair->infos[side] != NULL) {
        const logctl_rows *rows = NULL;
        const logctl_column *column = NULL;
        TRY(logctl_cursor_rows(worlds->cursors[side], pair->infos[side]->table, &rows));
        TRY(logctl_cursor_column(worlds->cursors[side], pair->keys[side], &column));
        *cells = (struct cells){*rows, *column};
    }
    return LOGCTL_OK;
}

/* Equal memory proves equal cells; anything else is left to the join. */
static bool same_memory(const struct cells *a, const struct cells *b) {
    size_t count = a->rows.count;
    logctl_type type = a->column.type;
    return count > 0 && count == b->rows.count && type == b->column.type && type != LOGCTL_STR &&
           a->rows.names == NULL && b->rows.names == NULL &&
           memcmp(a->column.mask, b->column.mask, (count + 7) / 8) == 0 &&
           (type == LOGCTL_TAG ||
            memcmp(a->column.values, b->column.values, count * logctl_type_size(type)) == 0) &&
           memcmp(a->rows.rids, b->rows.rids, count * sizeof(uint64_t)) == 0;
}

static logctl_value value_if(bool has_row, const struct cells *cells, size_t row) {
    return has_row ? logctl_column_value(&cells->column, row)
                   : (logctl_value){.type = cells->column.type};
}

static logctl_value rid_at(const logctl_rows *rows, size_t row) {
    if (rows->names != NULL) {
        return (logctl_value){.type = LOGCTL_STR, .present = true, .as.str = rows->names[row]};
    }
    return (logctl_value){.type = LOGCTL_U64, .present = true, .as.bits = rows->rids[row]};
}

static logctl_status join(struct world_pair *worlds, const logctl_key_info *key,
                          const struct cells *a, const struct cells *b) {
    size_t i = 0;
    size_t j = 0;
    while (i < a->rows.count || j < b->rows.count) {
        int order = -1;
        if (j < b->rows.count) {
            order = i < a->rows.count ? row_order(&a->rows, i, &b->rows, j) : 1;
        }
        logctl_value in_a = value_if(order <= 0, a, i);
        logctl_value in_b = value_if(order >= 0, b, j);
        if (!lc_values_equal(&in_a, &in_b) && worlds->count++ < worlds->limit) {
            logctl_difference difference = {.key = key, .a = in_a, .b = in_b};
            difference.rid = order <= 0 ? rid_at(&a->rows, i) : rid_at(&b->rows, j);
            difference.has_ulp = lc_ulp_distance(&in_a, &in_b, &difference.ulp);
            TRY(buffer_append(&worlds->differences, &difference, sizeof difference));
        }
        i += order <= 0;
        j += order >= 0;
    }
    return LOGCTL_OK;
}

static logctl_status lend(struct world_pair *worlds, logctl_divergence *divergence) {
    const logctl_difference *differences = worlds->differences.data;
    size_t listed = worlds->differences.size / sizeof *differences;
    TRY(buffer_reserve(&worlds->lent, listed * sizeof(void *)));
    const logctl_difference **lent = (const logctl_difference **)worlds->lent.data;
    for (size_t i = 0; i < listed; i++) {
        lent[i] = &differences[i];
    }
    divergence->count = worlds->count;
    divergence->listed = listed;
    divergence->differences = lent;
    return LOGCTL_OK;
}

static void *seek_b(void *argument) {
    const struct world_pair *worlds = argument;
    (void)logctl_cursor_seek(worlds->cursors[SIDE_B], worlds->tick);
    return NULL;
}

/* The first seek is the long one, so B's gets a head start on another thread. Doing it again here
 * costs nothing if that worked, and gives the message if it failed. */
static logctl_status seek_both(struct world_pair *worlds, uint64_t tick) {
    pthread_t thread;
    worlds->tick = tick;
    bool started = worlds->may_race && lc_thread_start(&thread, seek_b, worlds) == 0;
    worlds->may_race = false;
    logctl_status status = logctl_cursor_seek(worlds->cursors[SIDE_A], tick);
    if (started) {
        pthread_join(thread, NULL);
    }
    return status < 0 ? status : logctl_cursor_seek(worlds->cursors[SIDE_B], tick);
}

logctl_status lc_worlds_compare(struct world_pair *worlds, logctl_divergence *divergence) {
    worlds->count = 0;
    worlds->differences.size = 0;
    TRY(seek_both(worlds, divergence->tick));
    const struct key_pair *pairs = worlds->keys.data;
    for (size_t i = 0; i < worlds->keys.size / sizeof *pairs; i++) {
        struct cells a;
        struct cells b;
        TRY(read_cells(worlds, &pairs[i], SIDE_A, &a));
        TRY(read_cells(worlds, &pairs[i], SIDE_B, &b));
        if (!same_memory(&a, &b)) {
            TRY(join(worlds, pairs[i].shown, &a, &b));
        }
    }
    return lend(worlds, divergence);
}

void lc_worlds_free(struct world_pair *worlds) {
    for (int side = 0; side < SIDES; side++) {
        logctl_cursor_close(worlds->cursors[side]);
    }
    lc_buffer_free(&worlds->keys);
    lc_buffer_free(&worlds->differences);
    lc_buffer_free(&worlds->lent);
}
