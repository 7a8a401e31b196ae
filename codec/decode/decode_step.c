/* Applying a record's ticks to a world, a step at a time: the tables' entries first, and then the
 * keys' by stage. Only the sections that have an entry at a step are visited. */
#include "decode.h"
#include "default_floats.h"

#include <inttypes.h>

enum { MANY_READINGS = 1024 };

struct step {
    struct decoder *decoder;
    struct world *world;
    struct workers *workers;
};

static unsigned stage_of(const struct reading *reading) {
    return reading->mode >> MODE_STAGE_SHIFT & (STAGE_COUNT - 1);
}

static logctl_status apply_key(void *context, size_t index, size_t worker) {
    const struct step *step = context;
    struct decoder *decoder = step->decoder;
    return lc_decode_key(decoder, decoder_reading_at(decoder, slots_data(&decoder->due)[index]),
                         step->world, step->workers, worker);
}

static logctl_status check_source(const struct decoder *decoder, const struct column *column,
                                  unsigned stage) {
    const struct reading *source =
        lc_decoder_reading(decoder, key_section(column->predictor.source));
    return source != NULL && source->step == decoder->step && stage_of(source) == stage
               ? FAIL(LOGCTL_E_DAMAGED, "a key is predicted from one of its own stage")
               : LOGCTL_OK;
}

static logctl_status apply_stage(struct step *step, uint32_t first, unsigned stage) {
    struct decoder *decoder = step->decoder;
    uint64_t work = 0;
    decoder->due.buffer.size = 0;
    for (uint32_t i = first; i != NOT_FOUND; i = decoder_reading_at(decoder, i)->later) {
        struct reading *reading = decoder_reading_at(decoder, i);
        if (section_is_table(reading->section) || stage_of(reading) != stage) {
            continue;
        }
        TRY(lc_decode_predictor(reading, step->world));
        const struct column *column = world_column(step->world, section_owner(reading->section));
        TRY(column->predictor.linked ? check_source(decoder, column, stage) : LOGCTL_OK);
        bool is_whole = decoder->header.kind == RECORD_KEYFRAME || (reading->mode & MODE_FILL) ||
                        (reading->mode >> MODE_UPDATE_SHIFT & 3) == UPDATE_ALL;
        work += is_whole ? column_wanted_slots(column) : 0;
        reading->hash_before = column->hash;
        TRY(slots_add(&decoder->due, i));
    }
    return workers_run(step->workers, apply_key, step, slots_count(&decoder->due), work);
}

static logctl_status apply_notes(struct decoder *decoder, struct world *world) {
    for (const struct note *note = &decoder->note; note->steps <= decoder->step;) {
        logctl_table table = section_owner(note->section);
        if (section_is_table(note->section) && table < world->table_count) {
            world_table(world, table)->write_order = note->hash;
            TRY(note->steps > 0 ? lc_world_note_table(world, table) : LOGCTL_OK);
        }
        TRY(lc_decoder_next_note(decoder));
    }
    return LOGCTL_OK;
}

/* The first reading of a coming step, if it is a key's. */
static const struct reading *coming_key(const struct decoder *decoder, size_t steps) {
    uint32_t index = slots_data(&decoder->firsts)[decoder->step + steps];
    const struct reading *reading = index == NOT_FOUND ? NULL : decoder_reading_at(decoder, index);
    return reading != NULL && !section_is_table(reading->section) ? reading : NULL;
}

/* With very many sections, an entry is a chain of cache misses. Each link is fetched a step before
 * the next needs it. */
static void prefetch_entries(const struct decoder *decoder, const struct world *world) {
    if (decoder->reading_count < MANY_READINGS || decoder->step + 3 >= decoder->step_count) {
        return;
    }
    uint32_t index = slots_data(&decoder->firsts)[decoder->step + 3];
    if (index != NOT_FOUND) {
        prefetch_all(decoder_reading_at(decoder, index), 0, sizeof(struct reading));
    }
    const struct reading *reading = coming_key(decoder, 2);
    if (reading != NULL) {
        prefetch_all(world_column(world, section_owner(reading->section)), 0,
                     sizeof(struct column));
        prefetch_all(reading->reader.parts.data, 0, min_size(reading->reader.parts.size, 256));
    }
    reading = coming_key(decoder, 1);
    if (reading != NULL) {
        const struct column *column = world_column(world, section_owner(reading->section));
        const struct list_reader *control = &reading->reader.lists[LIST_CONTROL];
        prefetch(column->flat);
        prefetch(column->levels);
        prefetch(control->part->planes[0]);
    }
}

static logctl_status apply_step(struct step *step) {
    struct decoder *decoder = step->decoder;
    uint32_t first = slots_data(&decoder->firsts)[decoder->step];
    unsigned stages = 0;
    prefetch_entries(decoder, step->world);
    for (uint32_t i = first; i != NOT_FOUND; i = decoder_reading_at(decoder, i)->later) {
        struct reading *reading = decoder_reading_at(decoder, i);
        TRY(list_next(&reading->reader.lists[LIST_CONTROL], &reading->mode));
        if (section_is_table(reading->section)) {
            TRY(lc_decode_table(reading, step->world, decoder->scratch, step->workers));
        } else {
            stages |= 1U << stage_of(reading);
        }
    }
    for (; stages != 0; stages &= stages - 1) {
        TRY(apply_stage(step, first, (unsigned)bits_lowest(stages)));
    }
    decoder->step++;
    while (first != NOT_FOUND) {
        struct reading *reading = decoder_reading_at(decoder, first);
        if (!section_is_table(reading->section)) {
            step->world->hash += world_column(step->world, section_owner(reading->section))->hash -
                                 reading->hash_before;
        }
        first = reading->later;
        TRY(lc_decoder_queue(decoder, reading, decoder->step));
    }
    return apply_notes(decoder, step->world);
}

static logctl_status apply_in_default_mode(struct step *step) {
    struct callers_floats callers;
    default_floats_begin(&callers);
    logctl_status status = apply_step(step);
    default_floats_end(&callers);
    return status;
}

static logctl_status begin_record(struct decoder *decoder, struct world *world) {
    if (decoder->header.kind == RECORD_KEYFRAME) {
        lc_world_empty(world);
    }
    if (decoder->header.flags & RECORD_RESTART) {
        lc_world_restart(world);
        TRY(lc_decode_settle(world));
    }
    world->is_from_format_1 = decoder->header.version == 1;
    for (logctl_table table = 0; table < world->table_count; table++) {
        world_table(world, table)->write_order =
            decoder->header.version < 3 ? ORDER_UNKNOWN : ORDER_INCREASING;
    }
    return LOGCTL_OK;
}

logctl_status lc_decoder_advance(struct decoder *decoder, struct world *world,
                                 struct workers *workers, bool by_phase) {
    assert(decoder->applied < decoder->header.tick_count);
    lc_world_forget_changes(world);
    TRY(decoder->step == 0 ? begin_record(decoder, world) : LOGCTL_OK);
    do {
        TRY(apply_in_default_mode(&(struct step){decoder, world, workers}));
        if (by_phase && !decoder_phase(decoder, NULL).ends_tick) {
            return LOGCTL_OK;
        }
    } while (!decoder_phase(decoder, NULL).ends_tick);
    size_t index = decoder->applied++;
    if (world->hashed && world->hash != decoder_hashes(decoder)[index]) {
        return FAIL(LOGCTL_E_DAMAGED, "tick %" PRIu64 " does not replay to its recorded hash",
                    decoder_ticks(decoder)[index]);
    }
    return LOGCTL_OK;
}
