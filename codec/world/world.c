#include "world.h"

#include "codebook.h"

static const struct predictor plain = {.order = 1};

/* A world may learn of a key before the key is declared cosmetic, but has no cell of it until then.
 */
static void mark_cosmetic(struct world *world, const logctl_codebook *codebook) {
    for (logctl_key key = world->key_count;
         world->cosmetic_count < codebook->cosmetic_count && key-- > 0;) {
        struct column *column = world_column(world, key);
        if (!column->is_cosmetic && logctl_key_at(codebook, key)->is_cosmetic) {
            column->is_cosmetic = true;
            world->cosmetic_count++;
        }
    }
}

logctl_status lc_world_declare(struct world *world, const logctl_codebook *codebook) {
    TRY(buffer_resize(&world->tables, logctl_table_count(codebook) * sizeof(struct table)));
    TRY(buffer_resize(&world->columns, logctl_key_count(codebook) * sizeof(struct column)));
    while (world->table_count < logctl_table_count(codebook)) {
        logctl_table table = world->table_count++;
        *world_table(world, table) =
            (struct table){.flags = logctl_table_at(codebook, table)->flags, .layout = 1};
    }
    while (world->key_count < logctl_key_count(codebook)) {
        logctl_key key = world->key_count;
        const logctl_key_info *info = logctl_key_at(codebook, key);
        TRY(buffer_append(&world_table(world, info->table)->keys, &key, sizeof key));
        world->key_count++;
        *world_column(world, key) = (struct column){
            .type = info->type,
            .table = info->table,
            .width = info->type == LOGCTL_STR ? 4 : (uint32_t)logctl_type_size(info->type),
            .key_hash = checksum(info->name, strlen(info->name), info->type),
            .predictor = plain,
            .revision = 1,
        };
    }
    mark_cosmetic(world, codebook);
    return LOGCTL_OK;
}

void lc_world_empty(struct world *world) {
    lc_world_forget_changes(world);
    for (logctl_table table = 0; table < world->table_count; table++) {
        lc_table_empty(world_table(world, table));
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        struct column *column = world_column(world, key);
        lc_column_free_blocks(column);
        lc_pool_free(&column->strings);
        lc_buffer_free(&column->changes.slots.buffer);
        column->predictor = plain;
        column->hash = 0;
        column->revision += 2;
    }
    world->hash = 0;
    world->upheavals++;
    world->is_from_format_1 = false;
}

void lc_world_free(struct world *world) {
    lc_world_empty(world);
    for (logctl_table table = 0; table < world->table_count; table++) {
        lc_buffer_free(&world_table(world, table)->keys);
    }
    lc_buffer_free(&world->tables);
    lc_buffer_free(&world->columns);
    lc_buffer_free(&world->changed_tables.buffer);
    lc_buffer_free(&world->changed_keys.buffer);
    *world = (struct world){0};
}

void lc_world_restart(struct world *world) {
    for (logctl_key key = 0; key < world->key_count; key++) {
        world_column(world, key)->predictor = plain;
    }
}

logctl_status lc_world_note_table(struct world *world, logctl_table table) {
    if (!world_table(world, table)->has_changes) {
        TRY(slots_add(&world->changed_tables, table));
        world_table(world, table)->has_changes = true;
    }
    return LOGCTL_OK;
}

logctl_status lc_world_note_key(struct world *world, logctl_key key) {
    struct column *column = world_column(world, key);
    if (!column->changes.any) {
        TRY(slots_add(&world->changed_keys, key));
        column->changes.any = true;
        column->revision++;
    }
    return lc_world_note_table(world, column->table);
}

void lc_world_forget_changes(struct world *world) {
    for (size_t i = 0; i < slots_count(&world->changed_tables); i++) {
        struct table *table = world_table(world, slots_data(&world->changed_tables)[i]);
        table->has_changes = false;
        buffer_recycle(&table->flipped.buffer);
    }
    for (size_t i = 0; i < slots_count(&world->changed_keys); i++) {
        struct cell_changes *changes =
            &world_column(world, slots_data(&world->changed_keys)[i])->changes;
        changes->any = changes->all = false;
        buffer_recycle(&changes->slots.buffer);
    }
    world->changed_tables.buffer.size = world->changed_keys.buffer.size = 0;
}
