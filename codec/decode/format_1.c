/* What only format 1 has, apart from the layout of its sections. Format 2 has nothing that format 3
 * lacks. */
#include "decode_key.h"

logctl_status lc_compact_by_rid(struct world *world, struct table *table, struct slots *new_slots) {
    if (table_is_in_order(table)) {
        return LOGCTL_OK;
    }
    TRY(lc_table_order(table));
    return lc_table_compact(world, table, &table->order, new_slots, NULL);
}

logctl_status lc_decode_settle(struct world *world) {
    if (!world->is_from_format_1) {
        return LOGCTL_OK;
    }
    world->upheavals++;
    struct slots new_slots = {0};
    logctl_status status = LOGCTL_OK;
    for (logctl_table table = 0; status == LOGCTL_OK && table < world->table_count; table++) {
        status = lc_compact_by_rid(world, world_table(world, table), &new_slots);
    }
    lc_buffer_free(&new_slots.buffer);
    for (logctl_key key = 0; status == LOGCTL_OK && key < world->key_count; key++) {
        status = lc_column_sweep(world_column(world, key));
    }
    return status;
}

static logctl_status update_every_block(const struct key_reader *reader) {
    struct column *column = reader->column;
    for (size_t block = 0; block < column_block_count(column); block++) {
        TRY(lc_column_own(column, block));
        TRY(lc_read_block_update(reader, block));
    }
    TRY(lc_read_fixes(reader, NULL, 0, column->slot_count));
    column->changes.all = true;
    column->hash = 0;
    for (size_t block = 0; block < column_block_count(column); block++) {
        column->hash += lc_block_hash(reader->world, column, block);
    }
    return LOGCTL_OK;
}

logctl_status lc_read_format_1_entry(struct key_reader *reader) {
    if (reader_update(reader) == UPDATE_LISTED || reader->column->predictor.linear) {
        return FAIL(LOGCTL_E_DAMAGED, "a key's encoding does not suit its format");
    }
    reader->fix_gaps = LIST_SLOTS;
    TRY(lc_read_toggles(reader));
    return reader_update(reader) == UPDATE_ALL ? update_every_block(reader)
           : reader_update(reader) == UPDATE_SELECTED
               ? lc_read_listed_update(reader, reader->selected)
               : LOGCTL_OK;
}
