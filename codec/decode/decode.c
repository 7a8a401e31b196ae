#include "decode.h"

#include <fenv.h>
#include <inttypes.h>

static struct reading *reading_at(const struct decoder *decoder, size_t i) {
    return (struct reading *)decoder->readings.data + i;
}

bool lc_decoder_needs(const struct world *world, uint32_t section) {
    if (section == SECTION_TICKS || world == NULL) {
        return section == SECTION_TICKS;
    }
    /* A key beyond the world's codebook belongs to a tick beyond the reader's view of the log. */
    uint32_t owner = section_owner(section);
    if (section_is_table(section)) {
        return owner < world->table_count;
    }
    return owner < world->key_count && !world_column(world, owner)->ignored;
}

/* Reads the gap that leads to the section's next entry. */
static logctl_status find_next_entry(struct reading *reading, uint64_t from) {
    struct list *control = &reading->lists[LIST_CONTROL];
    uint32_t gap = UINT32_MAX;
    if (control->at < control->count) {
        TRY(list_next(control, &gap));
    }
    reading->next_index = from + gap;
    return LOGCTL_OK;
}

static logctl_status open_section(struct decoder *decoder, const struct record_entry *entry,
                                  const char *data, size_t value_width) {
    TRY(lc_record_check_section(entry, data));
    size_t size = (decoder->reading_count + 1) * sizeof(struct reading);
    TRY(buffer_resize(&decoder->readings, max_size(size, decoder->readings.size)));
    struct reading *reading = reading_at(decoder, decoder->reading_count++);
    reading->section = entry->section;
    reading->previous = 0;
    TRY(lc_section_unpack(reading->lists, value_width, (logctl_str){data, entry->size},
                          &decoder->unpacker, &reading->storage));
    return find_next_entry(reading, 0);
}

static logctl_status open_ticks(struct decoder *decoder, const struct record_header *record) {
    size_t count = record->tick_count;
    if (count == 0 || record->section_count == 0 ||
        record_entries(record)->section != SECTION_TICKS) {
        return FAIL(LOGCTL_E_DAMAGED, "a segment has no ticks");
    }
    TRY(open_section(decoder, record_entries(record), (const char *)record + record_body_at(record),
                     sizeof(uint64_t)));
    struct list *lists = reading_at(decoder, 0)->lists;
    decoder->reading_count = 0;
    TRY(list_check(&lists[LIST_TEXT], count * sizeof(uint64_t)));
    TRY(buffer_reserve(&decoder->ticks, count * sizeof(uint64_t)));
    TRY(buffer_reserve(&decoder->hashes, count * sizeof(uint64_t)));
    TRY(list_take(&lists[LIST_TEXT], count * sizeof(uint64_t), decoder->hashes.data));
    uint64_t *ticks = decoder->ticks.data;
    uint64_t tick = record->first_tick;
    bool wrapped = false;
    if (lists[LIST_FRESH].plane_count == 0) { /* no tick is skipped */
        TRY(list_check(&lists[LIST_FRESH], count));
        for (size_t i = 0; i < count; i++) {
            ticks[i] = tick + i;
        }
        wrapped = ticks[count - 1] < tick;
    } else {
        /* Each number is how many ticks were skipped before this one. */
        TRY(list_take(&lists[LIST_FRESH], count, ticks));
        wrapped = ticks[0] != 0;
        ticks[0] = tick;
        for (size_t i = 1; i < count; i++) {
            uint64_t next = tick + ticks[i] + 1;
            wrapped |= next <= tick;
            ticks[i] = tick = next;
        }
    }
    if (wrapped || ticks[count - 1] != record->last_tick) {
        return FAIL(LOGCTL_E_DAMAGED, "a segment's ticks do not match its header");
    }
    return LOGCTL_OK;
}

static logctl_status open_sections(struct decoder *decoder, const struct record_header *record,
                                   const struct world *world, bool tables) {
    const char *data = (const char *)record + record_body_at(record);
    for (size_t i = 0; i < record->section_count; i++) {
        const struct record_entry *entry = &record_entries(record)[i];
        if (i > 0 && section_is_table(entry->section) == tables &&
            lc_decoder_needs(world, entry->section)) {
            size_t width = tables ? sizeof(uint64_t)
                                  : world_column(world, section_owner(entry->section))->width;
            TRY(open_section(decoder, entry, data, width));
        }
        data += entry->size;
    }
    return LOGCTL_OK;
}

logctl_status lc_decoder_open(struct decoder *decoder, const struct record_header *record,
                              const struct world *world) {
    decoder->header = (struct record_header){0};
    decoder->applied = 0;
    decoder->reading_count = 0;
    decoder->unpacker.unpacked = 0;
    TRY(open_ticks(decoder, record));
    TRY(open_sections(decoder, record, world, true));
    TRY(open_sections(decoder, record, world, false));
    decoder->header = *record;
    return LOGCTL_OK;
}

static void forget_latest_tick(const struct world *world, uint32_t section) {
    if (section_is_table(section)) {
        struct table *table = world_table(world, section_owner(section));
        table->flips.buffer.size = table->selected.buffer.size = 0;
    } else {
        struct column *column = world_column(world, section_owner(section));
        column->toggles.buffer.size = 0;
        column->toggles_flips = false;
        column->update = UPDATE_NONE;
    }
}

static logctl_status begin_record(const struct decoder *decoder, struct world *world) {
    if (decoder->header.kind == RECORD_KEYFRAME) {
        lc_world_empty(world);
    }
    for (logctl_table table = 0; table < world->table_count; table++) {
        forget_latest_tick(world, table_section(table));
    }
    for (logctl_key key = 0; key < world->key_count; key++) {
        forget_latest_tick(world, key_section(key));
    }
    return (decoder->header.flags & RECORD_RESTART) ? lc_world_restart(world) : LOGCTL_OK;
}

static logctl_status apply_entries(struct decoder *decoder, struct world *world) {
    for (size_t i = 0; i < decoder->reading_count; i++) {
        struct reading *reading = reading_at(decoder, i);
        forget_latest_tick(world, reading->section);
        if (reading->next_index == decoder->applied) {
            TRY(section_is_table(reading->section)
                    ? lc_decode_table(reading, world)
                    : lc_decode_key(reading, world, &decoder->arrivals));
            TRY(find_next_entry(reading, (uint64_t)decoder->applied + 1));
        }
    }
    return LOGCTL_OK;
}

/* Decimals need round-to-nearest and no traps, whatever the caller has set. */
static logctl_status apply_in_default_mode(struct decoder *decoder, struct world *world) {
#ifdef __x86_64__
    enum { DEFAULT_CSR = 0x1f80, CSR_FLAGS = 0x3f };
    if ((__builtin_ia32_stmxcsr() & ~(unsigned)CSR_FLAGS) == DEFAULT_CSR) {
        return apply_entries(decoder, world); /* saving the whole environment is slow */
    }
#endif
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    logctl_status status = apply_entries(decoder, world);
    fesetenv(&callers);
    return status;
}

logctl_status lc_decoder_apply(struct decoder *decoder, struct world *world) {
    assert(decoder->applied < decoder->header.tick_count);
    if (decoder->applied == 0) {
        TRY(begin_record(decoder, world));
    }
    TRY(apply_in_default_mode(decoder, world));
    size_t index = decoder->applied++;
    if (world->hashed && lc_world_hash(world) != decoder_hashes(decoder)[index]) {
        return FAIL(LOGCTL_E_DAMAGED, "tick %" PRIu64 " does not replay to its recorded hash",
                    decoder_ticks(decoder)[index]);
    }
    return LOGCTL_OK;
}

void lc_decoder_free(struct decoder *decoder) {
    for (size_t i = 0; i < decoder->readings.size / sizeof(struct reading); i++) {
        lc_buffer_free(&reading_at(decoder, i)->storage);
    }
    lc_buffer_free(&decoder->readings);
    lc_buffer_free(&decoder->ticks);
    lc_buffer_free(&decoder->hashes);
    lc_buffer_free(&decoder->arrivals.buffer);
    ZSTD_freeDCtx(decoder->unpacker.zstd);
    *decoder = (struct decoder){0};
}
