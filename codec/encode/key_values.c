#include "key_values.h"

#include "chunk.h"
#include "decimal.h"

/* Replay work per cell reached through a list; a cell of a whole column is 1. */
enum { LISTED_WORK = 10 };
enum { SAMPLED_CHUNKS = 64 * CHUNK }; /* the tuner hears of one chunk in so many cells */

logctl_status lc_encode_slots(struct section *section, const struct slots *slots,
                              struct packer *packer) {
    const uint32_t *slot = slots_data(slots);
    for (size_t at = 0; at < slots_count(slots); at += CHUNK, slot += CHUNK) {
        void *place;
        size_t count = min_size(slots_count(slots) - at, CHUNK);
        TRY(list_extend(section, LIST_SLOTS, count, packer, &place));
        uint32_t *restrict gaps = place;
        gaps[0] = at == 0 ? slot[0] : slot[0] - slot[-1] - 1;
        for (size_t i = 1; i < count; i++) {
            gaps[i] = slot[i] - slot[i - 1] - 1;
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_encode_strings(struct section *section, const struct pool *pool, size_t first,
                                struct packer *packer) {
    for (size_t i = first; i < pool->count; i++) {
        logctl_str string = pool_at(pool, i);
        TRY(list_put(section, LIST_LENGTHS, string.size));
        TRY(list_append(section, LIST_TEXT, string.data, string.size, packer));
    }
    return LOGCTL_OK;
}

/* Of the values, `present` are those of cells, and the others are zeros. */
static void widen(struct value_writer *writer, const void *values, size_t count, size_t present) {
    const struct column *column = writer->column;
    if (column_has_numbers(column)) {
        const struct kernels *kernels = kernels_for(column->width);
        uint64_t flip = column_flip(column);
        uint64_t bias = column_bias(column);
        bool has_zero = bias == 0 && writer->extremes.least <= 0 && writer->extremes.greatest >= 0;
        if (kernels->widen(&writer->extremes, values, flip, bias, present < count && !has_zero,
                           count) > count - present) {
            kernels->widen(&writer->extremes, lc_zero_block, flip, bias, false, 1);
        }
        writer->value_count += present;
    }
}

/* Appends the marked numbers that are not zero, and unmarks the others. */
static inline logctl_status put_nonzero(struct value_writer *writer, enum list_id id,
                                        const void *numbers, uint64_t *marks, size_t count) {
    void *place;
    TRY(list_extend(writer->section, id, count, writer->packer, &place));
    size_t kept = kernels_for(writer->column->width)->squeeze_nonzero(place, numbers, marks, count);
    list_retract(writer->section, id, count - kept);
    writer->costs.bytes += kept * writer->column->width;
    return LOGCTL_OK;
}

/* Turns floats into integers, and writes a fix for each that would not come back. `at` is the
 * position of the first. */
static logctl_status scale_values(struct value_writer *writer, const void *values, size_t at,
                                  size_t count, union scratch *integers) {
    const struct kernels *kernels = kernels_for(writer->column->width);
    double power = decimal_power(writer->column->predictor.scale);
    union scratch back;
    union scratch fixes;
    uint64_t wrong[CHUNK_WORDS];
    kernels->scale(integers, values, power, count);
    kernels->unscale(&back, integers, power, count);
    if (kernels->differ(wrong, values, &back, count) == 0) {
        return LOGCTL_OK;
    }
    kernels->encode(&fixes, &(struct levels){.latest = &back, .order = 1}, values, count);
    TRY(put_nonzero(writer, LIST_FIXES, &fixes, wrong, count));
    for (size_t base = 0; base < count; base += 64) {
        for (uint64_t word = wrong[base / 64]; word != 0; word &= word - 1) {
            size_t place = at + base + bits_lowest(word);
            TRY(list_put(writer->section, LIST_JUMPS, place - writer->next_fix));
            writer->next_fix = place + 1;
            writer->costs.fixes++;
        }
    }
    return LOGCTL_OK;
}

/* Writes the marked ones of up to CHUNK arriving values, or with NULL all. The others are zeros. */
static logctl_status write_fresh(struct value_writer *writer, const void *values,
                                 const uint64_t *marks, size_t at, size_t count) {
    const struct kernels *kernels = kernels_for(writer->column->width);
    size_t marked = marks == NULL ? count : kernel_set()->count_bits(marks, words_for(count));
    union scratch rooms[2];
    widen(writer, values, count, marked);
    if (writer->column->predictor.scale > 0) {
        TRY(scale_values(writer, values, at, count, rooms));
        values = rooms;
    }
    if (marked < count) {
        kernels->squeeze(&rooms[1], values, marks, count);
        values = &rooms[1];
    }
    void *place;
    TRY(list_extend(writer->section, LIST_FRESH, marked, writer->packer, &place));
    writer->section->previous = kernels->steps(place, values, writer->section->previous, marked);
    writer->costs.bytes += marked * writer->column->width;
    return LOGCTL_OK;
}

/* Makes `next` the chunk's values. A cell that is not `staying` is about to leave or is absent, so
 * whatever is predicted for it will do. */
static logctl_status write_chunk(struct value_writer *writer, const struct chunk *chunk, size_t at,
                                 const void *next, uint64_t *staying) {
    const struct column *column = writer->column;
    const struct kernels *kernels = kernels_for(column->width);
    union scratch rooms[3];
    struct levels levels = chunk_levels(writer->world, column, chunk, &rooms[1]);
    if (column->predictor.scale > 0) {
        levels.latest = &rooms[1];
        kernels->scale(levels.latest, chunk->levels, decimal_power(column->predictor.scale),
                       chunk->count);
        memcpy(chunk->levels, next, chunk->count * column->width);
        TRY(scale_values(writer, next, at, chunk->count, &rooms[2]));
        next = &rooms[2];
    }
    kernels->encode(rooms, &levels, next, chunk->count);
    for (size_t i = 0; chunk->at % SAMPLED_CHUNKS == 0 && i < chunk->count; i += 31) {
        writer->costs.residuals.count++;
        writer->costs.residuals.bits +=
            zigzag_cost(value_load(rooms, column->width, i) * bit_get(staying, i));
    }
    TRY(put_nonzero(writer, LIST_RESIDUALS, rooms, staying, chunk->count));
    return list_append(writer->section, LIST_NONZERO, staying, (chunk->count + 7) / 8,
                       writer->packer);
}

static logctl_status update_block(struct value_writer *writer, const struct net_change *net,
                                  size_t block, size_t at) {
    const struct column *column = writer->column;
    struct chunk chunk = chunk_of_block(column, block);
    const void *next = (const char *)net->values + chunk.at * column->width;
    size_t present = chunk.count;
    uint64_t staying[CHUNK_WORDS];
    union scratch merged;
    if (net->staying == NULL) {
        bits_fill(staying, chunk.count);
    } else {
        const uint64_t *taken = net->taken + block * CHUNK_WORDS;
        memcpy(staying, net->staying + block * CHUNK_WORDS, sizeof staying);
        if (kernel_set()->count_bits(taken, CHUNK_WORDS) < chunk.count) {
            memcpy(&merged, chunk.levels, chunk.count * column->width);
            kernels_for(column->width)->copy_marked(&merged, next, taken, chunk.count);
            next = &merged;
            present = kernel_set()->count_bits(column_block(column, block), CHUNK_WORDS);
        }
    }
    TRY(write_chunk(writer, &chunk, at, next, staying));
    widen(writer, chunk.levels, chunk.count, present);
    return LOGCTL_OK;
}

logctl_status lc_write_blocks(struct value_writer *writer, const struct net_change *net,
                              size_t first, size_t end, uint64_t *hash) {
    const struct column *column = writer->column;
    *hash = writer->next_fix = 0;
    for (size_t block = first; block < end; block++) {
        const uint64_t *cells = column_block(column, block);
        size_t count = column_block_slots(column, block);
        size_t at = (block - first) * CHUNK;
        if (block_is_empty(cells)) {
            continue;
        }
        if (net != NULL && !net->fills) {
            TRY(update_block(writer, net, block, at));
        } else if (column->width > 0) {
            if (net != NULL) {
                memcpy(column_values(column, block),
                       (const char *)net->values + block * CHUNK * column->width,
                       count * column->width);
            }
            TRY(write_fresh(writer, column_values(column, block), cells, at, count));
        }
        *hash += net != NULL ? lc_block_hash(writer->world, column, block) : 0;
        writer->costs.work += count;
    }
    return LOGCTL_OK;
}

logctl_status lc_write_listed_update(struct value_writer *writer, const struct net_change *net) {
    struct column *column = writer->column;
    const struct slots *slots = &net->updated;
    writer->next_fix = 0;
    for (size_t at = 0; at < slots_count(slots); at += CHUNK) {
        union scratch levels[MAX_ORDER];
        union scratch room;
        uint64_t all[CHUNK_WORDS];
        const char *next = (const char *)net->values + at * column->width;
        struct chunk chunk = chunk_gather(column, slots, at, levels);
        const uint64_t *rows = lc_table_row_hashes(world_table(writer->world, column->table),
                                                   chunk.slots, 0, chunk.count, room.u64);
        bits_fill(all, chunk.count);
        column->hash += lc_values_hash(column, next, rows, all, chunk.count) -
                        lc_values_hash(column, levels, rows, all, chunk.count);
        widen(writer, next, chunk.count, chunk.count);
        TRY(write_chunk(writer, &chunk, at, next, all));
        chunk_scatter(column, &chunk);
    }
    writer->costs.work += LISTED_WORK * slots_count(slots);
    return LOGCTL_OK;
}

logctl_status lc_write_arrivals(struct value_writer *writer, const struct slots *slots,
                                const void *values) {
    struct column *column = writer->column;
    writer->next_fix = 0;
    for (size_t at = 0; column->width > 0 && at < slots_count(slots); at += CHUNK) {
        union scratch own;
        size_t count = min_size(slots_count(slots) - at, CHUNK);
        const void *some =
            values != NULL ? (const char *)values + at * column->width : (char *)&own;
        if (values != NULL) {
            column_scatter(column, 0, slots_data(slots) + at, count, some);
        } else {
            column_gather(column, 0, slots_data(slots) + at, count, &own);
        }
        TRY(write_fresh(writer, some, NULL, at, count));
    }
    return LOGCTL_OK;
}
