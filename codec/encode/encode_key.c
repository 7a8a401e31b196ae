/* Writing a key's values to its section, and applying them to its column. decode_key.c reads them.
 */
#include "chunk.h"
#include "decimal.h"
#include "encode.h"

/* Replay work per cell reached through a list; a cell of a whole column is 1. */
enum { LISTED_WORK = 10 };

struct key_writer {
    const struct world *world;
    struct column *column;
    struct key_change *change;
    struct section *section;
    struct packer *packer;
    const struct kernels *kernels;
    uint32_t fixes;  /* in the current pass over cells */
    size_t next_fix; /* the position after the latest */
};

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

static logctl_status put_marked(const struct key_writer *writer, enum list_id id,
                                const void *values, const uint64_t *bits, size_t count) {
    size_t marked = kernel_set()->count_bits(bits, words_for(count));
    if (marked > 0) {
        void *place;
        TRY(list_extend(writer->section, id, marked, writer->packer, &place));
        writer->kernels->pack_marked(place, values, bits, count);
        writer->change->bytes += marked * writer->column->width;
    }
    return LOGCTL_OK;
}

/* Turns floats into integers, and writes a fix for each that would not come back. `at` is the place
 * of the first among the cells of this pass. */
static logctl_status scale_values(struct key_writer *writer, const void *values, size_t at,
                                  size_t count, union scratch *integers) {
    const struct kernels *kernels = writer->kernels;
    double power = decimal_power(writer->column->predictor.scale);
    union scratch back;
    union scratch differences;
    uint64_t wrong[CHUNK_WORDS];
    kernels->scale(integers, values, power, count);
    kernels->unscale(&back, integers, power, count);
    if (kernels->differ(wrong, values, &back, count) == 0) {
        return LOGCTL_OK;
    }
    kernels->subtract(&differences, values, &back, count);
    TRY(put_marked(writer, LIST_FIXES, &differences, wrong, count));
    for (size_t base = 0; base < count; base += 64) {
        for (uint64_t word = wrong[base / 64]; word != 0; word &= word - 1) {
            size_t place = at + base + bits_lowest(word);
            TRY(list_put(writer->section, LIST_JUMPS, place - writer->next_fix));
            writer->next_fix = place + 1;
            writer->fixes++;
        }
    }
    return LOGCTL_OK;
}

static uint32_t end_pass(struct key_writer *writer) {
    uint32_t fixes = writer->fixes;
    writer->next_fix = writer->fixes = 0;
    return fixes;
}

/* Writes up to CHUNK arriving values, of which the first is number `at`. */
static logctl_status write_fresh(struct key_writer *writer, const void *values, size_t at,
                                 size_t count) {
    union scratch integers;
    void *place;
    if (writer->column->predictor.scale > 0) {
        TRY(scale_values(writer, values, at, count, &integers));
        values = &integers;
    }
    TRY(list_extend(writer->section, LIST_FRESH, count, writer->packer, &place));
    writer->section->previous =
        writer->kernels->steps(place, values, writer->section->previous, count);
    writer->change->bytes += count * writer->column->width;
    return LOGCTL_OK;
}

/* Makes `next` the chunk's values. A cell that is not `staying` is about to leave or is absent, so
 * whatever is predicted for it will do. NULL means that all stay. */
static logctl_status write_chunk(struct key_writer *writer, const struct chunk *chunk,
                                 const void *next, const uint64_t *staying) {
    const struct predictor *predictor = &writer->column->predictor;
    const struct kernels *kernels = writer->kernels;
    union scratch residuals;
    union scratch expected;
    if (predictor->linear) {
        chunk_predict(writer->world, writer->column, chunk, &expected);
        kernels->subtract(&residuals, next, &expected, chunk->count);
        kernels->remember(chunk->levels, chunk->stride, predictor->order, next, chunk->count);
    } else if (predictor->scale > 0) {
        TRY(scale_values(writer, next, chunk->at, chunk->count, &residuals));
        kernels->scale(&expected, chunk->levels, decimal_power(predictor->scale), chunk->count);
        kernels->subtract(&residuals, &residuals, &expected, chunk->count);
        memcpy(chunk->levels, next, chunk->count * writer->column->width);
    } else {
        kernels->subtract(&residuals, next, chunk->levels, chunk->count);
    }
    for (unsigned level = 1; !predictor->linear && level < predictor->order; level++) {
        kernels->subtract(&residuals, &residuals, chunk_level(chunk, level), chunk->count);
    }
    uint64_t nonzero[CHUNK_WORDS];
    kernels->differ(nonzero, &residuals, lc_zero_block, chunk->count);
    for (size_t at = 0; staying != NULL && at < words_for(chunk->count); at++) {
        nonzero[at] &= staying[at];
    }
    TRY(list_append(writer->section, LIST_NONZERO, nonzero, (chunk->count + 7) / 8,
                    writer->packer));
    return put_marked(writer, LIST_RESIDUALS, &residuals, nonzero, chunk->count);
}

static logctl_status update_all(struct key_writer *writer, const struct net_change *net) {
    struct column *column = writer->column;
    column->hash = 0;
    for (size_t block = 0; block < column_block_count(column); block++) {
        if (block_is_empty(column_block(column, block))) {
            continue;
        }
        union scratch merged;
        struct chunk chunk = chunk_of_block(column, block);
        const uint64_t *taken = net->taken + block * CHUNK_WORDS;
        const void *next = (const char *)net->values + chunk.at * column->width;
        if (kernel_set()->count_bits(taken, CHUNK_WORDS) < chunk.count) {
            memcpy(&merged, chunk.levels, chunk.count * column->width);
            writer->kernels->copy_marked(&merged, next, taken, chunk.count);
            next = &merged;
        }
        TRY(write_chunk(writer, &chunk, next, net->staying + block * CHUNK_WORDS));
        column->hash += lc_block_hash(writer->world, column, block);
        writer->change->work += chunk.count;
    }
    return LOGCTL_OK;
}

static logctl_status update_listed(struct key_writer *writer, const char *next) {
    struct column *column = writer->column;
    const struct slots *slots = &writer->change->updated;
    for (size_t at = 0; at < slots_count(slots); at += CHUNK, next += CHUNK * column->width) {
        union scratch levels[MAX_ORDER];
        union scratch room;
        uint64_t all[CHUNK_WORDS];
        struct chunk chunk = chunk_gather(column, slots, at, levels);
        const uint64_t *rows = lc_table_row_hashes(world_table(writer->world, column->table),
                                                   chunk.slots, 0, chunk.count, room.u64);
        bits_fill(all, chunk.count);
        column->hash += lc_values_hash(column, next, rows, all, chunk.count) -
                        lc_values_hash(column, levels, rows, all, chunk.count);
        TRY(write_chunk(writer, &chunk, next, NULL));
        chunk_scatter(column, &chunk);
    }
    writer->change->work += LISTED_WORK * slots_count(slots);
    return LOGCTL_OK;
}

static logctl_status toggle(struct key_writer *writer, const char *values, struct slots *arrivals) {
    struct column *column = writer->column;
    const struct slots *toggles = &writer->change->toggles;
    column->hash -= lc_column_hash(writer->world, column, toggles);
    TRY(lc_column_toggle(column, toggles, arrivals));
    for (size_t at = 0; column->width > 0 && at < slots_count(arrivals); at += CHUNK) {
        size_t count = min_size(slots_count(arrivals) - at, CHUNK);
        TRY(write_fresh(writer, values + at * column->width, at, count));
        column_scatter(column, 0, slots_data(arrivals) + at, count, values + at * column->width);
    }
    column->hash += lc_column_hash(writer->world, column, arrivals);
    writer->change->arrivals = (uint32_t)slots_count(arrivals);
    writer->change->work += 2 * slots_count(toggles);
    return LOGCTL_OK;
}

static size_t pool_weight(const struct pool *pool) {
    return pool->text.size + 32 * (size_t)pool->count;
}

static struct key_writer writer_for(struct encoder *encoder, logctl_key key, size_t worker) {
    struct column *column = world_column(&encoder->world, key);
    struct key_staging *staging = key_staging(encoder, key);
    struct key_change *change = &staging->change;
    *change = (struct key_change){
        .toggles = change->toggles, .updated = change->updated, .hash_before = column->hash};
    return (struct key_writer){&encoder->world,
                               column,
                               change,
                               staging->section,
                               &encoder->packers[worker],
                               kernels_for(column->width),
                               0,
                               0};
}

static logctl_status write_new_strings(const struct key_writer *writer, size_t first) {
    const struct pool *strings = &writer->column->strings;
    writer->change->new_strings = (uint32_t)(strings->count - first);
    if (first < strings->count) {
        size_t bytes =
            (size_t)((const char *)buffer_end(&strings->text) - pool_at(strings, first).data);
        writer->change->work += LISTED_WORK * writer->change->new_strings + bytes / 8;
        writer->change->bytes += bytes;
    }
    return lc_encode_strings(writer->section, strings, first, writer->packer);
}

logctl_status lc_encode_key(struct encoder *encoder, logctl_key key, size_t worker) {
    struct key_writer writer = writer_for(encoder, key, worker);
    struct key_staging *staging = key_staging(encoder, key);
    struct key_scratch *scratch = &encoder->scratch[worker];
    struct column *column = writer.column;
    struct key_change *change = writer.change;
    change->swept =
        staging->may_sweep &&
        pool_weight(&column->strings) > 2 * staging->swept_weight + column->slot_count + (1 << 18);
    if (change->swept) {
        TRY(lc_column_sweep(column));
        staging->swept_weight = pool_weight(&column->strings);
    }
    size_t old_strings = column->strings.count;
    struct net_change net;
    TRY(lc_net_change(encoder, key, scratch, &net));
    if (!key_has_entry(change) && column->strings.count == old_strings) {
        return LOGCTL_OK;
    }
    lc_tuner_find_scale(&staging->tuner, column, scratch->arrivals.data, scratch->arrivals.size);
    TRY(lc_column_predict(column, &staging->tuner.choice));
    TRY(write_new_strings(&writer, old_strings));
    TRY(change->update == UPDATE_ALL ? update_all(&writer, &net)
                                     : update_listed(&writer, net.values));
    change->update_fixes = end_pass(&writer);
    TRY(slots_count(&change->toggles) > 0 ? toggle(&writer, net.arrivals, &scratch->arrived)
                                          : LOGCTL_OK);
    change->arrival_fixes = end_pass(&writer);
    buffer_recycle(&scratch->arrivals);
    buffer_recycle(&scratch->arrived.buffer);
    return LOGCTL_OK;
}

logctl_status lc_encode_whole_key(struct encoder *encoder, logctl_key key, size_t worker) {
    struct key_writer writer = writer_for(encoder, key, worker);
    struct column *column = writer.column;
    struct key_change *change = writer.change;
    column->predictor =
        (struct predictor){.order = 1, .scale = key_staging(encoder, key)->tuner.choice.scale};
    TRY(write_new_strings(&writer, 0));
    /* Growing it by steps would leave the allocator holding a second keyframe's worth. */
    TRY(buffer_reserve(&writer.section->lists[LIST_FRESH].packed,
                       (size_t)column->present_count * column->width));
    for (size_t block = 0; column->width > 0 && block < column_block_count(column); block++) {
        union scratch values;
        const uint64_t *cells = column_block(column, block);
        size_t count = cells == lc_zero_block ? 0 : kernel_set()->count_bits(cells, CHUNK_WORDS);
        if (count > 0) {
            writer.kernels->squeeze(&values, column_values(column, block), cells,
                                    column_block_slots(column, block));
            TRY(write_fresh(&writer, &values, change->arrivals, count));
            change->arrivals += (uint32_t)count;
        }
    }
    change->arrival_fixes = end_pass(&writer);
    return LOGCTL_OK;
}
