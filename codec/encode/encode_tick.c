/* Writing one tick's entry for a table or a key. decode_tick.c reads these, in the same order. */
#include "decimal.h"
#include "encode.h"

/* Replay work per entry, and per cell reached through a list; a cell of a whole column is 1. */
enum { ENTRY_WORK = 80, LISTED_WORK = 10 };

static logctl_status put(struct section *section, enum list_id list, size_t number) {
    uint32_t narrow = (uint32_t)number;
    return buffer_append(&section->lists[list], &narrow, sizeof narrow);
}

/* Adds `count` elements to a list, and gives their place. */
static logctl_status extend(struct section *section, enum list_id id, size_t count, void **place) {
    struct buffer *list = &section->lists[id];
    size_t size = count * list_width(id, section->value_width);
    TRY(buffer_reserve(list, list->size + size));
    *place = buffer_end(list);
    list->size += size;
    return LOGCTL_OK;
}

static logctl_status begin_entry(struct segment *segment, uint32_t number, size_t value_width,
                                 uint32_t mode, struct section **section) {
    TRY(lc_segment_section(segment, number, value_width, section));
    TRY(put(*section, LIST_CONTROL, segment->header.tick_count - (*section)->next_index));
    (*section)->next_index = segment->header.tick_count + 1;
    segment->work += ENTRY_WORK;
    return put(*section, LIST_CONTROL, mode);
}

static logctl_status write_slots(struct section *section, const struct slots *slots) {
    const uint32_t *slot = slots_data(slots);
    size_t count = slots_count(slots);
    void *place;
    TRY(put(section, LIST_CONTROL, count));
    TRY(extend(section, LIST_SLOTS, count, &place));
    uint32_t *gaps = place;
    if (count > 0) {
        gaps[0] = slot[0];
    }
    for (size_t i = 1; i < count; i++) {
        gaps[i] = slot[i] - slot[i - 1] - 1;
    }
    return LOGCTL_OK;
}

static logctl_status write_strings(struct section *section, const struct pool *pool, size_t first,
                                   struct segment *segment) {
    TRY(put(section, LIST_CONTROL, pool->count - first));
    for (size_t i = first; i < pool->count; i++) {
        logctl_str string = pool_at(pool, i);
        segment->work += LISTED_WORK + string.size / 8;
        TRY(put(section, LIST_LENGTHS, string.size));
        TRY(buffer_append(&section->lists[LIST_TEXT], string.data, string.size));
    }
    return LOGCTL_OK;
}

static logctl_status write_steps(struct section *section, const void *values, size_t count) {
    void *place;
    TRY(extend(section, LIST_FRESH, count, &place));
    section->previous =
        kernels_for(section->value_width)->steps(place, values, section->previous, count);
    return LOGCTL_OK;
}

logctl_status lc_encode_table(struct encoder *encoder, logctl_table number, bool compact,
                              uint32_t first_new, struct segment *segment) {
    const struct table *table = world_table(&encoder->world, number);
    size_t added = table->slot_count - first_new;
    size_t listed = slots_count(&table->flips) + slots_count(&table->selected);
    if (!compact && added + listed == 0) {
        return LOGCTL_OK;
    }
    struct section *section;
    TRY(begin_entry(segment, table_section(number), sizeof(uint64_t), compact, &section));
    if (table->flags & LOGCTL_STRING_RIDS) {
        TRY(write_strings(section, &table->names, first_new, segment));
    } else {
        TRY(put(section, LIST_CONTROL, added));
        TRY(write_steps(section, (const uint64_t *)table->rids.data + first_new, added));
    }
    segment->work += added + listed;
    TRY(write_slots(section, &table->flips));
    return write_slots(section, &table->selected);
}

/* The decimals of one pass over cells that did not round-trip. */
struct fixes {
    size_t count;
    size_t next; /* the position after the latest */
};

/* Turns a chunk of floats into integers, and writes a fix for each that would not come back. */
static logctl_status scale_chunk(struct section *section, const struct chunk *chunk, unsigned scale,
                                 const void *values, union scratch *integers, struct fixes *fixes) {
    union scratch back;
    uint64_t wrong[CHUNK / 64];
    chunk->kernels->scale(integers, values, decimal_power(scale), chunk->count);
    chunk->kernels->unscale(&back, integers, decimal_power(scale), chunk->count);
    size_t count = chunk->kernels->differ(wrong, values, &back, chunk->count);
    if (count == 0) {
        return LOGCTL_OK;
    }
    union scratch differences;
    void *place;
    chunk->kernels->subtract(&differences, values, &back, chunk->count);
    TRY(extend(section, LIST_FIXES, count, &place));
    chunk->kernels->pack_marked(place, &differences, wrong, chunk->count);
    for (size_t base = 0; base < chunk->count; base += 64) {
        for (uint64_t word = wrong[base / 64]; word != 0; word &= word - 1) {
            size_t at = chunk->at + base + (size_t)__builtin_ctzll(word);
            TRY(put(section, LIST_SLOTS, at - fixes->next));
            fixes->next = at + 1;
        }
    }
    fixes->count += count;
    return LOGCTL_OK;
}

static logctl_status finish_fixes(struct section *section, const struct column *column,
                                  struct tuner *tuner, const struct fixes *fixes, size_t cells) {
    if (fixes->count > cells / 8) {
        tuner->scale_known = false;
    }
    return column->scale > 0 ? put(section, LIST_CONTROL, fixes->count) : LOGCTL_OK;
}

static logctl_status write_arrivals(struct section *section, struct column *column,
                                    struct column_staging *staging, const struct slots *arrivals) {
    struct fixes fixes = {0};
    struct chunk chunk = chunks_of(column, arrivals);
    while (chunk_next(&chunk)) {
        union scratch gathered;
        union scratch integers;
        const void *values = lc_patched_load(staged_values(staging, column), &chunk, &gathered);
        chunk_store(&chunk, &column->levels[0], values);
        if (column->scale > 0) {
            TRY(scale_chunk(section, &chunk, column->scale, values, &integers, &fixes));
            values = &integers;
        }
        TRY(write_steps(section, values, chunk.count));
    }
    return finish_fixes(section, column, &staging->tuner, &fixes, chunk.total);
}

static logctl_status write_residuals(struct section *section, const struct chunk *chunk,
                                     const union scratch *residuals) {
    static const union scratch zeros;
    uint64_t nonzero[CHUNK / 64];
    void *place;
    size_t count = chunk->kernels->differ(nonzero, residuals, &zeros, chunk->count);
    TRY(buffer_append(&section->lists[LIST_NONZERO], nonzero, (chunk->count + 7) / 8));
    TRY(extend(section, LIST_RESIDUALS, count, &place));
    chunk->kernels->pack_marked(place, residuals, nonzero, chunk->count);
    return LOGCTL_OK;
}

/* With `row_hashes`, one for each selected slot, it also updates the column's hash. */
static logctl_status write_update(struct section *section, struct column *column,
                                  struct column_staging *staging, const struct slots *selected,
                                  const uint64_t *row_hashes) {
    struct fixes fixes = {0};
    struct chunk chunk = chunks_of(column, selected);
    while (chunk_next(&chunk)) {
        union scratch gathered[2];
        union scratch integers[2];
        union scratch residuals;
        const void *next = lc_patched_load(staged_values(staging, column), &chunk, &gathered[0]);
        void *old = chunk_load(&chunk, &column->levels[0], &gathered[1]);
        if (row_hashes != NULL) { /* the terms of absent cells cancel */
            const uint64_t *rows = row_hashes + chunk.at;
            column->hash += chunk.kernels->hash(next, rows, column->key_hash, chunk.count) -
                            chunk.kernels->hash(old, rows, column->key_hash, chunk.count);
        }
        if (column->scale > 0) {
            TRY(scale_chunk(section, &chunk, column->scale, next, &integers[0], &fixes));
            chunk.kernels->scale(&integers[1], old, decimal_power(column->scale), chunk.count);
            chunk.kernels->subtract(&residuals, &integers[0], &integers[1], chunk.count);
            memcpy(old, next, chunk.count * chunk.width);
        } else {
            chunk.kernels->subtract(&residuals, next, old, chunk.count);
        }
        chunk_store(&chunk, &column->levels[0], old);
        for (unsigned level = 1; level < column->order; level++) {
            old = chunk_load(&chunk, &column->levels[level], &gathered[1]);
            chunk.kernels->subtract(&residuals, &residuals, old, chunk.count);
            chunk_store(&chunk, &column->levels[level], old);
        }
        TRY(write_residuals(section, &chunk, &residuals));
    }
    return finish_fixes(section, column, &staging->tuner, &fixes, chunk.total);
}

static uint32_t toggle_mode(const struct column *column, const struct table *table) {
    if (slots_count(&column->toggles) == 0) {
        return 0;
    }
    return slots_equal(&column->toggles, &table->flips) ? MODE_TOGGLES_FLIPS : MODE_TOGGLES_LISTED;
}

logctl_status lc_encode_key(struct encoder *encoder, logctl_key key, bool sweep, uint32_t first_new,
                            const struct slots *arrivals, struct segment *segment) {
    const struct world *world = &encoder->world;
    struct column *column = world_column(world, key);
    struct column_staging *staging = column_staging(encoder, key);
    const struct table *table = world_table(world, column->table);
    const struct slots *selected = column->update == UPDATE_ALL ? NULL : &table->selected;
    uint32_t mode = toggle_mode(column, table) | (uint32_t)column->update << MODE_UPDATE_SHIFT |
                    (first_new < column->strings.count ? MODE_STRINGS : 0) |
                    (sweep ? MODE_SWEEP : 0);
    if (mode == 0) {
        return LOGCTL_OK;
    }
    struct tuner *tuner = &staging->tuner;
    unsigned order = column->order;
    if (column->update != UPDATE_NONE) {
        TRY(lc_tuner_observe(tuner, column, staged_values(staging, column), selected));
        order = tuner->order > 0 ? tuner->order : 1;
    }
    lc_tuner_find_scale(tuner, column, staged_values(staging, column),
                        column->update != UPDATE_NONE ? selected : arrivals);
    TRY(lc_column_predict(column, order, tuner->scale));
    mode |= (column->order - 1) << MODE_ORDER_SHIFT | column->scale << MODE_SCALE_SHIFT;

    struct section *section;
    TRY(begin_entry(segment, key_section(key), column->width, mode, &section));
    size_t before = section->lists[LIST_FRESH].size + section->lists[LIST_RESIDUALS].size;
    if (mode & MODE_STRINGS) {
        TRY(write_strings(section, &column->strings, first_new, segment));
    }
    if (mode & MODE_TOGGLES_LISTED) {
        TRY(write_slots(section, &column->toggles));
    }
    if (column->width > 0 && slots_count(arrivals) > 0) {
        TRY(write_arrivals(section, column, staging, arrivals));
    }
    if (segment->header.kind != RECORD_KEYFRAME) { /* whose cells are in the hash already */
        column->hash += lc_column_hash(world, column, arrivals);
    }
    segment->work += 2 * slots_count(&column->toggles);
    if (column->update != UPDATE_NONE) {
        if (selected != NULL && column->type != LOGCTL_STR) {
            TRY(write_update(section, column, staging, selected, encoder->selected_hashes.data));
        } else {
            column->hash -= selected ? lc_column_hash(world, column, selected) : column->hash;
            TRY(write_update(section, column, staging, selected, NULL));
            column->hash += lc_column_hash(world, column, selected);
        }
        segment->work +=
            selected == NULL ? column->slot_count : LISTED_WORK * slots_count(selected);
    }
    segment->bytes +=
        section->lists[LIST_FRESH].size + section->lists[LIST_RESIDUALS].size - before;
    return LOGCTL_OK;
}
