/* One tick's entry for a table or a key. encode_tick.c writes these, in the same order. */
#include "chunk.h"
#include "decimal.h"
#include "decode.h"

/* Reads a count, then that many increasing numbers below `limit`. */
static logctl_status read_slots(struct reading *reading, size_t limit, struct slots *slots) {
    uint32_t count;
    TRY(list_next(&reading->lists[LIST_CONTROL], &count));
    TRY(list_check(&reading->lists[LIST_SLOTS], count));
    TRY(buffer_reserve(&slots->buffer, count * sizeof(uint32_t)));
    uint32_t *slot = slots_data(slots);
    TRY(list_take(&reading->lists[LIST_SLOTS], count, slot));
    uint64_t next = 0;
    for (size_t i = 0; i < count; i++) {
        next += (uint64_t)slot[i] + 1;
        slot[i] = (uint32_t)(next - 1);
    }
    if (next > limit) {
        return FAIL(LOGCTL_E_DAMAGED, "a tick names a row that does not exist");
    }
    slots_end(slots, slot + count);
    return LOGCTL_OK;
}

static logctl_status read_strings(struct reading *reading, struct pool *pool) {
    struct list *text = &reading->lists[LIST_TEXT];
    uint32_t count;
    TRY(list_next(&reading->lists[LIST_CONTROL], &count));
    for (; count > 0; count--) {
        uint32_t size;
        TRY(list_next(&reading->lists[LIST_LENGTHS], &size));
        TRY(list_check(text, size));
        TRY(lc_pool_add(pool, (logctl_str){(const char *)text->planes[0] + text->at, size}));
        text->at += size;
    }
    return LOGCTL_OK;
}

static logctl_status read_rids(struct reading *reading, struct buffer *rids) {
    uint32_t count;
    TRY(list_next(&reading->lists[LIST_CONTROL], &count));
    TRY(list_check(&reading->lists[LIST_FRESH], count));
    TRY(buffer_reserve(rids, rids->size + count * sizeof(uint64_t)));
    TRY(list_take(&reading->lists[LIST_FRESH], count, buffer_end(rids)));
    reading->previous = kernels_for(8)->unsteps(buffer_end(rids), reading->previous, count);
    rids->size += count * sizeof(uint64_t);
    return LOGCTL_OK;
}

logctl_status lc_decode_table(struct reading *reading, struct world *world) {
    struct table *table = world_table(world, section_owner(reading->section));
    uint32_t compact;
    TRY(list_next(&reading->lists[LIST_CONTROL], &compact));
    if (compact != 0) {
        TRY(lc_table_compact(world, table));
    }
    TRY((table->flags & LOGCTL_STRING_RIDS) ? read_strings(reading, &table->names)
                                            : read_rids(reading, &table->rids));
    TRY(lc_table_extend(world, table));
    TRY(read_slots(reading, table->slot_count, &table->flips));
    lc_table_flip(table);
    return read_slots(reading, table->slot_count, &table->selected);
}

static logctl_status apply_fixes(struct reading *reading, struct column *column,
                                 const struct chunk *cells) {
    uint32_t count;
    TRY(list_next(&reading->lists[LIST_CONTROL], &count));
    for (uint64_t next = 0; count > 0; count--) {
        uint32_t gap;
        union scratch fix;
        TRY(list_next(&reading->lists[LIST_SLOTS], &gap));
        TRY(list_take(&reading->lists[LIST_FIXES], 1, &fix));
        next += (uint64_t)gap + 1;
        if (next > cells->total) {
            return FAIL(LOGCTL_E_DAMAGED, "a tick fixes a cell that does not exist");
        }
        size_t slot = cells->slots == NULL ? next - 1 : cells->slots[next - 1];
        const uint64_t one = 1;
        cells->kernels->add_marked((char *)column->levels[0].data + slot * column->width, &fix,
                                   &one, 1);
    }
    return LOGCTL_OK;
}

/* Bools and string numbers have a range, which later code relies on. */
static logctl_status check_range(const struct column *column, const struct chunk *cells) {
    if (column->type != LOGCTL_STR && column->type != LOGCTL_BOOL) {
        return LOGCTL_OK;
    }
    bool is_str = column->type == LOGCTL_STR;
    uint64_t highest = is_str ? column->strings.count : 1;
    bool bad = false;
    for (size_t i = 0; i < cells->total; i++) {
        size_t slot = cells->slots == NULL ? i : cells->slots[i];
        uint64_t value = value_load(column->levels[0].data, is_str ? 4 : 1, slot);
        bad |= value > highest || (value == 0 && is_str && bit_get(column->present.data, slot));
    }
    return bad ? FAIL(LOGCTL_E_DAMAGED, "a bool or string is out of range") : LOGCTL_OK;
}

static logctl_status finish_cells(struct reading *reading, struct column *column,
                                  const struct chunk *cells) {
    return column->scale > 0 ? apply_fixes(reading, column, cells) : check_range(column, cells);
}

static logctl_status read_arrivals(struct reading *reading, struct column *column,
                                   const struct slots *arrivals) {
    struct chunk chunk = chunks_of(column, arrivals);
    while (chunk_next(&chunk)) {
        union scratch values;
        union scratch unscaled;
        TRY(list_take(&reading->lists[LIST_FRESH], chunk.count, &values));
        reading->previous = chunk.kernels->unsteps(&values, reading->previous, chunk.count);
        if (column->scale > 0) {
            chunk.kernels->unscale(&unscaled, &values, decimal_power(column->scale), chunk.count);
        }
        chunk_store(&chunk, &column->levels[0], column->scale > 0 ? &unscaled : &values);
    }
    return finish_cells(reading, column, &chunk);
}

/* Adds the chunk's residuals to the highest level in use. */
static logctl_status add_residuals(struct reading *reading, const struct chunk *chunk, void *top) {
    struct list *list = &reading->lists[LIST_NONZERO];
    size_t bytes = (chunk->count + 7) / 8;
    size_t words = words_for(chunk->count);
    TRY(list_check(list, bytes));
    uint64_t nonzero[CHUNK / 64];
    nonzero[words - 1] = 0;
    memcpy(nonzero, list->planes[0] + list->at, bytes);
    list->at += bytes;
    nonzero[words - 1] &= UINT64_MAX >> (words * 64 - chunk->count);
    union scratch residuals;
    TRY(list_take(&reading->lists[LIST_RESIDUALS], lc_kernel_set()->count_bits(nonzero, words),
                  &residuals));
    chunk->kernels->add_marked(top, &residuals, nonzero, chunk->count);
    return LOGCTL_OK;
}

static logctl_status read_update(struct reading *reading, struct column *column,
                                 const struct slots *selected) {
    struct chunk chunk = chunks_of(column, selected);
    while (chunk_next(&chunk)) {
        union scratch scratch[2];
        union scratch scaled;
        if (selected != NULL && column->order == 1 && column->scale == 0) { /* in one pass */
            memset(scratch, 0, chunk.count * chunk.width);
            TRY(add_residuals(reading, &chunk, scratch));
            chunk.kernels->scatter_add(column->levels[0].data, scratch, chunk.slots + chunk.at,
                                       chunk.count);
            continue;
        }
        const void *above = NULL;
        /* Each level is the running sum of the one above it. */
        for (unsigned level = column->order; level-- > 0;) {
            void *loaded = chunk_load(&chunk, &column->levels[level], &scratch[level % 2]);
            void *sums = loaded;
            if (level == 0 && column->scale > 0) {
                sums = &scaled;
                chunk.kernels->scale(sums, loaded, decimal_power(column->scale), chunk.count);
            }
            if (above == NULL) {
                TRY(add_residuals(reading, &chunk, sums));
            } else {
                chunk.kernels->add(sums, above, chunk.count);
            }
            if (sums != loaded) {
                chunk.kernels->unscale(loaded, sums, decimal_power(column->scale), chunk.count);
            }
            chunk_store(&chunk, &column->levels[level], loaded);
            above = loaded;
        }
    }
    return finish_cells(reading, column, &chunk);
}

static logctl_status read_mode(struct column *column, uint32_t mode) {
    unsigned update = (mode >> MODE_UPDATE_SHIFT) & 3;
    unsigned scale = mode >> MODE_SCALE_SHIFT;
    bool is_float = column->type == LOGCTL_F32 || column->type == LOGCTL_F64;
    if (update > (column->width == 0 ? UPDATE_NONE : UPDATE_ALL) ||
        scale > (is_float ? MAX_SCALE : 0) ||
        (column->type != LOGCTL_STR && (mode & (MODE_STRINGS | MODE_SWEEP)) != 0)) {
        return FAIL(LOGCTL_E_DAMAGED, "a key's encoding does not suit its type");
    }
    column->update = update;
    column->revision++;
    return lc_column_predict(column, 1 + ((mode >> MODE_ORDER_SHIFT) & 7), scale);
}

logctl_status lc_decode_key(struct reading *reading, struct world *world, struct slots *room) {
    struct column *column = world_column(world, section_owner(reading->section));
    const struct table *table = world_table(world, column->table);
    uint32_t mode;
    TRY(list_next(&reading->lists[LIST_CONTROL], &mode));
    TRY(lc_column_fit(column, table->slot_count));
    TRY(read_mode(column, mode));
    if (mode & MODE_SWEEP) {
        TRY(lc_column_sweep(column));
    }
    if (mode & MODE_STRINGS) {
        TRY(read_strings(reading, &column->strings));
    }
    if (mode & MODE_TOGGLES_LISTED) {
        TRY(read_slots(reading, table->slot_count, &column->toggles));
    } else {
        column->toggles_flips = (mode & MODE_TOGGLES_FLIPS) != 0;
    }
    const struct slots *toggles = column_toggles(column, table);
    if (slots_count(toggles) > 0) {
        const struct slots *arrivals;
        TRY(lc_column_toggle(world, column, toggles, room, &arrivals));
        if (column->width > 0 && slots_count(arrivals) > 0) {
            TRY(read_arrivals(reading, column, arrivals));
        }
        column->hash += lc_column_hash(world, column, arrivals);
    }
    if (column->update != UPDATE_NONE) {
        const struct slots *selected = column->update == UPDATE_ALL ? NULL : &table->selected;
        column->hash -= selected == NULL ? column->hash : lc_column_hash(world, column, selected);
        TRY(read_update(reading, column, selected));
        column->hash += lc_column_hash(world, column, selected);
    }
    return LOGCTL_OK;
}
