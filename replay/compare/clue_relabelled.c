/* Finds rows that have equal values under other rids, among the rows that differ. */
#include "clues.h"
#include "cursor.h"

#include <stdlib.h>

struct row {
    uint64_t digest; /* of its values, and 0 if it has none */
    uint32_t slot;
    uint32_t rank;    /* by rid, among its side's rows */
    uint32_t partner; /* the slot of the other side's row with those values, or NOT_FOUND */
};

struct matcher {
    const logctl_comparison *comparison;
    const struct tally *tally;
    const struct table_tally *table;
    struct table *tables[SIDES];
    struct slots slots[SIDES]; /* of the rows that differ */
    struct buffer rows[SIDES]; /* struct row for each of those */
    struct buffer scratch;
};

static size_t row_count(const struct matcher *matcher, int side) {
    return matcher->rows[side].size / sizeof(struct row);
}

static bool keeps_cell(const struct table_tally *table, int side, uint32_t slot) {
    return slot < table->row_cells[side].size / sizeof(uint32_t) &&
           ((const uint32_t *)table->row_cells[side].data)[slot] > 0;
}

static logctl_status list_rows(struct matcher *matcher, int side) {
    const struct table_tally *table = matcher->table;
    struct slots *slots = &matcher->slots[side];
    slots->buffer.size = 0;
    for (uint32_t slot = 0; slot < slots_count(&table->partners[side]); slot++) {
        bool differs = keeps_cell(table, side, slot) ||
                       keeps_cell(table, !side, slots_data(&table->partners[side])[slot]);
        TRY(differs && table_is_live(matcher->tables[side], slot) ? slots_add(slots, slot)
                                                                  : LOGCTL_OK);
    }
    return LOGCTL_OK;
}

/* A key that holds rids changes with them: a reference, or a copy of the row's own. */
static bool holds_rids(const struct matcher *matcher, const struct sight *sight) {
    for (int side = 0; side < SIDES && !sight->key->pair->bounds.is_reference; side++) {
        for (size_t i = 0; i < slots_count(&matcher->slots[side]); i++) {
            uint32_t slot = slots_data(&matcher->slots[side])[i];
            logctl_value value = value_at(sight, side, slot);
            logctl_value rid = rid_at(matcher->tables[side], slot);
            if (!lc_values_equal(&value, &rid, &(struct bounds){0})) {
                return false;
            }
        }
    }
    return true;
}

/* Lists up to `most` of a side's rows. */
static logctl_status digest_rows(struct matcher *matcher, int side, size_t most) {
    size_t count = min_size(most, slots_count(&matcher->slots[side]));
    TRY(buffer_resize(&matcher->rows[side], count * sizeof(struct row)));
    struct row *rows = matcher->rows[side].data;
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = (struct row){0, slots_data(&matcher->slots[side])[i], i, NOT_FOUND};
    }
    for (size_t k = 0; k < slots_count(&matcher->table->keys); k++) {
        struct sight sight = look_at(
            matcher->tally, tally_key(matcher->tally, slots_data(&matcher->table->keys)[k]));
        for (size_t i = holds_rids(matcher, &sight) ? count : 0; i < count; i++) {
            rows[i].digest += value_digest(k, value_at(&sight, side, rows[i].slot));
        }
    }
    return LOGCTL_OK;
}

static int by_rank(const void *a, const void *b) {
    uint32_t x = ((const struct row *)a)->rank;
    uint32_t y = ((const struct row *)b)->rank;
    return (x > y) - (x < y);
}

static int by_digest(const void *a, const void *b) {
    uint64_t x = ((const struct row *)a)->digest;
    uint64_t y = ((const struct row *)b)->digest;
    return x != y ? (x > y) - (x < y) : by_rank(a, b);
}

/* Whether any of the first few of A's rows has a match. That spares most tables the sorting. */
static logctl_status has_some_match(struct matcher *matcher, bool *has) {
    enum { SAMPLE = 8 };
    TRY(digest_rows(matcher, SIDE_A, SAMPLE));
    TRY(digest_rows(matcher, SIDE_B, SIZE_MAX));
    const struct row *a = matcher->rows[SIDE_A].data;
    const struct row *b = matcher->rows[SIDE_B].data;
    *has = false;
    for (size_t i = 0; i < row_count(matcher, SIDE_A); i++) {
        for (size_t k = 0; k < row_count(matcher, SIDE_B); k++) {
            *has |= a[i].digest == b[k].digest;
        }
    }
    return LOGCTL_OK;
}

/* Leaves out the rows that have no values, or that differ only in the keys that hold rids. */
static logctl_status drop_unmoved(struct matcher *matcher) {
    struct row *a = matcher->rows[SIDE_A].data;
    struct row *b = matcher->rows[SIDE_B].data;
    struct buffer *places = &matcher->scratch; /* for each of B's slots: 0, or 1 + its row */
    places->size = 0;
    TRY(buffer_resize(places, matcher->tables[SIDE_B]->slot_count * sizeof(uint32_t)));
    for (uint32_t i = 0; i < row_count(matcher, SIDE_B); i++) {
        ((uint32_t *)places->data)[b[i].slot] = i + 1;
    }
    for (size_t i = 0; i < row_count(matcher, SIDE_A); i++) {
        uint32_t slot = slots_data(&matcher->table->partners[SIDE_A])[a[i].slot];
        uint32_t place = slot == NOT_FOUND ? 0 : ((uint32_t *)places->data)[slot];
        if (place > 0 && b[place - 1].digest == a[i].digest) {
            a[i].digest = b[place - 1].digest = 0;
        }
    }
    for (int side = 0; side < SIDES; side++) {
        struct row *rows = matcher->rows[side].data;
        size_t kept = 0;
        for (size_t i = 0; i < row_count(matcher, side); i++) {
            rows[kept] = rows[i];
            kept += rows[i].digest != 0;
        }
        matcher->rows[side].size = kept * sizeof *rows;
        qsort(rows, kept, sizeof *rows, by_digest);
    }
    return LOGCTL_OK;
}

/* Pairs rows of equal values in rid order. A few pairs among many rows that differ are chance, and
 * then `paired` is 0. */
static logctl_status pair_rows(struct matcher *matcher, size_t *paired) {
    for (int side = 0; side < SIDES; side++) {
        struct slots *slots = &matcher->slots[side];
        TRY(slots_count(slots) < 2 ? LOGCTL_OK
                                   : lc_table_sort(matcher->tables[side], slots_data(slots),
                                                   slots_count(slots), &matcher->scratch));
        TRY(digest_rows(matcher, side, SIZE_MAX));
    }
    TRY(drop_unmoved(matcher));
    struct row *a = matcher->rows[SIDE_A].data;
    const struct row *b = matcher->rows[SIDE_B].data;
    for (size_t i = 0, k = 0; i < row_count(matcher, SIDE_A) && k < row_count(matcher, SIDE_B);) {
        if (a[i].digest == b[k].digest) {
            a[i++].partner = b[k++].slot;
            ++*paired;
        } else {
            ++*(a[i].digest < b[k].digest ? &i : &k);
        }
    }
    qsort(a, row_count(matcher, SIDE_A), sizeof *a, by_rank);
    size_t most = max_size(row_count(matcher, SIDE_A), row_count(matcher, SIDE_B));
    *paired = 2 * *paired > most ? *paired : 0;
    return LOGCTL_OK;
}

/* Whether A had a row at the end of the tick before. */
static logctl_status was_live(const struct matcher *matcher, logctl_key key, uint32_t slot,
                              bool *was) {
    logctl_log *log = matcher->comparison->runs[SIDE_A].log;
    uint64_t tick = matcher->comparison->divergence.tick;
    if (tick <= log->head.first_tick) {
        return LOGCTL_OK;
    }
    logctl_cursor_options options = {.size = sizeof options, .keys = &key, .key_count = 1};
    logctl_cursor *cursor = NULL;
    TRY(logctl_cursor_open(log, &options, &cursor));
    cursor->horizon = tick - 1;
    logctl_status status = logctl_cursor_seek(cursor, tick - 1);
    if (status == LOGCTL_OK) {
        struct table *table = world_table(&cursor->world, matcher->table->numbers[SIDE_A]);
        status = lc_row_partner(matcher->tables[SIDE_A], slot, table, slot, &slot);
        *was = status == LOGCTL_OK && table_is_live(table, slot);
    }
    logctl_cursor_close(cursor);
    return clue_status(status);
}

/* Old rows that differ in just one key were given other values, and not other rids. */
static logctl_status only_values_moved(const struct matcher *matcher, bool *only) {
    const struct slots *keys = &matcher->table->keys;
    const struct key_pair *pair = NULL;
    size_t differing = 0;
    for (size_t i = 0; i < slots_count(keys); i++) {
        const struct key_tally *key = tally_key(matcher->tally, slots_data(keys)[i]);
        differing += key->cells.count > 0;
        pair = key->cells.count > 0 ? key->pair : pair;
    }
    bool is_lone = differing == 1 && pair->has_key[SIDE_A];
    return is_lone
               ? was_live(matcher, pair->keys[SIDE_A], slots_data(&matcher->slots[SIDE_A])[0], only)
               : LOGCTL_OK;
}

static logctl_status match_table(struct matcher *matcher, const logctl_table_info *info,
                                 size_t limit, struct buffer *found, uint64_t *count) {
    bool has_match = false;
    size_t paired = 0;
    TRY(list_rows(matcher, SIDE_A));
    TRY(list_rows(matcher, SIDE_B));
    TRY(has_some_match(matcher, &has_match));
    TRY(has_match ? pair_rows(matcher, &paired) : LOGCTL_OK);
    bool is_exchange = false;
    TRY(paired > 0 ? only_values_moved(matcher, &is_exchange) : LOGCTL_OK);
    paired = is_exchange ? 0 : paired;
    *count += paired;
    const struct row *rows = matcher->rows[SIDE_A].data;
    for (size_t i = 0; paired > 0 && i < row_count(matcher, SIDE_A); i++) {
        if (rows[i].partner != NOT_FOUND && found->size < limit * sizeof(logctl_relabelled_row)) {
            logctl_relabelled_row row = {info, rid_at(matcher->tables[SIDE_A], rows[i].slot),
                                         rid_at(matcher->tables[SIDE_B], rows[i].partner)};
            TRY(buffer_append(found, &row, sizeof row));
        }
    }
    return LOGCTL_OK;
}

/* A grid's rids are places, and an event's only count its tick's records. */
logctl_status lc_find_relabelled(const struct scene *scene, size_t limit, struct buffer *rows,
                                 uint64_t *count) {
    const struct tally *tally = scene->tally;
    struct matcher matcher = {.comparison = scene->comparison, .tally = tally};
    logctl_status status = LOGCTL_OK;
    for (size_t i = 0; i < tally->tables.size / sizeof(struct table_tally) && status >= 0; i++) {
        const struct table_tally *table = matcher.table = tally_table(tally, i);
        if (table->row_count < 2 || table->numbers[SIDE_A] == NO_TABLE ||
            table->numbers[SIDE_B] == NO_TABLE) {
            continue;
        }
        const logctl_table_info *info = logctl_table_at(
            logctl_log_codebook(scene->comparison->runs[SIDE_A].log), table->numbers[SIDE_A]);
        for (int side = 0; side < SIDES; side++) {
            matcher.tables[side] = world_table(tally->worlds[side], table->numbers[side]);
        }
        if (info->rank == 0 &&
            ((info->flags | matcher.tables[SIDE_B]->flags) & LOGCTL_EVENTS) == 0) {
            status = match_table(&matcher, info, limit, rows, count);
        }
    }
    lc_buffers_free((struct buffer *[]){&matcher.slots[SIDE_A].buffer,
                                        &matcher.slots[SIDE_B].buffer, &matcher.rows[SIDE_A],
                                        &matcher.rows[SIDE_B], &matcher.scratch, NULL});
    return status;
}
