/* One step's entry for a table. codec/encode/table_entry.c writes it, in the same order. */
#include "decode.h"

/* Reads a count, and that many numbers of a list of u32. */
static logctl_status read_numbers(struct reading *reading, enum list_id id, struct slots *numbers) {
    uint32_t count;
    TRY(list_next(&reading->reader.lists[LIST_CONTROL], &count));
    TRY(list_check(&reading->reader.lists[id], count));
    buffer_recycle(&numbers->buffer);
    TRY(slots_reserve(numbers, count));
    slots_end(numbers, slots_data(numbers) + count);
    return lc_list_take(&reading->reader.lists[id], count, slots_data(numbers));
}

logctl_status lc_decode_slots(struct reading *reading, size_t limit, struct slots *slots) {
    TRY(read_numbers(reading, LIST_SLOTS, slots));
    uint32_t *slot = slots_data(slots);
    size_t count = slots_count(slots);
    uint64_t gaps = 0;
    UNROLL(4)
    for (size_t i = 0; i < count; i++) {
        gaps += slot[i];
        slot[i] = (uint32_t)(gaps + i);
    }
    return gaps + count <= limit ? LOGCTL_OK
                                 : FAIL(LOGCTL_E_DAMAGED, "a tick names a row that does not exist");
}

logctl_status lc_decode_strings(struct reading *reading, struct pool *pool,
                                struct buffer *scratch) {
    struct list_reader *lists = reading->reader.lists;
    uint32_t count;
    TRY(list_next(&lists[LIST_CONTROL], &count));
    for (; count > 0; count--) {
        uint32_t size;
        TRY(list_next(&lists[LIST_LENGTHS], &size));
        TRY(list_check(&lists[LIST_TEXT], size));
        TRY(buffer_reserve(scratch, size));
        TRY(lc_list_take(&lists[LIST_TEXT], size, scratch->data));
        TRY(lc_pool_add(pool, (logctl_str){scratch->data, size}));
    }
    return LOGCTL_OK;
}

static logctl_status read_rids(struct reading *reading, struct table *table) {
    struct list_reader *lists = reading->reader.lists;
    struct buffer *rids = &table->rids;
    uint32_t count;
    TRY(list_next(&lists[LIST_CONTROL], &count));
    if (count == 0) {
        return LOGCTL_OK;
    }
    if (reading->mode & TABLE_RUN) {
        uint64_t first;
        TRY(lc_list_take(&lists[LIST_FRESH], 1, &first));
        reading->previous = kernels_for(8)->unsteps(&first, reading->previous, 1);
        return count <= MAX_RECORD_BYTES / sizeof first
                   ? lc_table_add_run(table, first, count)
                   : FAIL(LOGCTL_E_DAMAGED, "a table claims too many rows");
    }
    TRY(list_check(&lists[LIST_FRESH], count));
    TRY(lc_table_spell_rids(table));
    TRY(buffer_reserve(rids, rids->size + count * sizeof(uint64_t)));
    TRY(lc_list_take(&lists[LIST_FRESH], count, buffer_end(rids)));
    reading->previous = kernels_for(8)->unsteps(buffer_end(rids), reading->previous, count);
    rids->size += count * sizeof(uint64_t);
    return LOGCTL_OK;
}

static logctl_status compact(struct reading *reading, struct world *world,
                             struct entry_scratch *scratch, struct workers *workers) {
    struct table *table = world_table(world, section_owner(reading->section));
    struct slots *order = &scratch->slots;
    switch (reading->mode < TABLE_MODES ? reading->mode & TABLE_COMPACTION : TABLE_MODES) {
    case COMPACT_NOT:
        return LOGCTL_OK;
    case COMPACT_BY_RID:
        return lc_compact_by_rid(world, table, &scratch->arrivals);
    case COMPACT_BY_SLOT:
        order->buffer.size = 0;
        TRY(lc_slots_add_marked(order, table->live.data, 0, table->slot_count));
        break;
    case COMPACT_AS_LISTED:
        TRY(read_numbers(reading, LIST_JUMPS, order));
        kernels_for(4)->unsteps(slots_data(order), 0, slots_count(order));
        break;
    default:
        return FAIL(LOGCTL_E_DAMAGED, "a table's entry has an unknown mode");
    }
    return lc_table_compact(world, table, order, &scratch->arrivals, workers);
}

logctl_status lc_decode_table(struct reading *reading, struct world *world,
                              struct entry_scratch *scratch, struct workers *workers) {
    struct table *table = world_table(world, section_owner(reading->section));
    if ((reading->mode & TABLE_COMPACTION) != COMPACT_NOT && table->has_changes) {
        return FAIL(LOGCTL_E_DAMAGED, "a table is compacted in the middle of a tick");
    }
    TRY(compact(reading, world, scratch, workers));
    TRY(table_has_names(table) ? lc_decode_strings(reading, &table->names, &scratch->bytes)
                               : read_rids(reading, table));
    TRY(lc_table_extend(table));
    TRY(world->hashed ? lc_table_keep_hashes(table) : LOGCTL_OK);
    if (reading->mode & TABLE_ALL_LIVE) {
        lc_table_flip_all_holes(table);
        world->upheavals++;
    }
    TRY(lc_decode_slots(reading, table->slot_count, &reading->flips));
    lc_table_flip(table, &reading->flips);
    TRY(lc_world_note_table(world, section_owner(reading->section)));
    TRY(slots_add_all(&table->flipped, &reading->flips));
    return lc_decode_slots(reading, table->slot_count, &reading->selected);
}
