/* Which rows of a world meet a condition. A row can begin to meet it only when one of the tested
 * cells changes and passes its test. So the suspects are those rows, and the ones that met it
 * before. Where the world's journal cannot say what changed, whole blocks are tested at once. */
#include "condition.h"
#include "view.h"
#include "window.h"

static bool has_numbers(const struct column *column) {
    return column->type != LOGCTL_STR && column->type != LOGCTL_TAG;
}

/* `slot` may be NOT_FOUND. */
static bool passes(const struct test *test, const struct column *column, uint32_t slot) {
    if (!column_has(column, slot)) {
        return test->if_absent;
    }
    if (column->type == LOGCTL_TAG) {
        return test->if_present;
    }
    uint64_t bits = column_bits(column, slot);
    if (column->type == LOGCTL_STR) {
        int order =
            str_order(column_string(column, bits), (logctl_str){test->text.data, test->text.size});
        return test->accepts & (order < 0 ? IS_LESS : order == 0 ? IS_EQUAL : IS_GREATER);
    }
    return value_in_range(bits, column->width, test->range) != test->is_negated;
}

/* The slot that one table's row has in another; NOT_FOUND if it has none. */
static logctl_status join(struct world *world, logctl_table from, logctl_table to, uint32_t *slot) {
    return from == to ? LOGCTL_OK
                      : view_find(world_table(world, to), view_rid(world_table(world, from), *slot),
                                  false, slot);
}

logctl_status lc_condition_is_met(const struct condition *condition, struct world *world,
                                  uint32_t slot, bool *is_met) {
    *is_met = table_is_live(world_table(world, condition->table), slot);
    for (size_t i = 0; *is_met && i < condition_size(condition); i++) {
        const struct test *test = condition_test(condition, i);
        const struct column *column = world_column(world, test->key);
        uint32_t cell = slot;
        TRY(join(world, condition->table, column->table, &cell));
        *is_met = passes(test, column, cell);
    }
    return LOGCTL_OK;
}

static logctl_status drop_unmet(struct condition *condition, struct world *world) {
    uint32_t *slots = slots_data(&condition->matches);
    size_t kept = 0;
    for (size_t i = 0; i < slots_count(&condition->matches); i++) {
        bool is_met;
        TRY(lc_condition_is_met(condition, world, slots[i], &is_met));
        slots[kept] = slots[i];
        kept += is_met;
    }
    condition->matches.buffer.size = kept * sizeof *slots;
    return LOGCTL_OK;
}

/* Clears the bits of the block's rows that fail the test. A string is checked only for presence. */
static void narrow_block(const struct test *test, const struct column *column, size_t block,
                         uint64_t rows[CHUNK_WORDS]) {
    const uint64_t *present = column_block(column, block);
    uint64_t inside[CHUNK_WORDS] = {0};
    bool is_negated = column->type == LOGCTL_STR || test->if_present;
    if (has_numbers(column) && !block_is_empty(present)) {
        kernels_for(column->width)
            ->in_range(inside, column_values(column, block), test->range,
                       column_block_slots(column, block));
        is_negated = test->is_negated;
    }
    for (size_t at = 0; at < CHUNK_WORDS; at++) {
        rows[at] &= (present[at] & (is_negated ? ~inside[at] : inside[at])) |
                    (test->if_absent ? ~present[at] : 0);
    }
}

static logctl_status test_all_rows(struct condition *condition, struct world *world) {
    const struct table *table = world_table(world, condition->table);
    bool blocks_decide = true;
    for (size_t i = 0; i < condition_size(condition); i++) {
        struct column *column = world_column(world, condition_test(condition, i)->key);
        TRY(column_fit(column, world_table(world, column->table)->slot_count));
        blocks_decide &= column->table == condition->table && column->type != LOGCTL_STR;
    }
    condition->matches.buffer.size = 0;
    for (size_t first = 0; first < table->slot_count; first += CHUNK) {
        size_t count = min_size(table->slot_count - first, CHUNK);
        uint64_t rows[CHUNK_WORDS] = {0};
        memcpy(rows, (const uint64_t *)table->live.data + first / 64, words_for(count) * 8);
        for (size_t i = 0; i < condition_size(condition) && !block_is_empty(rows); i++) {
            const struct test *test = condition_test(condition, i);
            const struct column *column = world_column(world, test->key);
            if (column->table == condition->table) {
                narrow_block(test, column, first / CHUNK, rows);
            }
        }
        TRY(block_is_empty(rows) ? LOGCTL_OK
                                 : lc_slots_add_marked(&condition->matches, rows, first, count));
    }
    return blocks_decide ? LOGCTL_OK : drop_unmet(condition, world);
}

/* Copies those of up to CHUNK slots whose cells pass the test, and returns the end of `out`. An
 * absent number counts as 0 here. */
static uint32_t *list_passing(const struct test *test, const struct column *column,
                              const uint32_t *slots, size_t count, uint32_t *out) {
    if (!has_numbers(column)) {
        for (size_t i = 0; i < count; i++) {
            *out = slots[i];
            out += passes(test, column, slots[i]);
        }
        return out;
    }
    union scratch values;
    uint64_t inside[CHUNK_WORDS];
    column_gather(column, 0, slots, count, &values);
    kernels_for(column->width)->in_range(inside, &values, test->range, count);
    for (size_t first = 0; first < count; first += 64) {
        uint64_t word = test->is_negated ? ~inside[first / 64] : inside[first / 64];
        for (word &= bits_below(count - first); word != 0; word &= word - 1) {
            *out++ = slots[first + bits_lowest(word)];
        }
    }
    return out;
}

static logctl_status test_changed_rows(struct condition *condition, struct world *world,
                                       struct slot_set *suspects) {
    TRY(lc_slot_set_fit(suspects, world_table(world, condition->table)->slot_count));
    bool has_changed = false;
    for (size_t i = 0; i < condition_size(condition); i++) {
        const struct test *test = condition_test(condition, i);
        const struct column *column = world_column(world, test->key);
        const struct slots *changed = &column->changes.slots;
        size_t count = column->revision == test->revision ? 0 : slots_count(changed);
        has_changed |= count > 0;
        for (size_t at = 0; at < count; at += CHUNK) {
            uint32_t slots[CHUNK];
            uint32_t *end = list_passing(test, column, slots_data(changed) + at,
                                         min_size(count - at, CHUNK), slots);
            for (uint32_t *slot = slots; slot < end; slot++) {
                TRY(join(world, column->table, condition->table, slot));
                if (*slot != NOT_FOUND) {
                    slot_set_add(suspects, *slot);
                }
            }
        }
    }
    if (!has_changed || suspects->added + slots_count(&condition->matches) == 0) {
        return LOGCTL_OK;
    }
    slot_set_add_all(suspects, slots_data(&condition->matches), slots_count(&condition->matches));
    TRY(lc_slot_set_list(suspects, &condition->matches));
    lc_slot_set_empty(suspects);
    return drop_unmet(condition, world);
}

/* Whether the journal of the tested keys holds all that has happened since the last update. It
 * shows a row's birth and death only if the row must have one of those keys. */
static bool journal_suffices(const struct condition *condition, const struct world *world) {
    const struct table *table = world_table(world, condition->table);
    bool shows_rows = condition->layout == table->layout;
    for (size_t i = 0; i < condition_size(condition); i++) {
        const struct test *test = condition_test(condition, i);
        const struct column *column = world_column(world, test->key);
        if (column->revision != test->revision && (column->revision != test->revision + 1 ||
                                                   !column->changes.any || column->changes.all)) {
            return false;
        }
        shows_rows |= column->table == condition->table && !test->if_absent;
    }
    return condition->started && shows_rows && condition->upheavals == world->upheavals &&
           (condition->renumberings == table->renumberings || condition->matches.buffer.size == 0);
}

logctl_status lc_condition_update(struct condition *condition, struct world *world,
                                  struct slot_set *scratch) {
    TRY(journal_suffices(condition, world) ? test_changed_rows(condition, world, scratch)
                                           : test_all_rows(condition, world));
    for (size_t i = 0; i < condition_size(condition); i++) {
        struct test *test = condition_test(condition, i);
        test->revision = world_column(world, test->key)->revision;
    }
    condition->started = true;
    condition->upheavals = world->upheavals;
    condition->renumberings = world_table(world, condition->table)->renumberings;
    condition->layout = world_table(world, condition->table)->layout;
    return LOGCTL_OK;
}

void lc_condition_free(struct condition *condition) {
    for (size_t i = 0; i < condition_size(condition); i++) {
        lc_buffer_free(&condition_test(condition, i)->text);
    }
    lc_buffer_free(&condition->tests);
    lc_buffer_free(&condition->matches.buffer);
}

logctl_status lc_rows_of_slots(const struct table *table, struct slots *slots,
                               struct buffer *memory, logctl_rows *rows) {
    size_t count = slots_count(slots);
    uint32_t *list = slots_data(slots);
    if (count > 1 && list[count - 1] >= table->sorted) {
        TRY(lc_table_sort(table, list, count, memory));
    }
    memory->size = 0;
    if (!table_has_names(table)) {
        TRY(buffer_reserve(memory, count * sizeof(uint64_t)));
        for (size_t i = 0; i < count; i++) {
            ((uint64_t *)memory->data)[i] = table_rid(table, list[i]);
        }
        *rows = (logctl_rows){.count = count, .rids = memory->data};
        return LOGCTL_OK;
    }
    TRY(buffer_resize(memory, count * sizeof(logctl_str)));
    for (size_t i = 0; i < count; i++) {
        logctl_str name = ((logctl_str *)memory->data)[i] = pool_at(&table->names, list[i]);
        TRY(buffer_append(memory, name.data, name.size));
    }
    point_strings(memory->data, count, (const char *)memory->data + count * sizeof(logctl_str));
    *rows = (logctl_rows){.count = count, .names = memory->data};
    return LOGCTL_OK;
}
