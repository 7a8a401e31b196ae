/* One step's entry for a key. encode_key.c and encode_table.c write it. */
#include "chunk.h"
#include "decimal.h"
#include "decode.h"

struct key_entry {
    struct reading *reading;
    struct list_reader *lists;
    const struct world *world;
    struct column *column;
    unsigned version;
    struct entry_scratch *scratch;
    const struct slots *flips, *selected; /* of its table at this step */
};

static logctl_status unsuitable(void) {
    return FAIL(LOGCTL_E_DAMAGED, "a key's encoding does not suit its type");
}

static logctl_status read_weight(struct list_reader *control, double *weight) {
    uint32_t halves[2];
    TRY(lc_list_take(control, 2, halves));
    memcpy(weight, halves, sizeof *weight);
    return LOGCTL_OK;
}

static logctl_status read_weights(struct list_reader *control, struct predictor *predictor) {
    uint32_t source;
    TRY(list_next(control, &source));
    predictor->linked = source > 0;
    predictor->source = source - 1;
    for (unsigned level = 0; level < predictor->order; level++) {
        TRY(read_weight(control, &predictor->weights.past[level]));
    }
    return predictor->linked ? read_weight(control, &predictor->weights.source) : LOGCTL_OK;
}

static logctl_status fit_source(struct world *world, const struct column *column) {
    logctl_key key = column->predictor.source;
    struct column *source = key < world->key_count ? world_column(world, key) : NULL;
    if (source == NULL || source->ignored || source->table != column->table ||
        source->type != column->type) {
        return FAIL(LOGCTL_E_DAMAGED, "a key is predicted from one that does not suit it");
    }
    return column_fit(source, column->slot_count);
}

logctl_status lc_decode_predictor(struct reading *reading, struct world *world, unsigned version) {
    struct column *column = world_column(world, section_owner(reading->section));
    uint32_t mode = reading->mode;
    struct predictor predictor = column->predictor;
    predictor.order = 1 + (mode >> MODE_ORDER_SHIFT & 7);
    predictor.scale = mode >> MODE_SCALE_SHIFT & 31;
    predictor.linear = (mode & MODE_LINEAR) != 0;
    predictor.linked &= predictor.linear;
    unsigned update = mode >> MODE_UPDATE_SHIFT & 3;
    if (mode >> MODE_STAGE_SHIFT >= STAGE_COUNT || (update != UPDATE_NONE && column->width == 0) ||
        (version == 1 && (update == UPDATE_LISTED || predictor.linear)) ||
        predictor.scale > (column_is_float(column) && !predictor.linear ? MAX_SCALE : 0) ||
        (predictor.linear ? !column_is_float(column) : (mode & MODE_WEIGHTS) != 0) ||
        (column->type != LOGCTL_STR && (mode & (MODE_STRINGS | MODE_SWEEP)) != 0) ||
        ((mode & MODE_SWEEP) && column->changes.any)) {
        return unsuitable();
    }
    TRY((mode & MODE_WEIGHTS) ? read_weights(&reading->reader.lists[LIST_CONTROL], &predictor)
                              : LOGCTL_OK);
    TRY(column_fit(column, world_table(world, column->table)->slot_count));
    TRY(lc_column_predict(column, &predictor));
    TRY(predictor.linked ? fit_source(world, column) : LOGCTL_OK);
    return lc_world_note_key(world, section_owner(reading->section));
}

/* Takes `count` bits, which fill whole bytes of the list, into whole words. */
static logctl_status read_bits(struct list_reader *list, size_t count, uint64_t *bits) {
    bits[(count - 1) / 64] = 0;
    TRY(lc_list_take(list, (count + 7) / 8, bits));
    bits[(count - 1) / 64] &= bits_below((count - 1) % 64 + 1);
    return LOGCTL_OK;
}

/* Corrects the decimals among the cells just written: those listed, or else all. */
static logctl_status read_fixes(const struct key_entry *entry, const struct slots *slots) {
    struct column *column = entry->column;
    uint32_t count = 0;
    TRY(column->predictor.scale > 0 ? list_next(&entry->lists[LIST_CONTROL], &count) : LOGCTL_OK);
    for (uint64_t next = 0; count > 0; count--) {
        uint32_t gap;
        union scratch fix;
        TRY(list_next(&entry->lists[entry->version == 1 ? LIST_SLOTS : LIST_JUMPS], &gap));
        TRY(lc_list_take(&entry->lists[LIST_FIXES], 1, &fix));
        next += (uint64_t)gap + 1;
        if (next > (slots == NULL ? column->slot_count : slots_count(slots))) {
            return FAIL(LOGCTL_E_DAMAGED, "a tick fixes a cell that does not exist");
        }
        size_t slot = slots == NULL ? next - 1 : slots_data(slots)[next - 1];
        TRY(lc_column_own(column, slot / CHUNK));
        char *value = column_values(column, slot / CHUNK) + slot % CHUNK * column->width;
        kernels_for(column->width)->add_marked(value, &fix, &(uint64_t){1}, 1);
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

static logctl_status read_arrivals(const struct key_entry *entry, const struct slots *arrivals) {
    struct column *column = entry->column;
    const struct kernels *kernels = kernels_for(column->width);
    for (size_t at = 0; at < slots_count(arrivals); at += CHUNK) {
        union scratch values[2];
        size_t count = min_size(slots_count(arrivals) - at, CHUNK);
        unsigned scale = column->predictor.scale;
        TRY(lc_list_take(&entry->lists[LIST_FRESH], count, values));
        entry->reading->previous = kernels->unsteps(values, entry->reading->previous, count);
        TRY(check_range(column, values, count));
        if (scale > 0) {
            kernels->unscale(&values[1], values, decimal_power(scale), count);
        }
        column_scatter(column, 0, slots_data(arrivals) + at, count, &values[scale > 0]);
    }
    return read_fixes(entry, arrivals);
}

static logctl_status note_changes(struct column *column, const struct slots *slots) {
    struct cell_changes *changes = &column->changes;
    changes->all |= slots == NULL || slots_count(slots) > column->slot_count / 4 + CHUNK;
    return slots == NULL || changes->all ? LOGCTL_OK : slots_add_all(&changes->slots, slots);
}

static logctl_status read_toggles(const struct key_entry *entry) {
    struct column *column = entry->column;
    const struct slots *toggles = entry->flips;
    struct slots *arrivals = &entry->scratch->arrivals;
    if (entry->reading->mode & MODE_TOGGLES_LISTED) {
        toggles = &entry->scratch->slots;
        TRY(lc_decode_slots(entry->reading, column->slot_count, &entry->scratch->slots));
    } else if ((entry->reading->mode & MODE_TOGGLES_FLIPS) == 0) {
        return LOGCTL_OK;
    }
    TRY(note_changes(column, toggles));
    column->hash -= lc_column_hash(entry->world, column, toggles);
    TRY(lc_column_toggle(column, toggles, arrivals));
    if (column->width > 0 && slots_count(arrivals) > 0) {
        TRY(read_arrivals(entry, arrivals));
    }
    column->hash += lc_column_hash(entry->world, column, arrivals);
    return LOGCTL_OK;
}

static logctl_status add_residuals(const struct key_entry *entry, size_t count, void *to) {
    uint64_t nonzero[CHUNK_WORDS];
    union scratch residuals;
    TRY(read_bits(&entry->lists[LIST_NONZERO], count, nonzero));
    size_t marked = kernel_set()->count_bits(nonzero, words_for(count));
    if (marked > 0) {
        TRY(lc_list_take(&entry->lists[LIST_RESIDUALS], marked, &residuals));
        kernels_for(entry->column->width)->add_marked(to, &residuals, nonzero, count);
    }
    return LOGCTL_OK;
}

static logctl_status update_chunk(const struct key_entry *entry, const struct chunk *chunk) {
    const struct predictor *predictor = &entry->column->predictor;
    const struct kernels *kernels = kernels_for(entry->column->width);
    union scratch scratch;
    if (predictor->linear) {
        chunk_predict(entry->world, entry->column, chunk, &scratch);
        TRY(add_residuals(entry, chunk->count, &scratch));
        kernels->remember(chunk->levels, chunk->stride, predictor->order, &scratch, chunk->count);
        return LOGCTL_OK;
    }
    /* Each level is the running sum of the one above it. */
    for (unsigned level = predictor->order; level-- > 0;) {
        bool scaled = level == 0 && predictor->scale > 0;
        void *sums = scaled ? &scratch : chunk_level(chunk, level);
        if (scaled) {
            kernels->scale(sums, chunk->levels, decimal_power(predictor->scale), chunk->count);
        }
        if (level + 1 == predictor->order) {
            TRY(add_residuals(entry, chunk->count, sums));
        } else {
            kernels->add(sums, chunk_level(chunk, level + 1), chunk->count);
        }
        if (scaled) {
            kernels->unscale(chunk->levels, sums, decimal_power(predictor->scale), chunk->count);
        }
    }
    return check_range(entry->column, chunk->levels, chunk->count);
}

static logctl_status update_all(const struct key_entry *entry) {
    struct column *column = entry->column;
    bool has_fixes = column->predictor.scale > 0; /* so its hash must wait for them */
    column->hash = 0;
    for (size_t block = 0; block < column_block_count(column); block++) {
        if (entry->version > 1 && block_is_empty(column_block(column, block))) {
            continue;
        }
        TRY(lc_column_own(column, block));
        struct chunk chunk = chunk_of_block(column, block);
        TRY(update_chunk(entry, &chunk));
        column->hash += has_fixes ? 0 : lc_block_hash(entry->world, column, block);
    }
    TRY(read_fixes(entry, NULL));
    for (size_t block = 0; has_fixes && block < column_block_count(column); block++) {
        column->hash += lc_block_hash(entry->world, column, block);
    }
    return note_changes(column, NULL);
}

static logctl_status update_listed(const struct key_entry *entry, const struct slots *slots) {
    struct column *column = entry->column;
    TRY(note_changes(column, slots));
    TRY(column->present_count < column->slot_count ? lc_column_own_slots(column, slots)
                                                   : LOGCTL_OK);
    column->hash -= lc_column_hash(entry->world, column, slots);
    for (size_t at = 0; at < slots_count(slots); at += CHUNK) {
        union scratch levels[MAX_ORDER];
        struct chunk chunk = chunk_gather(column, slots, at, levels);
        TRY(update_chunk(entry, &chunk));
        chunk_scatter(column, &chunk);
    }
    TRY(read_fixes(entry, slots));
    column->hash += lc_column_hash(entry->world, column, slots);
    return LOGCTL_OK;
}

/* Which of the table's selected slots this key updates. */
static logctl_status read_members(const struct key_entry *entry, struct slots *members) {
    size_t count = slots_count(entry->selected);
    members->buffer.size = 0;
    if (count == 0) {
        return LOGCTL_OK;
    }
    TRY(buffer_reserve(&entry->scratch->bytes, words_for(count) * 8));
    TRY(slots_reserve(members, count));
    uint64_t *bits = entry->scratch->bytes.data;
    TRY(read_bits(&entry->lists[LIST_MEMBERS], count, bits));
    kernels_for(4)->squeeze(slots_data(members), slots_data(entry->selected), bits, count);
    slots_end(members, slots_data(members) + kernel_set()->count_bits(bits, words_for(count)));
    return LOGCTL_OK;
}

static logctl_status read_update(const struct key_entry *entry) {
    struct slots *slots = &entry->scratch->slots;
    switch (entry->reading->mode >> MODE_UPDATE_SHIFT & 3) {
    case UPDATE_ALL:
        return update_all(entry);
    case UPDATE_LISTED:
        TRY(lc_decode_slots(entry->reading, entry->column->slot_count, slots));
        return update_listed(entry, slots);
    case UPDATE_SELECTED:
        TRY(entry->version == 1 ? LOGCTL_OK : read_members(entry, slots));
        return update_listed(entry, entry->version == 1 ? entry->selected : slots);
    default:
        return LOGCTL_OK;
    }
}

logctl_status lc_decode_key(struct reading *reading, const struct world *world, unsigned version,
                            struct entry_scratch *scratch) {
    static const struct slots none;
    bool has_table = reading->table != NULL && reading->table->step == reading->step;
    struct key_entry entry = {reading,
                              reading->reader.lists,
                              world,
                              world_column(world, section_owner(reading->section)),
                              version,
                              scratch,
                              has_table ? &reading->table->flips : &none,
                              has_table ? &reading->table->selected : &none};
    TRY((reading->mode & MODE_SWEEP) ? lc_column_sweep(entry.column) : LOGCTL_OK);
    if (reading->mode & MODE_STRINGS) {
        TRY(lc_decode_strings(reading, &entry.column->strings, &scratch->bytes));
    }
    TRY(version == 1 ? read_toggles(&entry) : read_update(&entry));
    return version == 1 ? read_update(&entry) : read_toggles(&entry);
}
