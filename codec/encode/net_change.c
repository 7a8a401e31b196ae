/* The writes are replayed in order into scratch, which is then compared with the column. If they
 * are many, the scratch has a place for every slot. If they are few, it has one for each slot that
 * was written, in slot order. Either way a frame and a list of changes give the same result. */
#include "net_change.h"

#include "chunk.h"

enum { LEAST_FILLED = 1 << 14 }; /* in a smaller table, a reader is better told of each cell */
enum { WRITES_AHEAD = 3 };

struct replay_of_writes {
    const struct table_staging *rows;
    struct key_staging *staging;
    struct column *column;
    struct net_scratch *scratch;
    struct net_change *net;
    bool by_slot;
    const void *values; /* by slot or by rank; of the written places only */
    uint64_t *present, *written;
};

static const struct column_write *column_writes(const struct key_staging *staging, size_t *count) {
    *count = staging->columns.size / sizeof(struct column_write);
    return staging->columns.data;
}

/* Most strings are what they were, which is cheaper to see than to look up. So `number` comes with
 * what the cell has. */
static ALWAYS_INLINE logctl_status string_number(struct pool *strings, logctl_str string,
                                                 uint32_t *number) {
    if (*number == 0 || !str_equal(pool_at(strings, *number - 1), string)) {
        TRY(lc_pool_find(strings, string, true, number));
        ++*number;
    }
    return LOGCTL_OK;
}

/* `sizes` is followed by the text. */
static logctl_status number_strings(struct column *column, const struct row_list *list,
                                    const uint64_t *mask, const uint32_t *sizes,
                                    uint32_t *numbers) {
    const size_t count = list->count;
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = row_list_slot(list, i);
        numbers[i] = ((const uint32_t *)column_values(column, slot / CHUNK))[slot % CHUNK];
    }
    const char *text = (const char *)(sizes + count);
    for (size_t i = 0; i < count; text += sizes[i++]) {
        if (mask == NULL || bit_get(mask, i)) {
            TRY(string_number(&column->strings, (logctl_str){text, sizes[i]}, &numbers[i]));
        } else {
            numbers[i] = 0;
        }
    }
    return LOGCTL_OK;
}

/* Gives a column write's mask, and its values as the column stores them. */
static logctl_status open_write(const struct replay_of_writes *replay,
                                const struct column_write *write, const uint64_t **mask,
                                const void **values) {
    const struct row_list *list = row_list_at(&replay->rows->lists, write->list);
    *mask = write->op->a % 2 == 1 ? (const uint64_t *)(write->op + 1) : NULL;
    *values = (const uint64_t *)(write->op + 1) + (*mask != NULL ? words_for(list->count) : 0);
    double precision = replay->staging->info->precision;
    if (replay->column->type != LOGCTL_STR && precision == 0) {
        return LOGCTL_OK;
    }
    TRY(buffer_reserve(&replay->scratch->converted, list->count * replay->column->width));
    if (precision != 0) {
        kernels_for(replay->column->width)
            ->round(replay->scratch->converted.data, *values, precision, list->count);
        *values = replay->scratch->converted.data;
        return LOGCTL_OK;
    }
    const uint32_t *sizes = *values;
    *values = replay->scratch->converted.data;
    return number_strings(replay->column, list, *mask, sizes, replay->scratch->converted.data);
}

static ALWAYS_INLINE void put_cells(const struct replay_of_writes *replay,
                                    const struct cell_write *cells, size_t count, size_t width) {
    const struct slot_set set = replay->scratch->set;
    const bool by_slot = replay->by_slot;
    void *values = replay->scratch->values.data;
    uint64_t *present = replay->present;
    uint64_t *written = replay->written;
    for (const struct cell_write *cell = cells; cell < cells + count; cell++) {
        size_t place = by_slot ? cell->slot : slot_set_rank(&set, cell->slot);
        value_store(values, width, place, cell->as.bits);
        bit_put(present, place, cell->present);
        if (by_slot) {
            bit_set(written, place);
        }
    }
}

/* Gives a single cell's value the form in which the column stores it. */
static logctl_status convert_cell(const struct replay_of_writes *replay, struct cell_write *cell) {
    struct column *column = replay->column;
    if (column->type == LOGCTL_STR) {
        const struct op *op = cell->as.string;
        uint32_t number = (uint32_t)column_bits(column, cell->slot);
        TRY(string_number(&column->strings, (logctl_str){(const char *)(op + 1), op->b}, &number));
        cell->as.bits = number;
        return LOGCTL_OK;
    }
    union {
        uint32_t narrow;
        uint64_t wide;
    } value;
    value_store(&value, column->width, 0, cell->as.bits);
    kernels_for(column->width)->round(&value, &value, replay->staging->info->precision, 1);
    cell->as.bits = value_load(&value, column->width, 0);
    return LOGCTL_OK;
}

static logctl_status replay_cells(const struct replay_of_writes *replay, size_t from, size_t to) {
    if (from == to) {
        return LOGCTL_OK;
    }
    struct cell_write *cells = (struct cell_write *)replay->staging->cells.data + from;
    bool converts = replay->column->type == LOGCTL_STR || replay->staging->info->precision != 0;
    for (size_t i = 0; converts && i < to - from; i++) {
        TRY(cells[i].present ? convert_cell(replay, &cells[i]) : LOGCTL_OK);
    }
    if (replay->column->width == 4) {
        put_cells(replay, cells, to - from, 4);
    } else {
        put_cells(replay, cells, to - from, replay->column->width);
    }
    return LOGCTL_OK;
}

static void replay_by_slot(const struct replay_of_writes *replay, const struct row_list *list,
                           const uint64_t *mask, const void *in) {
    size_t width = replay->column->width;
    char *out = replay->scratch->values.data;
    if (width > 0 && list->first == NOT_FOUND) {
        kernels_for(width)->place(out, in, slots_data(&list->slots), list->groups.data,
                                  list->count);
    } else if (width > 0 && replay->values == out) {
        memcpy(out + list->first * width, in, list->count * width);
    }
    if (!replay->staging->is_covering) {
        lc_row_list_mark(list, mask, replay->present);
        lc_row_list_mark(list, NULL, replay->written);
    }
}

static logctl_status rank_list(struct net_scratch *scratch, const struct row_list *list) {
    scratch->ranks.buffer.size = 0;
    TRY(slots_reserve(&scratch->ranks, list->count));
    for (size_t i = 0; i < list->count; i++) {
        slots_data(&scratch->ranks)[i] = slot_set_rank(&scratch->set, row_list_slot(list, i));
    }
    return LOGCTL_OK;
}

static logctl_status replay_by_rank(const struct replay_of_writes *replay,
                                    const struct row_list *list, const uint64_t *mask,
                                    const void *in) {
    struct net_scratch *scratch = replay->scratch;
    TRY(scratch->ranked == list ? LOGCTL_OK : rank_list(scratch, list));
    const uint32_t *ranks = slots_data(&scratch->ranks);
    if (replay->column->width > 0) {
        kernels_for(replay->column->width)->scatter(scratch->values.data, in, ranks, list->count);
    }
    if (scratch->ranked == list && mask == NULL) {
        bits_fill(replay->present, slots_count(&scratch->sorted));
        return LOGCTL_OK;
    }
    for (size_t i = 0; i < list->count; i++) {
        bit_put(replay->present, ranks[i], mask == NULL || bit_get(mask, i));
    }
    return LOGCTL_OK;
}

/* Whether the key's only write is a column of all the slots in their order. */
static bool is_one_run(const struct replay_of_writes *replay) {
    size_t count;
    const struct column_write *writes = column_writes(replay->staging, &count);
    const struct row_list *list =
        count == 1 ? row_list_at(&replay->rows->lists, writes->list) : NULL;
    return list != NULL && replay->staging->cells.size == 0 && list->first == 0 &&
           list->count == replay->column->slot_count;
}

/* Short columns lie among those of other keys, where the CPU does not see them coming. */
static void prefetch_write(const struct replay_of_writes *replay,
                           const struct column_write *write) {
    size_t size = row_list_at(&replay->rows->lists, write->list)->count * replay->column->width;
    prefetch_all(write->op, 0, sizeof *write->op + min_size(size, PREFETCH_DISTANCE));
}

static logctl_status replay_writes(struct replay_of_writes *replay) {
    size_t count;
    size_t done = 0;
    size_t cell_count = replay->staging->cells.size / sizeof(struct cell_write);
    const struct column_write *writes = column_writes(replay->staging, &count);
    for (size_t n = 0; n < count; done = writes[n++].cells_before) {
        const struct row_list *list = row_list_at(&replay->rows->lists, writes[n].list);
        const uint64_t *mask;
        const void *values;
        if (n + WRITES_AHEAD < count) {
            prefetch_write(replay, &writes[n + WRITES_AHEAD]);
        }
        TRY(replay_cells(replay, done, writes[n].cells_before));
        TRY(open_write(replay, &writes[n], &mask, &values));
        if (!replay->by_slot) {
            TRY(replay_by_rank(replay, list, mask, values));
            continue;
        }
        if (is_one_run(replay)) {
            replay->values = values; /* they lie by slot already */
        }
        replay_by_slot(replay, list, mask, values);
    }
    const uint64_t *covered = replay->rows->lists.covered.data;
    for (size_t at = 0,
                words = replay->staging->is_covering ? words_for(replay->column->slot_count) : 0;
         at < words; at++) {
        replay->present[at] |= covered[at];
        replay->written[at] |= covered[at];
    }
    TRY(replay_cells(replay, done, cell_count));
    const struct slots *deletions = &replay->rows->deletions;
    const struct slot_set set = replay->scratch->set;
    for (size_t i = 0, end = slots_count(deletions); i < end; i++) {
        uint32_t slot = slots_data(deletions)[i];
        if (replay->by_slot || slot_set_has(&set, slot)) {
            bit_clear(replay->present, replay->by_slot ? slot : slot_set_rank(&set, slot));
        }
    }
    return LOGCTL_OK;
}

/* Empties the scratch, with room for so many places and for a group that ends beyond them. */
static logctl_status prepare(struct replay_of_writes *replay, size_t places) {
    struct net_scratch *scratch = replay->scratch;
    size_t bytes = (places / CHUNK + 2) * PRESENCE_BYTES;
    scratch->present.size = scratch->written.size = 0;
    TRY(buffer_reserve(&scratch->values, (places + 128) * replay->column->width));
    TRY(buffer_resize(&scratch->present, bytes));
    TRY(buffer_resize(&scratch->written, bytes));
    replay->values = scratch->values.data;
    replay->present = scratch->present.data;
    replay->written = scratch->written.data;
    return LOGCTL_OK;
}

static logctl_status keep_marked(struct buffer *out, const void *in, size_t width,
                                 const uint64_t *bits, size_t count) {
    size_t marked = kernel_set()->count_bits(bits, words_for(count));
    if (marked > 0 && width > 0) {
        TRY(buffer_reserve(out, out->size + marked * width + VECTOR_SLACK));
        kernels_for(width)->squeeze(buffer_end(out), in, bits, count);
        out->size += marked * width;
    }
    return LOGCTL_OK;
}

/* Lists the written cells of a block whose values differ, until too many do. NULL means all. */
static logctl_status find_updates(const struct replay_of_writes *replay, size_t block,
                                  const uint64_t *written) {
    const struct column *column = replay->column;
    struct net_change *net = replay->net;
    const char *values = (const char *)replay->values + block * CHUNK * column->width;
    size_t count = column_block_slots(column, block);
    uint64_t marks[CHUNK_WORDS];
    size_t differing =
        kernels_for(column->width)->differ(marks, values, column_values(column, block), count);
    if (differing > 0 && written != NULL) {
        for (size_t at = 0; at < words_for(count); at++) {
            marks[at] &= written[at];
        }
        differing = kernel_set()->count_bits(marks, words_for(count));
    }
    if (differing == 0) {
        return LOGCTL_OK;
    }
    if ((slots_count(&net->updated) + differing) * SPARSE_BELOW >= column->slot_count) {
        net->update = UPDATE_ALL;
        return LOGCTL_OK;
    }
    TRY(lc_slots_add_marked(&net->updated, marks, block * CHUNK, count));
    return keep_marked(&replay->scratch->updates, values, column->width, marks, count);
}

/* Leaves `present` with the cells that stay, and `written` with those of them that were written. */
static logctl_status compare_block(const struct replay_of_writes *replay, size_t block) {
    const struct column *column = replay->column;
    struct net_change *change = replay->net;
    const uint64_t *was = column_block(column, block);
    uint64_t *is = replay->present + block * CHUNK_WORDS;
    uint64_t *written = replay->written + block * CHUNK_WORDS;
    const char *values = (const char *)replay->values + block * CHUNK * column->width;
    size_t count = column_block_slots(column, block);
    uint64_t toggles[CHUNK_WORDS];
    uint64_t marks[CHUNK_WORDS];
    for (size_t at = 0; at < CHUNK_WORDS; at++) {
        toggles[at] = is[at] ^ was[at];
        marks[at] = is[at] & ~was[at];
        is[at] &= was[at];
        written[at] &= is[at];
    }
    if (!block_is_empty(toggles)) {
        TRY(lc_slots_add_marked(&change->toggles, toggles, block * CHUNK, count));
        TRY(keep_marked(&replay->scratch->arrivals, values, column->width, marks, count));
    }
    return change->update == UPDATE_ALL || column->width == 0 || block_is_empty(written)
               ? LOGCTL_OK
               : find_updates(replay, block, written);
}

/* A simulation mostly writes a whole column, to which no cell comes and from which none goes. That
 * needs no bitmaps. */
static bool is_full_column(const struct replay_of_writes *replay) {
    const struct column *column = replay->column;
    const struct column_write *write = replay->staging->columns.data;
    return (column->present_count == column->slot_count ||
            (column->present_count == 0 && column->slot_count >= LEAST_FILLED)) &&
           is_one_run(replay) && write->op->a % 2 == 0 &&
           slots_count(&replay->rows->deletions) == 0;
}

static logctl_status find_in_full_column(struct replay_of_writes *replay) {
    const struct column *column = replay->column;
    const uint64_t *mask;
    TRY(open_write(replay, replay->staging->columns.data, &mask, &replay->values));
    replay->net->fills = column->present_count == 0;
    for (size_t block = 0; !replay->net->fills && replay->net->update == UPDATE_NONE &&
                           column->width > 0 && block < column_block_count(column);
         block++) {
        TRY(find_updates(replay, block, NULL));
    }
    return LOGCTL_OK;
}

static logctl_status find_by_slot(struct replay_of_writes *replay) {
    const struct column *column = replay->column;
    TRY(prepare(replay, column->slot_count));
    for (size_t block = 0; !replay->staging->cleared && block < column_block_count(column);
         block++) {
        memcpy(replay->present + block * CHUNK_WORDS, column_block(column, block), PRESENCE_BYTES);
    }
    TRY(replay_writes(replay));
    replay->net->fills = column->present_count == 0 && column->slot_count >= LEAST_FILLED &&
                         kernel_set()->count_bits(replay->present, words_for(column->slot_count)) ==
                             column->slot_count;
    for (size_t block = 0; !replay->net->fills && block < column_block_count(column); block++) {
        TRY(compare_block(replay, block));
    }
    return LOGCTL_OK;
}

/* Lists the slots that the writes touch. A table's keys often share one list, so that is kept. */
static logctl_status sort_slots(const struct replay_of_writes *replay, uint64_t step) {
    struct net_scratch *scratch = replay->scratch;
    const struct key_staging *staging = replay->staging;
    const struct slots *deletions = &replay->rows->deletions;
    size_t count;
    const struct column_write *writes = column_writes(staging, &count);
    bool is_one_list =
        count == 1 && staging->cells.size == 0 && !staging->cleared && slots_count(deletions) == 0;
    const struct row_list *only =
        is_one_list ? row_list_at(&replay->rows->lists, writes->list) : NULL;
    if (only != NULL && scratch->ranked == only && scratch->ranked_at == step) {
        return LOGCTL_OK;
    }
    scratch->ranked = NULL;
    lc_slot_set_empty(&scratch->set);
    TRY(lc_slot_set_fit(&scratch->set, replay->column->slot_count));
    if (staging->cleared) {
        TRY(lc_column_list(replay->column, &scratch->sorted));
        slot_set_add_all(&scratch->set, slots_data(&scratch->sorted),
                         slots_count(&scratch->sorted));
    }
    for (size_t n = 0; n < count; n++) {
        const struct row_list *list = row_list_at(&replay->rows->lists, writes[n].list);
        for (size_t i = 0; i < list->count; i++) {
            slot_set_add(&scratch->set, row_list_slot(list, i));
        }
    }
    const struct cell_write *cells = staging->cells.data;
    for (size_t i = 0; i < staging->cells.size / sizeof *cells; i++) {
        slot_set_add(&scratch->set, cells[i].slot);
    }
    for (size_t i = 0; i < slots_count(deletions); i++) {
        if (column_has(replay->column, slots_data(deletions)[i])) {
            slot_set_add(&scratch->set, slots_data(deletions)[i]);
        }
    }
    TRY(lc_slot_set_list(&scratch->set, &scratch->sorted));
    TRY(only == NULL ? LOGCTL_OK : rank_list(scratch, only));
    scratch->ranked = only;
    scratch->ranked_at = step;
    return LOGCTL_OK;
}

static logctl_status find_by_rank(struct replay_of_writes *replay, uint64_t step) {
    const struct column *column = replay->column;
    struct net_scratch *scratch = replay->scratch;
    struct net_change *change = replay->net;
    TRY(sort_slots(replay, step));
    size_t total = slots_count(&scratch->sorted);
    TRY(prepare(replay, total));
    TRY(replay_writes(replay));
    for (size_t first = 0; first < total; first += CHUNK) {
        const uint32_t *slots = slots_data(&scratch->sorted) + first;
        const char *values = (const char *)replay->values + first * column->width;
        const uint64_t *is = replay->present + first / 64;
        size_t count = min_size(total - first, CHUNK);
        uint64_t toggles[CHUNK_WORDS];
        uint64_t arrivals[CHUNK_WORDS];
        uint64_t differs[CHUNK_WORDS] = {0};
        uint64_t staying = 0;
        lc_column_gather_presence(column, slots, count, toggles);
        for (size_t at = 0; at < words_for(count); at++) {
            staying |= toggles[at] & is[at];
        }
        if (column->width > 0 && staying != 0) {
            union scratch old;
            column_gather(column, 0, slots, count, &old);
            kernels_for(column->width)->differ(differs, values, &old, count);
        }
        for (size_t at = 0; at < words_for(count); at++) {
            differs[at] &= toggles[at] & is[at];
            arrivals[at] = is[at] & ~toggles[at];
            toggles[at] ^= is[at];
        }
        TRY(keep_marked(&change->toggles.buffer, slots, sizeof *slots, toggles, count));
        TRY(keep_marked(&scratch->arrivals, values, column->width, arrivals, count));
        TRY(keep_marked(&change->updated.buffer, slots, sizeof *slots, differs, count));
        TRY(keep_marked(&scratch->updates, values, column->width, differs, count));
    }
    return LOGCTL_OK;
}

static bool has_many_writes(const struct key_staging *staging, const struct column *column) {
    size_t writes = staging->column_cells + staging->cells.size / sizeof(struct cell_write) +
                    (staging->cleared ? column->present_count : 0);
    return writes * SPARSE_BELOW >= column->slot_count;
}

static struct replay_of_writes replay_for(const struct staging *staging, logctl_key key) {
    struct column *column = world_column(&staging->world, key);
    return (struct replay_of_writes){.rows = table_staging(staging, column->table),
                                     .staging = key_staging(staging, key),
                                     .column = column,
                                     .by_slot = has_many_writes(key_staging(staging, key), column)};
}

logctl_status lc_net_change_prepare(struct staging *staging, logctl_key key) {
    struct replay_of_writes replay = replay_for(staging, key);
    struct row_lists *lists = &table_staging(staging, replay.column->table)->lists;
    size_t count;
    const struct column_write *writes = column_writes(replay.staging, &count);
    bool covers = count > 0 && count == slots_count(&lists->of_step) && replay.by_slot &&
                  !is_full_column(&replay);
    for (size_t n = 0; covers && n < count; n++) {
        covers = writes[n].list == slots_data(&lists->of_step)[n] && writes[n].op->a % 2 == 0 &&
                 writes[n].cells_before == writes->cells_before;
    }
    replay.staging->is_covering = covers;
    return covers ? lc_row_lists_cover(lists, replay.column->slot_count) : LOGCTL_OK;
}

logctl_status lc_net_change(const struct staging *staging, logctl_key key,
                            struct net_scratch *scratch, struct net_change *net) {
    struct replay_of_writes replay = replay_for(staging, key);
    replay.scratch = scratch;
    replay.net = net;
    net->update = UPDATE_NONE;
    net->fills = false;
    scratch->updates.size = scratch->arrivals.size = 0;
    if (is_full_column(&replay)) {
        TRY(find_in_full_column(&replay));
    } else {
        TRY(replay.by_slot ? find_by_slot(&replay) : find_by_rank(&replay, staging->step_serial));
    }
    if (net->update == UPDATE_ALL) {
        net->updated.buffer.size = 0;
    } else if (slots_count(&net->updated) > 0) {
        net->update = UPDATE_LISTED;
    }
    net->values = net->update == UPDATE_ALL || net->fills ? replay.values : scratch->updates.data;
    net->taken = replay.written;
    net->staying = replay.present;
    net->arrivals = scratch->arrivals.data;
    return LOGCTL_OK;
}

void lc_net_scratch_free(struct net_scratch *scratch) {
    FREE_BUFFERS(&scratch->values, &scratch->present, &scratch->written, &scratch->converted,
                 &scratch->updates, &scratch->arrivals, &scratch->sorted.buffer,
                 &scratch->ranks.buffer);
    lc_slot_set_free(&scratch->set);
}
