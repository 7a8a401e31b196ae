/* The encoder's life, and the order of its passes. */
#include "encode.h"

#include "write_order.h"

#include <inttypes.h>

enum { KEY_WEIGHT = 16, KEPT_SLOTS = 1 << 20 };

static struct key_coder *coder_of(const struct encoder *encoder, logctl_key key) {
    return (struct key_coder *)encoder->coders.data + key;
}

/* A key that is predicted from another's new values is applied a stage after that one. A key that
 * is predicted from its old values is applied a stage before. */
static unsigned stage_of(const struct encoder *encoder, logctl_key key) {
    int stage = STAGE_COUNT / 2;
    for (const struct tuner *tuner = &coder_of(encoder, key)->tuner; tuner->choice.linked;
         tuner = &coder_of(encoder, tuner->choice.source)->tuner) {
        stage += tuner->source_is_new ? 1 : -1;
    }
    assert(stage >= 0 && stage < STAGE_COUNT);
    return (unsigned)stage;
}

/* The second pass runs on several threads, so whatever keys share is settled before it. */
static logctl_status prepare_key(struct encoder *encoder, logctl_key key, struct segment *segment) {
    struct world *world = &encoder->staging.world;
    struct column *column = world_column(world, key);
    struct key_coder *coder = coder_of(encoder, key);
    uint32_t slot_count = world_table(world, column->table)->slot_count;
    TRY(lc_segment_section(segment, key_section(key), column->width, &coder->section));
    TRY(column_fit(column, slot_count));
    TRY(lc_net_change_prepare(&encoder->staging, key));
    coder->stage = stage_of(encoder, key);
    if (coder->tuner.choice.linked) {
        TRY(column_fit(world_column(world, coder->tuner.choice.source), slot_count));
    }
    return lc_tuner_before(&coder->tuner, world);
}

/* Sets a bit for each stage that the table's keys need. */
static logctl_status prepare_table(struct encoder *encoder, logctl_table number,
                                   struct segment *segment, unsigned *stages) {
    struct table *table = world_table(&encoder->staging.world, number);
    const struct table_staging *rows = table_staging(&encoder->staging, number);
    for (size_t i = 0; rows->compacting.how != COMPACT_NOT && i < table_key_count(table); i++) {
        lc_tuner_move(&coder_of(encoder, table_key(table, i))->tuner,
                      slots_data(&rows->compacting.new_slots));
    }
    for (size_t i = 0; i < slots_count(&rows->keys); i++) {
        TRY(prepare_key(encoder, slots_data(&rows->keys)[i], segment));
        *stages |= 1U << coder_of(encoder, slots_data(&rows->keys)[i])->stage;
    }
    return lc_table_keep_hashes(table);
}

static logctl_status encode_due_key(void *context, size_t index, size_t worker) {
    struct encoder *encoder = context;
    logctl_key key = slots_data(&encoder->due)[index];
    return lc_encode_key(&encoder->staging, key, coder_of(encoder, key), &encoder->workshop,
                         worker);
}

static logctl_status encode_stage(struct encoder *encoder, unsigned stage) {
    const struct staging *staging = &encoder->staging;
    uint64_t work = 0;
    encoder->due.buffer.size = 0;
    for (size_t t = 0; t < slots_count(&staging->tables); t++) {
        const struct slots *keys = &table_staging(staging, slots_data(&staging->tables)[t])->keys;
        for (size_t i = 0; i < slots_count(keys); i++) {
            const struct key_staging *writes = key_staging(staging, slots_data(keys)[i]);
            if (coder_of(encoder, slots_data(keys)[i])->stage == stage) {
                TRY(slots_add(&encoder->due, slots_data(keys)[i]));
                work += writes->column_cells + writes->cells.size / 2;
            }
        }
    }
    return workers_run(staging->workers, encode_due_key, encoder, slots_count(&encoder->due), work);
}

/* A link may not close a circle, nor make a chain that is too long for the stages. */
static bool may_link(void *context, logctl_key key, logctl_key source) {
    const struct encoder *encoder = context;
    const struct table *table =
        world_table(&encoder->staging.world, world_column(&encoder->staging.world, key)->table);
    size_t above = 1;
    for (logctl_key at = source; at == key || coder_of(encoder, at)->tuner.choice.linked; above++) {
        if (at == key) {
            return false;
        }
        at = coder_of(encoder, at)->tuner.choice.source;
    }

    for (size_t i = 0; i < table_key_count(table); i++) {
        size_t below = 0;
        logctl_key at = table_key(table, i);
        for (; at != key && coder_of(encoder, at)->tuner.choice.linked; below++) {
            at = coder_of(encoder, at)->tuner.choice.source;
        }
        if (at == key && above + below >= STAGE_COUNT / 2) {
            return false;
        }
    }
    return true;
}

static void weigh(struct encoder *encoder, logctl_key key) {
    const struct column *column = world_column(&encoder->staging.world, key);
    struct key_coder *coder = coder_of(encoder, key);
    encoder->weight -= coder->weight;
    coder->weight = KEY_WEIGHT + column->present_count + column->strings.text.size / 8;
    encoder->weight += coder->weight;
    encoder->value_bytes -= coder->value_bytes;
    coder->value_bytes = (uint64_t)column->present_count * column->width;
    encoder->value_bytes += coder->value_bytes;
}

static void empty_slots(struct slots *slots) {
    if (slots->buffer.capacity > KEPT_SLOTS * sizeof(uint32_t)) {
        lc_buffer_free(&slots->buffer);
    }
    slots->buffer.size = 0;
}

static logctl_status finish_key(struct encoder *encoder, logctl_key key, struct segment *segment) {
    struct key_coder *coder = coder_of(encoder, key);
    struct net_change *net = &coder->net;
    struct world *world = &encoder->staging.world;
    const struct column *column = world_column(world, key);
    world->hash += column->hash - coder->change.hash_before;
    if (segment->header.flags & RECORD_KEY_NOTES) {
        TRY(lc_segment_note(segment, segment->step_count + 1, key_section(key),
                            (uint32_t)column->hash));
    }
    weigh(encoder, key);
    bool is_whole = net->update == UPDATE_ALL || net->fills;
    size_t cells = is_whole ? column->present_count : slots_count(&net->updated);
    if (coder->change.costs.fixes > (cells + coder->change.arrivals) / 8 + 1) {
        lc_tuner_drop_scale(&coder->tuner);
    }
    if (net->update != UPDATE_NONE) {
        struct tuning tuning = {world,
                                key,
                                is_whole ? NULL : &net->updated,
                                coder->change.costs.residuals,
                                encoder->value_bytes,
                                &encoder->link_searches,
                                may_link,
                                encoder};
        bool chose;
        TRY(lc_tuner_after(&coder->tuner, &tuning, &chose));
        coder->section->has_weights &= !chose;
    }
    empty_slots(&net->toggles);
    empty_slots(&net->updated);
    return LOGCTL_OK;
}

static struct table_writer table_writer_for(struct encoder *encoder, logctl_table number,
                                            struct segment *segment) {
    return (struct table_writer){&encoder->staging,
                                 encoder->coders.data,
                                 &encoder->table_scratch,
                                 encoder->workshop.packers,
                                 segment,
                                 number};
}

static logctl_status finish_table(struct encoder *encoder, logctl_table number,
                                  struct segment *segment) {
    const struct slots *keys = &table_staging(&encoder->staging, number)->keys;
    struct table_writer writer = table_writer_for(encoder, number, segment);
    TRY(lc_encode_table(&writer));
    TRY(lc_write_order_note(&encoder->staging, number, segment));
    for (size_t i = 0; i < slots_count(keys); i++) {
        TRY(finish_key(encoder, slots_data(keys)[i], segment));
    }
    uint64_t *weight = (uint64_t *)encoder->name_weights.data + number;
    encoder->weight -= *weight;
    *weight = world_table(&encoder->staging.world, number)->names.text.size / 8;
    encoder->weight += *weight;
    return LOGCTL_OK;
}

static logctl_status encode_step(struct encoder *encoder, const struct op **ops,
                                 struct segment *segment) {
    const struct slots *tables = &encoder->staging.tables;
    unsigned stages = 0;
    TRY(lc_stage_step(&encoder->staging, ops));
    for (size_t t = 0; t < slots_count(tables); t++) {
        TRY(prepare_table(encoder, slots_data(tables)[t], segment, &stages));
    }
    for (; stages != 0; stages &= stages - 1) {
        TRY(encode_stage(encoder, (unsigned)bits_lowest(stages)));
    }
    for (size_t t = 0; t < slots_count(tables); t++) {
        TRY(finish_table(encoder, slots_data(tables)[t], segment));
    }
    segment->step_count++;
    return lc_stage_done(&encoder->staging);
}

static logctl_status restate_notes(const struct world *world, struct segment *segment) {
    bool notes_keys = segment->header.flags & RECORD_KEY_NOTES;
    for (logctl_key key = 0; notes_keys && key < world->key_count; key++) {
        TRY(lc_segment_note(segment, 0, key_section(key),
                            (uint32_t)world_column(world, key)->hash));
    }
    return lc_write_order_restate(world, segment);
}

static logctl_status encode_steps(struct encoder *encoder, const struct op **ops,
                                  struct segment *segment) {
    TRY(segment->step_count == 0 ? restate_notes(&encoder->staging.world, segment) : LOGCTL_OK);
    TRY(lc_stage_tick(&encoder->staging));
    do {
        TRY(encode_step(encoder, ops, segment));
        if ((*ops)->kind == OP_PHASE) {
            uint32_t code = ((*ops)->id + 1) << STEP_PHASE_SHIFT;
            do {
                *ops = op_next(*ops);
            } while ((*ops)->kind == OP_BARRIER);
            TRY(lc_segment_name_step(segment, code | ((*ops)->kind == OP_TICK ? 0 : STEP_GOES_ON)));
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
    status = status < 0 ? status : lc_segment_end_tick(segment, tick, encoder->staging.world.hash);
    return status < 0 ? FAIL_AT(status, "tick %" PRIu64, tick) : status;
}

static logctl_status encode_whole_key(void *context, size_t index, size_t worker) {
    struct encoder *encoder = context;
    logctl_key key = (logctl_key)index;
    return lc_encode_whole_key(&encoder->staging, key, coder_of(encoder, key), &encoder->workshop,
                               worker);
}

logctl_status lc_encode_keyframe(struct encoder *encoder, uint64_t tick, struct segment *segment) {
    struct world *world = &encoder->staging.world;
    segment->header.kind = RECORD_KEYFRAME;
    for (logctl_key key = 0; key < world->key_count; key++) {
        TRY(lc_segment_section(segment, key_section(key), world_column(world, key)->width,
                               &coder_of(encoder, key)->section));
        coder_of(encoder, key)->stage = 0;
    }
    TRY(workers_run(encoder->staging.workers, encode_whole_key, encoder, world->key_count,
                    encoder->weight));
    for (logctl_table number = 0; number < world->table_count; number++) {
        struct table_writer writer = table_writer_for(encoder, number, segment);
        TRY(lc_encode_whole_table(&writer));
    }
    lc_world_restart(world);
    TRY(lc_write_order_restate(world, segment));
    return lc_segment_end_tick(segment, tick, world->hash);
}

static logctl_status fit_coders(struct encoder *encoder) {
    const struct world *world = &encoder->staging.world;
    size_t known = encoder->coders.size / sizeof(struct key_coder);
    TRY(buffer_resize(&encoder->coders, world->key_count * sizeof(struct key_coder)));
    for (; known < world->key_count; known++) {
        coder_of(encoder, (logctl_key)known)->tuner.choice.order = 1;
    }
    return buffer_resize(&encoder->name_weights, world->table_count * sizeof(uint64_t));
}

logctl_status lc_encoder_declare(struct encoder *encoder, const logctl_codebook *codebook) {
    TRY(lc_staging_declare(&encoder->staging, codebook));
    return fit_coders(encoder);
}

logctl_status lc_encoder_adopt(struct encoder *encoder, struct world *world) {
    lc_encoder_free(encoder);
    if (!world->hashed) {
        lc_world_start_hashing(world);
    }
    lc_world_forget_changes(world);
    lc_world_restart(world);
    /* What the caller's thread allocated, the flusher would grow in the simulation's own heap, at
     * times that vary. That would move the simulation's blocks from run to run. */
    if (world->table_count == 0) {
        lc_world_free(world);
        encoder->staging.world.hashed = true;
        return LOGCTL_OK;
    }
    TRY(lc_staging_adopt(&encoder->staging, world));
    TRY(fit_coders(encoder));
    for (logctl_key key = 0; key < encoder->staging.world.key_count; key++) {
        weigh(encoder, key);
    }
    return LOGCTL_OK;
}

void lc_encoder_free(struct encoder *encoder) {
    struct table_scratch *scratch = &encoder->table_scratch;
    for (size_t key = 0; key < encoder->coders.size / sizeof(struct key_coder); key++) {
        struct key_coder *coder = coder_of(encoder, (logctl_key)key);
        FREE_BUFFERS(&coder->net.toggles.buffer, &coder->net.updated.buffer);
        lc_tuner_free(&coder->tuner);
    }
    FREE_BUFFERS(&encoder->coders, &encoder->name_weights, &encoder->due.buffer,
                 &scratch->flips.buffer, &scratch->selected.buffer, &scratch->merged.buffer);
    lc_slot_set_free(&scratch->set);
    lc_key_workshop_free(&encoder->workshop);
    lc_staging_free(&encoder->staging);
    *encoder = (struct encoder){.staging = encoder->staging};
}
