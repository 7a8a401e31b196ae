#include "chunk.h"

uint64_t lc_values_hash(const struct column *column, const void *values, const uint64_t *row_hashes,
                        const uint64_t *bits, size_t count) {
    if (column->is_cosmetic) {
        return 0;
    }
    if (column->type == LOGCTL_TAG) {
        return kernels_for(8)->hash(lc_zero_block, row_hashes, column->key_hash, bits, count);
    }
    if (column->type != LOGCTL_STR) {
        return kernels_for(column->width)->hash(values, row_hashes, column->key_hash, bits, count);
    }
    uint64_t hashes[CHUNK];
    for (size_t i = 0; i < count; i++) {
        /* Only a damaged record has a number out of range, and it is refused a moment later. */
        uint32_t number = ((const uint32_t *)values)[i] - 1;
        hashes[i] = number < column->strings.count ? pool_hash(&column->strings, number) : 0;
    }
    return kernels_for(8)->hash(hashes, row_hashes, column->key_hash, bits, count);
}

uint64_t lc_block_hash(const struct world *world, const struct column *column, size_t block) {
    const uint64_t *cells = column_block(column, block);
    if (!world->hashed || column->is_cosmetic || block_is_empty(cells)) {
        return 0;
    }
    union scratch room;
    size_t count = column_block_slots(column, block);
    const uint64_t *rows = lc_table_row_hashes(world_table(world, column->table), NULL,
                                               block * CHUNK, count, room.u64);
    return lc_values_hash(column, column_values(column, block), rows, cells, count);
}

uint64_t lc_column_hash(const struct world *world, const struct column *column,
                        const struct slots *slots) {
    uint64_t sum = 0;
    bool has_terms = world->hashed && !column->is_cosmetic && column->present_count > 0;
    for (size_t at = 0; has_terms && at < slots_count(slots); at += CHUNK) {
        union scratch room;
        union scratch values;
        uint64_t present[CHUNK_WORDS];
        const uint32_t *listed = slots_data(slots) + at;
        size_t count = min_size(slots_count(slots) - at, CHUNK);
        lc_column_gather_presence(column, listed, count, present);
        if (kernel_set()->count_bits(present, words_for(count)) == 0) {
            continue;
        }
        if (column->width > 0) {
            column_gather(column, 0, listed, count, &values);
        }
        const uint64_t *rows =
            lc_table_row_hashes(world_table(world, column->table), listed, 0, count, room.u64);
        sum += lc_values_hash(column, &values, rows, present, count);
    }
    return sum;
}

void lc_world_start_hashing(struct world *world) {
    world->hashed = true;
    world->hash = 0;
    for (logctl_key key = 0; key < world->key_count; key++) {
        struct column *column = world_column(world, key);
        column->hash = 0;
        for (size_t block = 0; block < column_block_count(column); block++) {
            column->hash += lc_block_hash(world, column, block);
        }
        world->hash += column->hash;
    }
}
