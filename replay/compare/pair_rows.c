/* Joins one table's rows in the two worlds of a pair. A tally says which cells differ, as it does
 * for the verdict. */
#include "cursor.h"
#include "default_floats.h"
#include "pair.h"
#include "row_order.h"
#include "sight.h"

#include <math.h>

/* Sets a bit for each slot of a block whose value has all the bits of its exponent. */
static void mark_not_finite(const struct column *column, size_t block, uint64_t *marks) {
    const char *values = column_values(column, block);
    const size_t count = column_block_slots(column, block);
    const bool is_wide = column->type == LOGCTL_F64;
    const uint64_t exponents = is_wide ? UINT64_C(0x7ff) << 52 : UINT64_C(0x7f8000007f800000);
    /* A quick pass first: adding 1 to such an exponent carries into the sign. */
    const uint64_t ones = exponents & ~(exponents << 1);
    uint64_t sums = 0;
    for (size_t i = 0; i < (count * column->width + 7) / 8; i++) {
        sums |= (value_load(values, 8, i) & exponents) + ones;
    }
    const uint64_t exponent = is_wide ? exponents : (uint32_t)exponents;
    for (size_t i = 0; (sums & ~exponents) != 0 && i < count; i++) {
        bool is_odd = (value_load(values, column->width, i) & exponent) == exponent;
        marks[i / 64] |= (uint64_t)is_odd << i % 64;
    }
}

static logctl_status count_not_finite(logctl_pair *pair, int side, const struct table *table) {
    const logctl_cursor *cursor = pair->cursors[side];
    struct buffer *marks = &pair->places[side];
    marks->size = 0;
    TRY(buffer_resize(marks, words_for(table->slot_count) * sizeof(uint64_t)));
    for (size_t i = 0; i < table_key_count(table); i++) {
        const struct column *column = world_column(&cursor->world, table_key(table, i));
        bool counts =
            column_is_float(column) &&
            logctl_pair_chooses(pair, logctl_key_at(&cursor->log->codebook, table_key(table, i)));
        for (size_t block = 0; counts && block < column_block_count(column); block++) {
            mark_not_finite(column, block, (uint64_t *)marks->data + block * CHUNK_WORDS);
        }
    }
    pair->rows.not_finite[side] =
        kernel_set()->count_bits(marks->data, words_for(table->slot_count));
    return LOGCTL_OK;
}

static logctl_status join(logctl_pair *pair) {
    logctl_paired_rows *rows = &pair->rows;
    const logctl_rows *a = rows->rows[SIDE_A];
    const logctl_rows *b = rows->rows[SIDE_B];
    for (int side = 0; side < SIDES; side++) {
        TRY(buffer_reserve(&pair->indexes[side], (a->count + b->count) * sizeof(uint32_t)));
        rows->indexes[side] = pair->indexes[side].data;
    }
    uint32_t *in_a = pair->indexes[SIDE_A].data;
    uint32_t *in_b = pair->indexes[SIDE_B].data;
    size_t count = 0;
    uint32_t i = 0;
    uint32_t j = 0;
    for (; j < b->count; count++) {
        int order = i == a->count ? 1 : row_order(a, i, b, j);
        in_a[count] = order <= 0 ? i++ : LOGCTL_NO_ROW;
        in_b[count] = order >= 0 ? j++ : LOGCTL_NO_ROW;
    }
    const uint32_t rest = (uint32_t)a->count - i;
    for (size_t k = 0; k < rest; k++) {
        in_a[count + k] = i + (uint32_t)k;
    }
    memset(in_b + count, 0xff, rest * sizeof *in_b);
    rows->count = count + rest;
    return LOGCTL_OK;
}

/* Finds each slot's place, and gives its row the error of one that is equal. */
static logctl_status place_slots(logctl_pair *pair, int side, struct table *table) {
    const struct buffer *rids = &pair->comparison->worlds.rids;
    TRY(lc_table_order(table));
    TRY(buffer_reserve(&pair->places[side], table->slot_count * sizeof(uint32_t)));
    for (uint32_t place = 0; place < pair->rows.count; place++) {
        uint32_t row = pair->rows.indexes[side][place];
        if (row != LOGCTL_NO_ROW) {
            uint32_t slot = slots_data(&table->order)[row];
            ((uint32_t *)pair->places[side].data)[slot] = place;
            ((double *)pair->errors.data)[place] =
                rids->size == 0 || lc_rids_have(rids, rid_at(table, slot)) ? -1 : NAN;
        }
    }
    return LOGCTL_OK;
}

static void add_cells(logctl_pair *pair, const struct sight *sight, uint64_t *mask) {
    double *errors = pair->errors.data;
    uint64_t base = 0;
    uint64_t bits = 0;
    for (size_t at = 0; lc_cell_tree_next(&sight->key->cells, &at, &base, &bits);) {
        for (int side = spot_side(base); bits != 0; bits &= bits - 1) {
            uint32_t slot = spot_slot(base + bits_lowest(bits));
            uint32_t place = ((const uint32_t *)pair->places[side].data)[slot];
            logctl_value own = value_at(sight, side, slot);
            logctl_value other = value_at(sight, !side, partner_of(sight, side, slot));
            struct errors found = {0};
            lc_errors_add(&found, &own, &other, &sight->key->pair->bounds);
            errors[place] =
                fmax(errors[place], found.unsized || !other.present ? INFINITY : found.largest);
            bit_put(mask, place, true);
        }
    }
}

static logctl_status tally_rows(logctl_pair *pair, struct tally *tally) {
    for (int side = 0; side < SIDES; side++) {
        TRY(lc_tally_hide_events(tally, side, pair->cursors[side]->between_ticks));
    }
    TRY(lc_tally_note_all(tally));
    TRY(lc_tally_update(tally));
    const size_t words = words_for(pair->rows.count);
    pair->masks.size = pair->keys.size = 0;
    TRY(buffer_resize(&pair->masks, tally_key_count(tally) * words * sizeof(uint64_t)));
    for (size_t i = 0; i < tally_key_count(tally); i++) {
        struct sight sight = look_at(tally, tally_key(tally, i));
        if (sight.key->cells.count > 0) {
            uint64_t *mask = (uint64_t *)pair->masks.data + i * words;
            struct callers_floats callers;
            default_floats_begin(&callers);
            add_cells(pair, &sight, mask);
            default_floats_end(&callers);
            logctl_key_mask key = {sight.key->pair->shown, (const uint8_t *)mask};
            TRY(buffer_append(&pair->keys, &key, sizeof key));
        }
    }
    pair->rows.differing = tally->row_count;
    pair->rows.errors = pair->errors.data;
    pair->rows.key_count = pair->keys.size / sizeof(logctl_key_mask);
    pair->rows.keys = pair->keys.data;
    return LOGCTL_OK;
}

static logctl_status compare(logctl_pair *pair, const logctl_table numbers[SIDES]) {
    const struct world_pair *rules = &pair->comparison->worlds;
    struct world *worlds[SIDES] = {&pair->cursors[SIDE_A]->world, &pair->cursors[SIDE_B]->world};
    TRY(buffer_reserve(&pair->errors, pair->rows.count * sizeof(double)));
    for (int side = 0; side < SIDES; side++) {
        TRY(numbers[side] == NO_TABLE
                ? LOGCTL_OK
                : place_slots(pair, side, world_table(worlds[side], numbers[side])));
    }
    pair->pairs.size = 0;
    const struct key_pair *all = rules->choice.pairs.data;
    for (size_t i = 0; i < rules->choice.pairs.size / sizeof *all; i++) {
        bool is_its = memcmp(all[i].tables, numbers, sizeof all[i].tables) == 0;
        TRY(is_its ? buffer_append(&pair->pairs, &all[i], sizeof *all) : LOGCTL_OK);
    }
    struct tally tally;
    logctl_status status = lc_tally_init(&tally, worlds, pair->pairs.data,
                                         pair->pairs.size / sizeof *all, &rules->rids);
    status = status < 0 ? status : tally_rows(pair, &tally);
    lc_tally_free(&tally);
    return status;
}

logctl_status logctl_pair_rows(logctl_pair *pair, const char *table,
                               const logctl_paired_rows **rows) {
    static const logctl_rows none;
    if (!pair->is_planned) {
        return FAIL(LOGCTL_E_INVALID, "the pair stands at no tick; seek it first");
    }
    pair->rows = (logctl_paired_rows){.rows = {&none, &none}};
    logctl_table numbers[SIDES];
    for (int side = 0; side < SIDES; side++) {
        logctl_cursor *cursor = pair->moment.cursors[side];
        if (pair->logs[side] == NULL ||
            logctl_find_table(&pair->logs[side]->codebook, table, &numbers[side]) < 0) {
            numbers[side] = NO_TABLE;
        } else if (cursor != NULL) {
            TRY(logctl_cursor_rows(cursor, numbers[side], &pair->rows.rows[side]));
            TRY(pair->rows.rows[side]->count == 0
                    ? LOGCTL_OK
                    : count_not_finite(pair, side, world_table(&cursor->world, numbers[side])));
        }
    }
    if (numbers[SIDE_A] == NO_TABLE && numbers[SIDE_B] == NO_TABLE) {
        return FAIL(LOGCTL_E_MISSING, "there is no table \"%s\"", table);
    }
    TRY(join(pair));
    *rows = &pair->rows;
    return pair->moment.not_compared ? LOGCTL_OK : compare(pair, numbers);
}
