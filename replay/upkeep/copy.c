#include "copy.h"

#include "cursor.h"
#include "writer.h"

#include <inttypes.h>

static logctl_key target_key(const struct copier *copier, logctl_key key) {
    return ((const logctl_key *)copier->keys.data)[key];
}

static logctl_table target_table(const struct copier *copier, logctl_table table) {
    return ((const logctl_table *)copier->tables.data)[table];
}

static bool is_left_out(const struct copier *copier, logctl_table table) {
    return table < copier->left_out.size && ((const bool *)copier->left_out.data)[table];
}

/* Fills copier->rids with the writer's rids for these slots. */
static logctl_status translate_rids(struct copier *copier, const struct table *table,
                                    const struct slots *slots, uint64_t first_event) {
    TRY(buffer_reserve(&copier->rids, slots_count(slots) * sizeof(uint64_t)));
    uint64_t *rids = copier->rids.data;
    for (size_t i = 0; i < slots_count(slots); i++) {
        if (table_has_names(table)) {
            logctl_str name = pool_at(&table->names, slots_data(slots)[i]);
            TRY(logctl_string_rid(copier->writer, name.data, name.size, &rids[i]));
        } else {
            rids[i] = table_rid(table, slots_data(slots)[i]) + first_event;
        }
    }
    return LOGCTL_OK;
}

static logctl_status copy_cells(struct copier *copier, const struct world *world, logctl_key key,
                                const struct slots *slots, const uint64_t *rids) {
    struct column *column = world_column(world, key);
    size_t count = slots_count(slots);
    copier->has_changes = true;
    TRY(column_fit(column, world_table(world, column->table)->slot_count));
    TRY(buffer_reserve(&copier->values, count * logctl_type_size(column->type)));
    TRY(buffer_reserve(&copier->mask, words_for(count) * 8));
    lc_view_gather(column, slots_data(slots), count, copier->values.data, copier->mask.data);
    return logctl_set_column(copier->writer, target_key(copier, key), rids, copier->values.data,
                             copier->mask.data, count);
}

/* Events last for one tick, so those that did not change must be written again too. A later phase
 * can only add events or clear them all. */
static logctl_status copy_events(struct copier *copier, const struct world *world,
                                 logctl_table number, bool goes_on) {
    const struct table *table = world_table(world, number);
    uint64_t *emitted = (uint64_t *)copier->emitted.data + number;
    uint64_t known = goes_on ? *emitted : 0;
    *emitted = known;
    copier->slots.buffer.size = 0;
    bool has_flipped = goes_on && copier->upheavals == world->upheavals;
    for (size_t i = 0; i < (has_flipped ? slots_count(&table->flipped) : table->slot_count); i++) {
        uint32_t slot = has_flipped ? slots_data(&table->flipped)[i] : (uint32_t)i;
        if (table_is_live(table, slot) && table_rid(table, slot) >= known) {
            *emitted = max_size(*emitted, min_size(table_rid(table, slot), LOGCTL_MAX_ROWS) + 1);
            TRY(slots_add(&copier->slots, slot));
        }
    }
    if (known > 0 && slots_count(&copier->slots) == table->live_count) {
        TRY(logctl_clear(copier->writer, target_table(copier, number)));
    }
    if (*emitted == known) {
        return LOGCTL_OK;
    }
    uint64_t first;
    TRY(logctl_emit(copier->writer, target_table(copier, number), *emitted - known, &first));
    TRY(translate_rids(copier, table, &copier->slots, first - known));
    for (size_t i = 0; i < table_key_count(table); i++) {
        if (world_column(world, table_key(table, i))->present_count > 0) {
            TRY(copy_cells(copier, world, table_key(table, i), &copier->slots, copier->rids.data));
        }
    }
    return LOGCTL_OK;
}

static bool is_rare(const struct column *column, const struct table *table) {
    return column->present_count < table->live_count / 16;
}

/* Writes one key for all the live rows. `rids` is NULL until they have been given to the writer. */
static logctl_status copy_column(struct copier *copier, const struct world *world, logctl_key key,
                                 const uint64_t **rids) {
    const struct table *table = world_table(world, world_column(world, key)->table);
    if (*rids == NULL) {
        copier->slots.buffer.size = 0;
        TRY(lc_slots_add_marked(&copier->slots, table->live.data, 0, table->slot_count));
        TRY(translate_rids(copier, table, &copier->slots, 0));
    }
    TRY(copy_cells(copier, world, key, &copier->slots, *rids == NULL ? copier->rids.data : *rids));
    *rids = LOGCTL_SAME_ROWS;
    return LOGCTL_OK;
}

/* Replaces the writer's table. */
static logctl_status copy_frame(struct copier *copier, const struct world *world,
                                logctl_table number) {
    const struct table *table = world_table(world, number);
    const uint64_t *rids = NULL;

    copier->has_changes = true;
    TRY(logctl_clear(copier->writer, target_table(copier, number)));
    for (size_t i = 0; i < table_key_count(table); i++) {
        const struct column *column = world_column(world, table_key(table, i));
        if (is_rare(column, table)) {
            rids = NULL;
            TRY(lc_column_list(column, &copier->slots));
            TRY(translate_rids(copier, table, &copier->slots, 0));
            TRY(copy_cells(copier, world, table_key(table, i), &copier->slots, copier->rids.data));
        } else if (column->present_count > 0) {
            TRY(copy_column(copier, world, table_key(table, i), &rids));
        }
    }
    return LOGCTL_OK;
}

static logctl_status copy_deletions(struct copier *copier, const struct world *world,
                                    logctl_table number) {
    const struct table *table = world_table(world, number);
    copier->slots.buffer.size = 0;
    for (size_t i = 0; i < slots_count(&table->flipped); i++) {
        uint32_t slot = slots_data(&table->flipped)[i];
        TRY(table_is_live(table, slot) ? LOGCTL_OK : slots_add(&copier->slots, slot));
    }
    TRY(translate_rids(copier, table, &copier->slots, 0));
    for (size_t i = 0; i < slots_count(&copier->slots); i++) {
        copier->has_changes = true;
        TRY(logctl_delete(copier->writer, target_table(copier, number),
                          ((const uint64_t *)copier->rids.data)[i]));
    }
    return LOGCTL_OK;
}

/* The order of the copy's own writes would mean nothing. */
static logctl_status copy_order(struct copier *copier, const struct world *world,
                                logctl_table number) {
    TRY(lane_reserve(copier->writer, sizeof(struct op)));
    uint32_t order = world_table(world, number)->write_order;
    lane_put(copier->writer, (struct op){OP_ORDER, target_table(copier, number), order, 0}, 0);
    return LOGCTL_OK;
}

static logctl_status copy_changes(struct copier *copier, const struct world *world) {
    const uint64_t *rids = NULL;
    logctl_table latest = 0;
    for (size_t i = 0; i < slots_count(&world->changed_keys); i++) {
        logctl_key key = slots_data(&world->changed_keys)[i];
        const struct column *column = world_column(world, key);
        const struct table *table = world_table(world, column->table);
        rids = column->table == latest && column->changes.all ? rids : NULL;
        latest = column->table;
        if ((table->flags & LOGCTL_EVENTS) || is_left_out(copier, column->table)) {
            continue;
        }
        if (column->changes.all) {
            TRY(copy_column(copier, world, key, &rids));
        } else {
            TRY(translate_rids(copier, table, &column->changes.slots, 0));
            TRY(copy_cells(copier, world, key, &column->changes.slots, copier->rids.data));
        }
    }
    for (size_t i = 0; i < slots_count(&world->changed_tables); i++) {
        logctl_table number = slots_data(&world->changed_tables)[i];
        if (!is_left_out(copier, number) && world_table(world, number)->flags != LOGCTL_EVENTS) {
            TRY(copy_deletions(copier, world, number));
            TRY(copy_order(copier, world, number));
        }
    }
    return LOGCTL_OK;
}

static logctl_status copy_world(struct copier *copier, const struct world *world, bool ends_tick) {
    TRY(lc_copier_declare(copier));
    for (logctl_table number = 0;
         (!copier->in_step || copier->has_events) && number < world->table_count; number++) {
        const struct table *table = world_table(world, number);
        if (is_left_out(copier, number)) {
            continue;
        }
        if (table->flags == LOGCTL_EVENTS && copier->sorts_events) {
            TRY(ends_tick ? copy_events(copier, world, number, false) : LOGCTL_OK);
        } else if (table->flags == LOGCTL_EVENTS && (!copier->is_mid_tick || table->has_changes)) {
            TRY(copy_events(copier, world, number, copier->is_mid_tick));
        } else if (!copier->in_step) {
            TRY(copy_frame(copier, world, number));
            TRY(copy_order(copier, world, number));
        }
    }
    return copier->in_step ? copy_changes(copier, world) : LOGCTL_OK;
}

/* Forgets the phases that were written of a tick that cannot be finished. */
static logctl_status settle(struct copier *copier, logctl_status status) {
    if (status < 0) {
        logctl_discard_tick(copier->writer);
        copier->in_step = copier->is_mid_tick = false;
    }
    return status;
}

logctl_status lc_copier_end_tick(struct copier *copier, uint64_t tick) {
    copier->writer->owner->source = copier->codebook;
    logctl_status status = logctl_end_tick(copier->writer, tick);
    copier->writer->owner->source = NULL;
    return status;
}

/* Writes the world as a phase of `tick`: its latest changes if the writer is in step, else all of
 * it. */
static logctl_status copy_phase(struct copier *copier, struct world *world, uint64_t tick,
                                logctl_phase phase) {
    struct writer *owner = copier->writer->owner;
    bool is_old = owner->has_ticks && tick <= owner->last_tick;
    if (is_old && owner->resumer == NULL) {
        return FAIL(LOGCTL_E_INVALID,
                    "tick %" PRIu64 " is not after the log's last tick, %" PRIu64
                    "; to skip such ticks, resume (--resume)",
                    tick, owner->last_tick);
    }
    copier->in_step &= is_old || !copier->has_skipped;
    copier->has_skipped = false;
    owner->is_copying = true;
    logctl_status status = copy_world(copier, world, phase.ends_tick);
    owner->is_copying = false;
    copier->upheavals = world->upheavals;
    if (status == LOGCTL_OK && phase.name != NULL) {
        status = logctl_end_phase(copier->writer, phase.name);
    } else if (status == LOGCTL_OK && copier->is_mid_tick) {
        /* The phase without a name exists only if it has an op, and it may have changed nothing. */
        status = logctl_string_rid(copier->writer, "", 0, &(uint64_t){0});
    }
    if (status == LOGCTL_OK && phase.ends_tick && !copier->leaves_ticks_open) {
        status = lc_copier_end_tick(copier, tick);
    }
    TRY(settle(copier, status));
    copier->has_skipped = status == LOGCTL_SKIPPED;
    if (phase.ends_tick && !copier->has_skipped) {
        copier_note_tick(copier, tick);
    }
    copier->in_step = true;
    copier->is_mid_tick = !phase.ends_tick;
    if (phase.ends_tick && copier->options.progress &&
        !copier->options.progress(copier->options.context, tick)) {
        return FAIL(LOGCTL_E_STOPPED, "stopped after tick %" PRIu64, tick);
    }
    return LOGCTL_OK;
}

logctl_status lc_copier_apply(struct copier *copier, struct decoder *decoder, struct world *world,
                              struct workers *workers) {
    uint64_t tick = decoder_ticks(decoder)[decoder->applied];
    for (logctl_phase phase = {0}; !phase.ends_tick;) {
        TRY(settle(copier, lc_decoder_advance(decoder, world, workers, true)));
        phase = decoder_phase(decoder, copier->codebook);
        TRY(copy_phase(copier, world, tick, phase));
    }
    return LOGCTL_OK;
}

logctl_status lc_copier_run(struct copier *copier, logctl_cursor *cursor, uint64_t first,
                            uint64_t last) {
    cursor->horizon = last;
    copier->sorts_events = cursor->log->info.part_count > 1;
    logctl_status status = logctl_cursor_seek_phase(cursor, first);
    while (status == LOGCTL_OK && cursor->tick <= last) {
        copier->in_step &= cursor->merge == NULL || copier->upheavals == cursor->world.upheavals;
        TRY(copy_phase(copier, &cursor->world, cursor->tick, cursor->phase));
        status = cursor->tick == last && cursor->phase.ends_tick ? LOGCTL_END
                                                                 : logctl_cursor_step_phase(cursor);
    }
    return settle(copier, status < 0 ? status : LOGCTL_OK);
}

void lc_copier_free(struct copier *copier) {
    lc_trail_free(&copier->trail);
    lc_buffer_free(&copier->tables);
    lc_buffer_free(&copier->keys);
    lc_buffer_free(&copier->emitted);
    lc_buffer_free(&copier->left_out);
    lc_buffer_free(&copier->rids);
    lc_buffer_free(&copier->values);
    lc_buffer_free(&copier->mask);
    lc_buffer_free(&copier->slots.buffer);
}
