/* Compares two worlds key by key, merge-joining each pair of columns by rid. The keys are sorted
 * once, so differences are found in the order in which they are listed. */
#include "compare.h"
#include "cursor.h"
#include "os.h"
#include "row_order.h"

#include <math.h>

enum { DEFAULT_LIMIT = 20, BLOCK = 64 };

/* One side of a pair at one tick. */
struct side_cells {
    logctl_rows rows;
    logctl_column column; /* without a mask if the log lacks the key */
};

/* The cursor decodes only the keys that are compared. */
static logctl_status open_cursor(struct world_pair *worlds, logctl_log *log, int side) {
    const struct key_pair *pairs = worlds->choice.pairs.data;
    size_t count = worlds->choice.pairs.size / sizeof *pairs;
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
    logctl_status status = logctl_cursor_open(log, &options, &worlds->cursors[side]);
    lc_buffer_free(&room);
    return status;
}

logctl_status lc_worlds_prepare(struct world_pair *worlds, const logctl_run runs[SIDES]) {
    bool current = worlds->cursors[SIDE_A] != NULL;
    size_t tables = 0;
    for (int side = 0; side < SIDES; side++) {
        const logctl_codebook *codebook = logctl_log_codebook(runs[side].log);
        current = current && worlds->key_counts[side] == logctl_key_count(codebook);
        worlds->key_counts[side] = logctl_key_count(codebook);
        tables += logctl_table_count(codebook);
    }
    if (current) {
        return LOGCTL_OK;
    }
    worlds->may_race = runs[SIDE_A].log != runs[SIDE_B].log && runs[SIDE_A].log->workers.size > 1;
    TRY(lc_keys_pair(&worlds->choice, runs));
    TRY(open_cursor(worlds, runs[SIDE_A].log, SIDE_A));
    TRY(open_cursor(worlds, runs[SIDE_B].log, SIDE_B));
    return buffer_resize(&worlds->marks, tables * sizeof(struct buffer));
}

static logctl_status read_cells(const struct world_pair *worlds, const struct key_pair *pair,
                                int side, struct side_cells *cells) {
    static const uint64_t no_rids[1];
    *cells = (struct side_cells){.rows.rids = no_rids, .column.type = pair->shown->type};
    if (pair->tables[side] != NO_TABLE) {
        const logctl_rows *rows = NULL;
        TRY(logctl_cursor_rows(worlds->cursors[side], pair->tables[side], &rows));
        cells->rows = *rows;
    }
    if (pair->has_key[side]) {
        const logctl_column *column = NULL;
        TRY(logctl_cursor_column(worlds->cursors[side], pair->keys[side], &column));
        cells->column = *column;
    }
    return LOGCTL_OK;
}

/* The mask's bits for BLOCK rows, all of which exist. */
static uint64_t mask_block(const uint8_t *mask, size_t row) {
    uint64_t low;
    memcpy(&low, mask + row / 8, sizeof low);
    return row % 8 == 0 ? low : low >> (row % 8) | (uint64_t)mask[row / 8 + 8] << (64 - row % 8);
}

/* A quick test, by memcmp, that the BLOCK cells from rows i and j on are equal. False means that
 * they must be compared one by one. */
static bool same_block(const struct side_cells *a, size_t i, const struct side_cells *b, size_t j) {
    logctl_type type = a->column.type;
    size_t width = logctl_type_size(type);
    return i + BLOCK <= a->rows.count && j + BLOCK <= b->rows.count && type == b->column.type &&
           type != LOGCTL_STR && a->rows.names == NULL && b->rows.names == NULL &&
           a->column.mask != NULL && b->column.mask != NULL &&
           mask_block(a->column.mask, i) == mask_block(b->column.mask, j) &&
           (type == LOGCTL_TAG ||
            memcmp((const char *)a->column.values + i * width,
                   (const char *)b->column.values + j * width, BLOCK * width) == 0) &&
           memcmp(a->rows.rids + i, b->rows.rids + j, BLOCK * sizeof(uint64_t)) == 0;
}

static logctl_value value_if(bool has_row, const struct side_cells *cells, size_t row) {
    return has_row && cells->column.mask != NULL ? logctl_column_value(&cells->column, row)
                                                 : (logctl_value){.type = cells->column.type};
}

static logctl_value rid_at(const logctl_rows *rows, size_t row) {
    if (rows->names != NULL) {
        return (logctl_value){.type = LOGCTL_STR, .present = true, .as.str = rows->names[row]};
    }
    return (logctl_value){.type = LOGCTL_U64, .present = true, .as.bits = rows->rids[row]};
}

/* Adds one key's differences to the divergence. The table's marks are A's rows, then B's. */
static logctl_status join(struct world_pair *worlds, const struct key_pair *pair,
                          const struct side_cells *a, const struct side_cells *b, size_t limit,
                          logctl_divergence *divergence) {
    struct buffer *marks = (struct buffer *)worlds->marks.data + pair->table_place;
    logctl_key_divergence key = {.key = pair->shown, .is_event = pair->is_event};
    int order = 0;
    for (size_t i = 0, j = 0; i < a->rows.count || j < b->rows.count;
         i += order <= 0, j += order >= 0) {
        /* Stop before A's last row, so that the code below has a row to compare. */
        while (i % BLOCK == 0 && i + BLOCK < a->rows.count && same_block(a, i, b, j)) {
            i += BLOCK;
            j += BLOCK;
        }
        order = -1;
        if (j < b->rows.count) {
            order = i < a->rows.count ? row_order(&a->rows, i, &b->rows, j) : 1;
        }
        logctl_value in_a = value_if(order <= 0, a, i);
        logctl_value in_b = value_if(order >= 0, b, j);
        if (lc_values_equal(&in_a, &in_b, &pair->bounds)) {
            continue;
        }
        size_t mark = order <= 0 ? i : a->rows.count + j;
        TRY(buffer_resize(marks, words_for(a->rows.count + b->rows.count) * 8));
        divergence->row_count += !bit_get(marks->data, mark);
        bit_set(marks->data, mark);
        key.max_error = fmax(key.max_error, lc_values_error(&in_a, &in_b));
        if (key.count++ < limit) {
            logctl_difference cell = {.key = key.key,
                                      .a = in_a,
                                      .b = in_b,
                                      .row_in_a = order <= 0,
                                      .row_in_b = order >= 0};
            cell.rid = order <= 0 ? rid_at(&a->rows, i) : rid_at(&b->rows, j);
            cell.has_ulp = lc_ulp_distance(&in_a, &in_b, &cell.ulp);
            cell.label = lc_difference_label(&cell);
            TRY(buffer_append(&worlds->cells, &cell, sizeof cell));
            key.listed++;
        }
    }
    divergence->count += key.count;
    divergence->max_error = fmax(divergence->max_error, key.max_error);
    return key.count > 0 ? buffer_append(&worlds->keys, &key, sizeof key) : LOGCTL_OK;
}

/* Points the divergence at the keys and cells found. The keys' listings lie end to end and each has
 * up to `limit` cells, so the first `limit` cells of all are the listing of the tick. */
static logctl_status lend(struct world_pair *worlds, size_t limit, logctl_divergence *divergence) {
    logctl_key_divergence *keys = worlds->keys.data;
    size_t key_count = worlds->keys.size / sizeof *keys;
    size_t cell_count = worlds->cells.size / sizeof(logctl_difference);
    TRY(point_at_items(&worlds->lent[0], &worlds->keys, sizeof *keys));
    TRY(point_at_items(&worlds->lent[1], &worlds->cells, sizeof(logctl_difference)));
    const logctl_difference *const *lent_cells = worlds->lent[1].data;
    for (size_t i = 0, first = 0; i < key_count; first += keys[i++].listed) {
        keys[i].differences = lent_cells + first;
    }
    divergence->listed = cell_count < limit ? cell_count : limit;
    divergence->differences = lent_cells;
    divergence->key_count = key_count;
    divergence->keys = worlds->lent[0].data;
    return LOGCTL_OK;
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
    struct job job;
    if (worlds->may_race) {
        job = (struct job){.task = seek_b, .context = worlds, .count = 1};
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

logctl_status lc_worlds_compare(struct world_pair *worlds, const logctl_compare_options *options,
                                logctl_divergence *divergence) {
    size_t limit = options->limit ? options->limit : DEFAULT_LIMIT;
    worlds->keys.size = worlds->cells.size = 0;
    for (size_t i = 0; i < worlds->marks.size / sizeof(struct buffer); i++) {
        ((struct buffer *)worlds->marks.data)[i].size = 0;
    }
    for (int side = 0; side < SIDES; side++) {
        worlds->own_ticks[side] = divergence->tick + side_shift(options, side);
    }
    TRY(seek_both(worlds));
    divergence->hash_a = logctl_cursor_hash(worlds->cursors[SIDE_A]);
    divergence->hash_b = logctl_cursor_hash(worlds->cursors[SIDE_B]);
    const struct key_pair *pairs = worlds->choice.pairs.data;
    for (size_t i = 0; i < worlds->choice.pairs.size / sizeof *pairs; i++) {
        struct side_cells a;
        struct side_cells b;
        TRY(read_cells(worlds, &pairs[i], SIDE_A, &a));
        TRY(read_cells(worlds, &pairs[i], SIDE_B, &b));
        TRY(join(worlds, &pairs[i], &a, &b, limit, divergence));
    }
    return lend(worlds, limit, divergence);
}

void lc_worlds_free(struct world_pair *worlds) {
    for (int side = 0; side < SIDES; side++) {
        logctl_cursor_close(worlds->cursors[side]);
    }
    for (size_t i = 0; i < worlds->marks.size / sizeof(struct buffer); i++) {
        lc_buffer_free((struct buffer *)worlds->marks.data + i);
    }
    lc_keys_free(&worlds->choice);
    lc_buffer_free(&worlds->marks);
    lc_buffer_free(&worlds->keys);
    lc_buffer_free(&worlds->cells);
    lc_buffer_free(&worlds->lent[0]);
    lc_buffer_free(&worlds->lent[1]);
}
