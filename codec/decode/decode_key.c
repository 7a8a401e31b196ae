/* The rest of a key's entry: its cells. codec/encode/key_entry.c and table_entry.c write it. */
#include "decode_key.h"

#include "chunk.h"
#include "decimal.h"

static struct list_reader *list_of(const struct key_reader *reader, enum list_id id) {
    return &reader->reading->reader.lists[id];
}

/* Takes `count` bits, which fill whole bytes of the list, into whole words. */
static logctl_status read_bits(struct list_reader *list, size_t count, uint64_t *bits) {
    bits[(count - 1) / 64] = 0;
    TRY(lc_list_take(list, (count + 7) / 8, bits));
    bits[(count - 1) / 64] &= bits_below((count - 1) % 64 + 1);
    return LOGCTL_OK;
}

logctl_status lc_read_fixes(const struct key_reader *reader, const struct slots *slots,
                            size_t first, size_t count) {
    struct column *column = reader->column;
    uint32_t fixes = 0;
    TRY(column->predictor.scale > 0 ? list_next(list_of(reader, LIST_CONTROL), &fixes) : LOGCTL_OK);
    for (uint64_t next = 0; fixes > 0; fixes--) {
        uint32_t gap;
        uint64_t fix;
        TRY(list_next(list_of(reader, reader->fix_gaps), &gap));
        TRY(lc_list_take(list_of(reader, LIST_FIXES), 1, &fix));
        next += (uint64_t)gap + 1;
        if (next > count) {
            return FAIL(LOGCTL_E_DAMAGED, "a tick fixes a cell that does not exist");
        }
        size_t slot = slots == NULL ? first + next - 1 : slots_data(slots)[next - 1];
        TRY(lc_column_own(column, slot / CHUNK));
        char *value = column_values(column, slot / CHUNK) + slot % CHUNK * column->width;
        kernels_for(column->width)->decode(&(struct levels){.latest = value, .order = 1}, &fix, 1);
    }
    return LOGCTL_OK;
}

/* Bools and the numbers of strings have a range, which later code relies on. */
static logctl_status check_range(const struct column *column, const void *values, size_t count) {
    uint64_t highest = 0;
    for (size_t i = 0; column->type == LOGCTL_STR && i < count; i++) {
        highest = max_size(highest, ((const uint32_t *)values)[i]);
    }
    for (size_t i = 0; column->type == LOGCTL_BOOL && i < count; i++) {
        highest |= ((const uint8_t *)values)[i];
    }
    return highest <= (column->type == LOGCTL_STR ? column->strings.count : 1)
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_DAMAGED, "a bool or string is out of range");
}

/* Reads the values of up to CHUNK arriving cells into one of the two rooms. */
static logctl_status read_fresh(const struct key_reader *reader, size_t count,
                                union scratch rooms[2], const void **values) {
    const struct column *column = reader->column;
    const struct kernels *kernels = kernels_for(column->width);
    unsigned scale = column->predictor.scale;
    TRY(lc_list_take(list_of(reader, LIST_FRESH), count, rooms));
    reader->reading->previous = kernels->unsteps(rooms, reader->reading->previous, count);
    if (scale > 0) {
        kernels->unscale(&rooms[1], rooms, decimal_power(scale), count);
    }
    *values = &rooms[scale > 0];
    return check_range(column, rooms, count);
}

static logctl_status read_arrivals(const struct key_reader *reader, const struct slots *arrivals) {
    for (size_t at = 0; at < slots_count(arrivals); at += CHUNK) {
        union scratch rooms[2];
        const void *values;
        size_t count = min_size(slots_count(arrivals) - at, CHUNK);
        TRY(read_fresh(reader, count, rooms, &values));
        column_scatter(reader->column, 0, slots_data(arrivals) + at, count, values);
    }
    return lc_read_fixes(reader, arrivals, 0, slots_count(arrivals));
}

static logctl_status note_changes(struct column *column, const struct slots *slots) {
    struct cell_changes *changes = &column->changes;
    changes->all |= slots == NULL || slots_count(slots) > column->slot_count / 4 + CHUNK;
    return slots == NULL || changes->all ? LOGCTL_OK : slots_add_all(&changes->slots, slots);
}

logctl_status lc_read_toggles(const struct key_reader *reader) {
    struct column *column = reader->column;
    const struct slots *toggles = reader->flips;
    struct slots *arrivals = &reader->scratch->arrivals;
    if (reader->reading->mode & MODE_TOGGLES_LISTED) {
        toggles = &reader->scratch->slots;
        TRY(lc_decode_slots(reader->reading, column->slot_count, &reader->scratch->slots));
    } else if ((reader->reading->mode & MODE_TOGGLES_FLIPS) == 0) {
        return LOGCTL_OK;
    }
    TRY(note_changes(column, toggles));
    column->hash -= lc_column_hash(reader->world, column, toggles);
    TRY(lc_column_toggle(column, toggles, arrivals));
    if (column->width > 0 && slots_count(arrivals) > 0) {
        TRY(read_arrivals(reader, arrivals));
    }
    column->hash += lc_column_hash(reader->world, column, arrivals);
    return LOGCTL_OK;
}

/* Reads a residual for each of so many cells into one of the two rooms, unless all are zero. */
static logctl_status read_residuals(const struct key_reader *reader, size_t count,
                                    union scratch rooms[2], const void **residuals) {
    uint64_t nonzero[CHUNK_WORDS];
    TRY(read_bits(list_of(reader, LIST_NONZERO), count, nonzero));
    size_t marked = kernel_set()->count_bits(nonzero, words_for(count));
    TRY(lc_list_take(list_of(reader, LIST_RESIDUALS), marked, rooms));
    *residuals = marked == 0 ? (const void *)lc_zero_block : &rooms[marked < count];
    if (marked > 0 && marked < count) {
        kernels_for(reader->column->width)->spread(&rooms[1], rooms, nonzero, count);
    }
    return LOGCTL_OK;
}

static logctl_status update_chunk(const struct key_reader *reader, const struct chunk *chunk) {
    const struct column *column = reader->column;
    const struct kernels *kernels = kernels_for(column->width);
    unsigned scale = column->predictor.scale;
    union scratch rooms[3];
    const void *residuals;
    TRY(read_residuals(reader, chunk->count, rooms, &residuals));
    struct levels levels = chunk_levels(reader->world, column, chunk, &rooms[2]);
    if (scale > 0) {
        levels.latest = &rooms[2];
        kernels->scale(levels.latest, chunk->levels, decimal_power(scale), chunk->count);
    }
    kernels->decode(&levels, residuals, chunk->count);
    if (scale > 0) {
        kernels->unscale(chunk->levels, levels.latest, decimal_power(scale), chunk->count);
    }
    return check_range(column, chunk->levels, chunk->count);
}

/* A linear predictor may give an absent cell a value: from its source, or -0.0 from zeros. */
static void zero_absent_cells(const struct key_reader *reader, const struct chunk *chunk) {
    const struct column *column = reader->column;
    const struct predictor *predictor = &column->predictor;
    size_t block = chunk->at / CHUNK;
    const uint64_t *suspects =
        predictor->linked ? column_block(world_column(reader->world, predictor->source), block)
                          : lc_zero_block;
    bool zeros_stay = predictor->linked && f64_bits(predictor->weights.source) >> 63 == 0;
    for (unsigned level = 0; level < predictor->order; level++) {
        zeros_stay |= f64_bits(predictor->weights.past[level]) >> 63 == 0;
    }
    uint64_t absent[CHUNK_WORDS] = {0};
    for (size_t at = 0; at < words_for(chunk->count); at++) {
        absent[at] = ~column_block(column, block)[at] & bits_below(chunk->count - at * 64) &
                     (zeros_stay ? suspects[at] : UINT64_MAX);
    }
    for (unsigned level = 0; !block_is_empty(absent) && level < predictor->order; level++) {
        kernels_for(column->width)
            ->copy_marked(chunk_level(chunk, level), lc_zero_block, absent, chunk->count);
    }
}

logctl_status lc_read_block_update(const struct key_reader *reader, size_t block) {
    const struct column *column = reader->column;
    struct chunk chunk = chunk_of_block(column, block);
    TRY(update_chunk(reader, &chunk));
    if (column->predictor.linear && column->present_count < column->slot_count) {
        zero_absent_cells(reader, &chunk);
    }
    return LOGCTL_OK;
}

static logctl_status read_block_fill(const struct key_reader *reader, size_t block) {
    const struct column *column = reader->column;
    union scratch rooms[2];
    const void *values;
    const uint64_t *cells = column_block(column, block);
    TRY(read_fresh(reader, kernel_set()->count_bits(cells, CHUNK_WORDS), rooms, &values));
    kernels_for(column->width)
        ->spread(column_values(column, block), values, cells, column_block_slots(column, block));
    return LOGCTL_OK;
}

/* Reads the values of the blocks from `first` up to `end`, and gives their hash. */
static logctl_status read_blocks(const struct key_reader *reader, bool fills, size_t first,
                                 size_t end, uint64_t *hash) {
    const struct column *column = reader->column;
    bool has_fixes = column->predictor.scale > 0; /* so its hash must wait for them */
    *hash = 0;
    for (size_t block = first; block < end; block++) {
        if (column->width > 0 && !block_is_empty(column_block(column, block))) {
            TRY(fills ? read_block_fill(reader, block) : lc_read_block_update(reader, block));
        }
        *hash += has_fixes ? 0 : lc_block_hash(reader->world, column, block);
    }
    TRY(lc_read_fixes(reader, NULL, first * CHUNK,
                      min_size(end * CHUNK, column->slot_count) - first * CHUNK));
    for (size_t block = first; has_fixes && block < end; block++) {
        *hash += lc_block_hash(reader->world, column, block);
    }
    return LOGCTL_OK;
}

static logctl_status read_tile(void *context, size_t tile, size_t worker) {
    (void)worker;
    const struct key_reader *whole = context;
    struct key_reader reader = *whole;
    struct reading none = {0};
    size_t first = tile * TILE_BLOCKS;
    uint64_t *hash = (uint64_t *)whole->scratch->bytes.data + tile;
    *hash = 0;
    if (!column_wants(whole->column, first)) {
        return LOGCTL_OK;
    }
    reader.reading = lc_decoder_reading(whole->decoder,
                                        tile_section(section_owner(whole->reading->section), tile));
    reader.reading = reader.reading != NULL ? reader.reading : &none;
    return read_blocks(&reader, (whole->reading->mode & MODE_FILL) != 0, first,
                       min_size(first + TILE_BLOCKS, column_block_count(whole->column)), hash);
}

/* An update of all slots, or a fill. */
static logctl_status read_whole(struct key_reader *reader) {
    struct column *column = reader->column;
    TRY(note_changes(column, NULL));
    if (!(reader->reading->mode & MODE_TILED)) {
        return read_blocks(reader, (reader->reading->mode & MODE_FILL) != 0, 0,
                           column_block_count(column), &column->hash);
    }
    size_t tiles = (column->slot_count + (size_t)TILE - 1) / TILE;
    TRY(buffer_reserve(&reader->scratch->bytes, tiles * sizeof(uint64_t)));
    TRY(workers_run_leaves(reader->workers, reader->worker, read_tile, reader, tiles,
                           column_wanted_slots(column)));
    column->hash = 0;
    for (size_t tile = 0; tile < tiles; tile++) {
        column->hash += ((const uint64_t *)reader->scratch->bytes.data)[tile];
    }
    return LOGCTL_OK;
}

/* The plainest predictor needs no gathering, and so visits each cell once. */
static logctl_status update_listed(const struct key_reader *reader, const struct slots *slots,
                                   size_t at) {
    struct column *column = reader->column;
    const struct predictor *predictor = &column->predictor;
    union scratch rooms[MAX_ORDER];
    if (predictor->order == 1 && predictor->scale == 0 && !predictor->linear &&
        column->flat != NULL && column_has_numbers(column)) {
        const void *residuals;
        size_t count = min_size(slots_count(slots) - at, CHUNK);
        TRY(read_residuals(reader, count, rooms, &residuals));
        kernels_for(column->width)
            ->decode_at(column->levels, slots_data(slots) + at, residuals, count);
        return LOGCTL_OK;
    }
    struct chunk chunk = chunk_gather(column, slots, at, rooms);
    TRY(update_chunk(reader, &chunk));
    chunk_scatter(column, &chunk);
    return LOGCTL_OK;
}

logctl_status lc_read_listed_update(const struct key_reader *reader, const struct slots *slots) {
    struct column *column = reader->column;
    TRY(note_changes(column, slots));
    TRY(column->present_count < column->slot_count ? lc_column_own_slots(column, slots)
                                                   : LOGCTL_OK);
    column->hash -= lc_column_hash(reader->world, column, slots);
    for (size_t at = 0; at < slots_count(slots); at += CHUNK) {
        TRY(update_listed(reader, slots, at));
    }
    TRY(lc_read_fixes(reader, slots, 0, slots_count(slots)));
    column->hash += lc_column_hash(reader->world, column, slots);
    return LOGCTL_OK;
}

/* Which of the table's selected slots this key updates. */
static logctl_status read_members(const struct key_reader *reader, const struct slots **members) {
    size_t count = slots_count(reader->selected);
    *members = reader->selected;
    if (count == 0) {
        return LOGCTL_OK;
    }
    TRY(buffer_reserve(&reader->scratch->bytes, words_for(count) * 8));
    uint64_t *bits = reader->scratch->bytes.data;
    TRY(read_bits(list_of(reader, LIST_MEMBERS), count, bits));
    size_t marked = kernel_set()->count_bits(bits, words_for(count));
    if (marked < count) {
        struct slots *some = &reader->scratch->slots;
        some->buffer.size = 0;
        TRY(slots_reserve(some, count));
        kernels_for(4)->squeeze(slots_data(some), slots_data(reader->selected), bits, count);
        slots_end(some, slots_data(some) + marked);
        *members = some;
    }
    return LOGCTL_OK;
}

static logctl_status read_cells(struct key_reader *reader) {
    const struct slots *slots = &reader->scratch->slots;
    if (reader->reading->mode & MODE_FILL) {
        const struct table *table = world_table(reader->world, reader->column->table);
        TRY(lc_column_fill(reader->column, table->live.data, table->live_count));
        return read_whole(reader);
    }
    if (reader_update(reader) == UPDATE_ALL) {
        TRY(read_whole(reader));
    } else if (reader_update(reader) != UPDATE_NONE) {
        TRY(reader_update(reader) == UPDATE_LISTED
                ? lc_decode_slots(reader->reading, reader->column->slot_count,
                                  &reader->scratch->slots)
                : read_members(reader, &slots));
        TRY(lc_read_listed_update(reader, slots));
    }
    return lc_read_toggles(reader);
}

logctl_status lc_decode_key(struct decoder *decoder, struct reading *reading,
                            const struct world *world, struct workers *workers, size_t worker) {
    static const struct slots none;
    bool has_table = reading->table != NULL && reading->table->step == reading->step;
    struct key_reader reader = {decoder,
                                reading,
                                world,
                                world_column(world, section_owner(reading->section)),
                                &decoder->scratch[worker],
                                has_table ? &reading->table->flips : &none,
                                has_table ? &reading->table->selected : &none,
                                LIST_JUMPS,
                                workers,
                                worker};
    TRY((reading->mode & MODE_SWEEP) ? lc_column_sweep(reader.column) : LOGCTL_OK);
    if (reading->mode & MODE_STRINGS) {
        TRY(lc_decode_strings(reading, &reader.column->strings, &reader.scratch->bytes));
    }
    return decoder->header.version == 1 ? lc_read_format_1_entry(&reader) : read_cells(&reader);
}
