#include "hash.h"
#include "world.h"

static uint64_t cell_term(const struct column *column, const uint64_t *row_hashes, size_t slot) {
    uint64_t value = value_load(column->levels[0].data, column->width, slot);
    if (column->type == LOGCTL_STR) {
        value = pool_hash(&column->strings, value - 1);
    }
    return hash_term(column->key_hash, row_hashes[slot], value);
}

/* Sums every slot, which vectorises, and takes back the absent ones. */
static uint64_t hash_numbers(const struct column *column, const uint64_t *row_hashes) {
    const uint64_t *present = column->present.data;
    size_t count = column->slot_count;
    uint64_t sum = kernels_for(column->width)
                       ->hash(column->levels[0].data, row_hashes, column->key_hash, count);
    for (size_t base = 0; column->present_count < count && base < count; base += 64) {
        for (uint64_t absent = bits_clear_in(present, base, count); absent; absent &= absent - 1) {
            sum -=
                hash_term(column->key_hash, row_hashes[base + (size_t)__builtin_ctzll(absent)], 0);
        }
    }
    return sum;
}

uint64_t lc_column_hash(const struct world *world, const struct column *column,
                        const struct slots *slots) {
    if (!world->hashed || column->present_count == 0) {
        return 0;
    }
    const uint64_t *row_hashes = table_row_hashes(world_table(world, column->table));
    const uint64_t *present = column->present.data;
    if (slots == NULL && column->type != LOGCTL_STR && column->type != LOGCTL_TAG) {
        return hash_numbers(column, row_hashes);
    }
    uint64_t sum = 0;
    size_t count = slots == NULL ? column->slot_count : slots_count(slots);
    for (size_t i = 0; i < count; i++) {
        size_t slot = slots == NULL ? i : slots_data(slots)[i];
        if (bit_get(present, slot)) {
            sum += cell_term(column, row_hashes, slot);
        }
    }
    return sum;
}

logctl_status lc_world_start_hashing(struct world *world) {
    world->hashed = true;
    for (logctl_table table = 0; table < world->table_count; table++) {
        TRY(lc_table_extend(world, world_table(world, table)));
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        struct column *column = world_column(world, key);
        column->hash = lc_column_hash(world, column, NULL);
    }
    return LOGCTL_OK;
}

uint64_t lc_world_hash(const struct world *world) {
    uint64_t sum = 0;
    for (logctl_key key = 0; key < world->key_count; key++) {
        sum += world_column(world, key)->hash;
    }
    return sum;
}
