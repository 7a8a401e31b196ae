/* The encoder's life, and the order of its passes. */
#include "encode.h"

#include <inttypes.h>

enum { TICK_WORK = 32, STEP_WORK = 8, KEY_WEIGHT = 16, KEPT_SLOTS = 1 << 20 };

/* A key that is predicted from another's new values is applied a stage after that one. A key that
 * is predicted from its old values is applied a stage before. */
static unsigned stage_of(const struct encoder *encoder, logctl_key key) {
    int stage = STAGE_COUNT / 2;
    for (const struct tuner *tuner = &key_staging(encoder, key)->tuner; tuner->choice.linked;
         tuner = &key_staging(encoder, tuner->choice.source)->tuner) {
        stage += tuner->source_is_new ? 1 : -1;
    }
    assert(stage >= 0 && stage < STAGE_COUNT);
    return (unsigned)stage;
}

/* The second pass runs on several threads, so whatever keys share is settled before it. */
static logctl_status prepare_key(struct encoder *encoder, logctl_key key, struct segment *segment) {
    struct world *world = &encoder->world;
    struct column *column = world_column(world, key);
    struct key_staging *staging = key_staging(encoder, key);
    uint32_t slot_count = world_table(world, column->table)->slot_count;
    TRY(lc_segment_section(segment, key_section(key), column->width, &staging->section));
    TRY(column_fit(column, slot_count));
    TRY(lc_net_change_prepare(encoder, key));
    staging->stage = stage_of(encoder, key);
    if (staging->tuner.choice.linked) {
        TRY(column_fit(world_column(world, staging->tuner.choice.source), slot_count));
    }
    return lc_tuner_before(&staging->tuner, world);
}

static logctl_status encode_due_key(void *context, size_t index, size_t worker) {
    struct encoder *encoder = context;
    return lc_encode_key(encoder, slots_data(&encoder->due)[index], worker);
}

static logctl_status encode_stage(struct encoder *encoder, unsigned stage) {
    uint64_t work = 0;
    encoder->due.buffer.size = 0;
    for (size_t t = 0; t < slots_count(&encoder->tables); t++) {
        const struct slots *keys = &table_staging(encoder, slots_data(&encoder->tables)[t])->keys;
        for (size_t i = 0; i < slots_count(keys); i++) {
            const struct key_staging *staging = key_staging(encoder, slots_data(keys)[i]);
            if (staging->stage == stage) {
                TRY(slots_add(&encoder->due, slots_data(keys)[i]));
                work += staging->column_cells + staging->cells.size / 2;
            }
        }
    }
    return workers_run(encoder->workers, encode_due_key, encoder, slots_count(&encoder->due), work);
}

/* A link may not close a circle, nor make a chain that is too long for the stages. */
static bool may_link(void *context, logctl_key key, logctl_key source) {
    const struct encoder *encoder = context;
    const struct table *table =
        world_table(&encoder->world, world_column(&encoder->world, key)->table);
    size_t above = 1;
    for (logctl_key at = source; at == key || key_staging(encoder, at)->tuner.choice.linked;
         above++) {
        if (at == key) {
            return false;
        }
        at = key_staging(encoder, at)->tuner.choice.source;
    }

    for (size_t i = 0; i < table_key_count(table); i++) {
        size_t below = 0;
        logctl_key at = table_key(table, i);
        for (; at != key && key_staging(encoder, at)->tuner.choice.linked; below++) {
            at = key_staging(encoder, at)->tuner.choice.source;
        }
        if (at == key && above + below >= STAGE_COUNT / 2) {
            return false;
        }
    }
    return true;
}

static void weigh(struct encoder *encoder, logctl_key key) {
    const struct column *column = world_column(&encoder->world, key);
    struct key_staging *staging = key_staging(encoder, key);
    encoder->weight -= staging->weight;
    staging->weight = KEY_WEIGHT + column->present_count + column->strings.text.size / 8;
    encoder->weight += staging->weight;
}

static void empty_slots(struct slots *slots) {
    if (slots->buffer.capacity > KEPT_SLOTS * sizeof(uint32_t)) {
        lc_buffer_free(&slots->buffer);
    }
    slots->buffer.size = 0;
}

static logctl_status finish_key(struct encoder *encoder, logctl_key key) {
    struct key_staging *staging = key_staging(encoder, key);
    struct key_change *change = &staging->change;
    const struct column *column = world_column(&encoder->world, key);
    encoder->world.hash += column->hash - change->hash_before;
    weigh(encoder, key);
    size_t cells =
        change->update == UPDATE_ALL ? column->present_count : slots_count(&change->updated);
    if (change->update_fixes + change->arrival_fixes > (cells + change->arrivals) / 8 + 1) {
        lc_tuner_drop_scale(&staging->tuner);
    }
    if (change->update != UPDATE_NONE) {
        struct tuning tuning = {&encoder->world,
                                key,
                                change->update == UPDATE_ALL ? NULL : &change->updated,
                                &encoder->link_searches,
                                may_link,
                                encoder};
        bool chose;
        TRY(lc_tuner_after(&staging->tuner, &tuning, &chose));
        staging->section->has_weights &= !chose;
    }
    staging->touched = staging->cleared = false;
    staging->columns.size = staging->column_cells = 0;
    buffer_recycle(&staging->cells);
    empty_slots(&change->toggles);
    empty_slots(&change->updated);
    return LOGCTL_OK;
}

static logctl_status finish_table(struct encoder *encoder, logctl_table number,
                                  struct segment *segment) {
    const struct table *table = world_table(&encoder->world, number);
    struct table_staging *staging = table_staging(encoder, number);
    TRY(lc_encode_table(encoder, number, segment));
    TRY(lc_write_order_note(encoder, number, segment));
    for (size_t i = 0; i < slots_count(&staging->keys); i++) {
        TRY(finish_key(encoder, slots_data(&staging->keys)[i]));
    }
    encoder->weight += table->names.text.size / 8 - staging->weight;
    staging->weight = table->names.text.size / 8;
    staging->keys.buffer.size = 0;
    staging->touched = false;
    bool has_events = (table->flags & LOGCTL_EVENTS) && table->live_count > 0;
    return has_events ? slots_add(&encoder->with_events, number) : LOGCTL_OK;
}

static logctl_status encode_step(struct encoder *encoder, const struct op **ops,
                                 struct segment *segment) {
    unsigned stages = 0;
    encoder->step_serial++;
    TRY(lc_stage_step(encoder, ops, segment));
    for (size_t t = 0; t < slots_count(&encoder->tables); t++) {
        const struct slots *keys = &table_staging(encoder, slots_data(&encoder->tables)[t])->keys;
        TRY(lc_table_keep_hashes(world_table(&encoder->world, slots_data(&encoder->tables)[t])));
        for (size_t i = 0; i < slots_count(keys); i++) {
            TRY(prepare_key(encoder, slots_data(keys)[i], segment));
            stages |= 1U << key_staging(encoder, slots_data(keys)[i])->stage;
        }
    }
    for (; stages != 0; stages &= stages - 1) {
        TRY(encode_stage(encoder, (unsigned)bits_lowest(stages)));
    }
    for (size_t t = 0; t < slots_count(&encoder->tables); t++) {
        TRY(finish_table(encoder, slots_data(&encoder->tables)[t], segment));
    }
    encoder->tables.buffer.size = 0;
    segment->step_count++;
    return LOGCTL_OK;
}

static logctl_status finish_tick(struct encoder *encoder, uint64_t tick, struct segment *segment) {
    struct record_header *header = &segment->header;
    struct section *section;
    uint64_t skipped = header->tick_count == 0 ? 0 : tick - header->last_tick - 1;
    TRY(lc_segment_section(segment, SECTION_TICKS, sizeof skipped, &section));
    TRY(buffer_append(&section->lists[LIST_FRESH].open, &skipped, sizeof skipped));
    TRY(buffer_append(&section->lists[LIST_TEXT].open, &encoder->world.hash, sizeof(uint64_t)));
    if (header->tick_count++ == 0) {
        header->first_tick = tick;
    }
    header->last_tick = tick;
    segment->work += TICK_WORK;
    return LOGCTL_OK;
}

/* Says what the latest step was. A segment without phases says nothing. */
static logctl_status name_step(struct segment *segment, uint32_t code) {
    struct section *section;
    TRY(lc_segment_section(segment, SECTION_TICKS, sizeof(uint64_t), &section));
    while (++section->next_step < segment->step_count) {
        TRY(list_put(section, LIST_CONTROL, 0));
    }
    segment->work += STEP_WORK;
    return list_put(section, LIST_CONTROL, code);
}

static logctl_status encode_steps(struct encoder *encoder, const struct op **ops,
                                  struct segment *segment) {
    TRY(segment->step_count == 0 ? lc_write_order_restate(&encoder->world, segment) : LOGCTL_OK);
    TRY(lc_stage_tick(encoder, segment));
    do {
        TRY(encode_step(encoder, ops, segment));
        if ((*ops)->kind == OP_PHASE) {
            uint32_t code = ((*ops)->id + 1) << STEP_PHASE_SHIFT;
            do {
                *ops = op_next(*ops);
            } while ((*ops)->kind == OP_BARRIER);
            TRY(name_step(segment, code | ((*ops)->kind == OP_TICK ? 0 : STEP_GOES_ON)));
        }
    } while ((*ops)->kind != OP_TICK);
    return LOGCTL_OK;
}

logctl_status lc_encode_tick(struct encoder *encoder, const struct op **ops,
                             struct segment *segment) {
    logctl_status status = encode_steps(encoder, ops, segment);
    while ((*ops)->kind != OP_TICK) {
        *ops = op_next(*ops);
    }
    uint64_t tick = (*ops)->a;
    *ops = op_next(*ops);
    status = status < 0 ? status : finish_tick(encoder, tick, segment);
    return status < 0 ? FAIL_AT(status, "tick %" PRIu64, tick) : status;
}

static logctl_status encode_whole_key(void *context, size_t index, size_t worker) {
    return lc_encode_whole_key(context, (logctl_key)index, worker);
}

logctl_status lc_encode_keyframe(struct encoder *encoder, uint64_t tick, struct segment *segment) {
    struct world *world = &encoder->world;
    segment->header.kind = RECORD_KEYFRAME;
    for (logctl_key key = 0; key < world->key_count; key++) {
        struct key_staging *staging = key_staging(encoder, key);
        TRY(lc_segment_section(segment, key_section(key), world_column(world, key)->width,
                               &staging->section));
        staging->stage = 0;
    }
    TRY(workers_run(encoder->workers, encode_whole_key, encoder, world->key_count,
                    encoder->weight));
    for (logctl_table number = 0; number < world->table_count; number++) {
        TRY(lc_encode_whole_table(encoder, number, segment));
    }
    lc_world_restart(world);
    TRY(lc_write_order_restate(world, segment));
    return finish_tick(encoder, tick, segment);
}

static logctl_status fit_stagings(struct encoder *encoder, uint32_t tables, uint32_t keys) {
    size_t known = encoder->key_stagings.size / sizeof(struct key_staging);
    TRY(buffer_resize(&encoder->table_stagings, tables * sizeof(struct table_staging)));
    TRY(buffer_resize(&encoder->key_stagings, keys * sizeof(struct key_staging)));
    for (; known < keys; known++) {
        key_staging(encoder, (logctl_key)known)->tuner.choice.order = 1;
    }
    return LOGCTL_OK;
}

logctl_status lc_encoder_declare(struct encoder *encoder, const logctl_codebook *codebook) {
    TRY(fit_stagings(encoder, logctl_table_count(codebook), logctl_key_count(codebook)));
    for (logctl_key key = logctl_key_count(codebook);
         key-- > 0 && key_staging(encoder, key)->info == NULL;) {
        key_staging(encoder, key)->info = logctl_key_at(codebook, key);
    }
    return lc_world_declare(&encoder->world, codebook);
}

logctl_status lc_encoder_adopt(struct encoder *encoder, struct world *world) {
    lc_encoder_free(encoder);
    encoder->world = *world;
    *world = (struct world){0};
    world = &encoder->world;
    TRY(fit_stagings(encoder, world->table_count, world->key_count));
    if (!world->hashed) {
        lc_world_start_hashing(world);
    }
    lc_world_forget_changes(world);
    lc_world_restart(world);
    for (logctl_key key = 0; key < world->key_count; key++) {
        weigh(encoder, key);
        TRY(world_column(world, key)->present_count > 0 ? lc_key_use(encoder, key) : LOGCTL_OK);
    }
    for (logctl_table number = 0; number < world->table_count; number++) {
        const struct table *table = world_table(world, number);
        TRY((table->flags & LOGCTL_EVENTS) && table->live_count > 0
                ? slots_add(&encoder->with_events, number)
                : LOGCTL_OK);
    }
    return LOGCTL_OK;
}

static void scratch_free(struct key_scratch *scratch) {
    struct buffer *buffers[] = {
        &scratch->values,        &scratch->present,      &scratch->written,
        &scratch->converted,     &scratch->updates,      &scratch->arrivals,
        &scratch->sorted.buffer, &scratch->ranks.buffer, &scratch->arrived.buffer};
    for (size_t i = 0; i < sizeof buffers / sizeof(void *); i++) {
        lc_buffer_free(buffers[i]);
    }
    lc_slot_set_free(&scratch->set);
}

void lc_encoder_free(struct encoder *encoder) {
    for (size_t i = 0; i < encoder->table_stagings.size / sizeof(struct table_staging); i++) {
        struct table_staging *staging = table_staging(encoder, (logctl_table)i);
        lc_buffer_free(&staging->keys.buffer);
        lc_buffer_free(&staging->in_use.buffer);
        lc_buffer_free(&staging->deletions.buffer);
        lc_slot_set_free(&staging->deleted);
        lc_row_lists_free(staging);
    }
    for (size_t i = 0; i < encoder->key_stagings.size / sizeof(struct key_staging); i++) {
        struct key_staging *staging = key_staging(encoder, (logctl_key)i);
        lc_buffer_free(&staging->cells);
        lc_buffer_free(&staging->columns);
        lc_buffer_free(&staging->change.toggles.buffer);
        lc_buffer_free(&staging->change.updated.buffer);
        lc_tuner_free(&staging->tuner);
    }
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        scratch_free(&encoder->scratch[worker]);
        lc_packer_free(&encoder->packers[worker]);
    }
    struct buffer *buffers[] = {&encoder->table_stagings,
                                &encoder->key_stagings,
                                &encoder->tables.buffer,
                                &encoder->with_events.buffer,
                                &encoder->due.buffer,
                                &encoder->names,
                                &encoder->rids,
                                &encoder->flips.buffer,
                                &encoder->selected.buffer,
                                &encoder->unresolved.buffer};
    for (size_t i = 0; i < sizeof buffers / sizeof(void *); i++) {
        lc_buffer_free(buffers[i]);
    }
    lc_slot_set_free(&encoder->set);
    lc_world_free(&encoder->world);
    *encoder = (struct encoder){.workers = encoder->workers};
}
