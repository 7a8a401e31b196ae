/* Opening a record: its ticks, and the sections that a world needs. */
#include "decode.h"

bool lc_decoder_needs(const struct world *world, uint32_t section) {
    if (section == SECTION_TICKS || world == NULL) {
        return section == SECTION_TICKS;
    }
    /* A key beyond the world's codebook belongs to a tick beyond the reader's view of the log. */
    uint32_t owner = section_owner(section);
    if (section_is_table(section)) {
        return owner < world->table_count && !world_table(world, owner)->ignored;
    }
    if (section % 2 == 1 || owner >= world->key_count || world_column(world, owner)->ignored) {
        return false;
    }
    return !section_is_tile(section) ||
           column_wants(world_column(world, owner), section_tile(section) * (size_t)TILE_BLOCKS);
}

struct reading *lc_decoder_reading(const struct decoder *decoder, uint32_t section) {
    for (size_t low = 0, high = decoder->reading_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct reading *reading = decoder_reading_at(decoder, middle);
        if (reading->section == section) {
            return reading;
        }
        low = reading->section < section ? middle + 1 : low;
        high = reading->section < section ? high : middle;
    }
    return NULL;
}

logctl_status lc_decoder_queue(struct decoder *decoder, struct reading *reading, uint64_t from) {
    struct list_reader *control = &reading->reader.lists[LIST_CONTROL];
    uint32_t gap = UINT32_MAX;
    TRY(control->left > 0 ? list_next(control, &gap) : LOGCTL_OK);
    reading->step = (uint32_t)min_size(from + gap, NOT_FOUND);
    if (reading->step < decoder->step_count) {
        reading->later = slots_data(&decoder->firsts)[reading->step];
        slots_data(&decoder->firsts)[reading->step] =
            (uint32_t)(reading - decoder_reading_at(decoder, 0));
    }
    return LOGCTL_OK;
}

static logctl_status add_reading(struct decoder *decoder, const struct record_header *record,
                                 const struct record_entry *entry, const char *data,
                                 size_t value_width) {
    TRY(lc_record_check_section(entry, data));
    size_t size = (decoder->reading_count + 1) * sizeof(struct reading);
    TRY(buffer_resize(&decoder->readings, max_size(size, decoder->readings.size)));
    struct reading *reading = decoder_reading_at(decoder, decoder->reading_count++);
    reading->section = entry->section;
    reading->previous = 0;
    TRY(lc_section_open(&reading->reader, record->version, value_width,
                        (logctl_str){data, entry->size}));
    decoder->unpacked += reading->reader.unpacked;
    return decoder->unpacked <= MAX_RECORD_BYTES
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_DAMAGED, "a record claims to expand beyond the limit of 4 GiB");
}

static logctl_status decompress(void *context, size_t index, size_t worker) {
    struct decoder *decoder = context;
    return lc_section_decompress(&decoder_reading_at(decoder, index)->reader, UINT32_MAX,
                                 &decoder->scratch[worker].zstd);
}

static logctl_status read_ticks(struct decoder *decoder, const struct record_header *record) {
    struct list_reader *lists = decoder_reading_at(decoder, 0)->reader.lists;
    size_t count = record->tick_count;
    TRY(list_check(&lists[LIST_TEXT], count * sizeof(uint64_t)));
    TRY(buffer_reserve(&decoder->ticks, count * sizeof(uint64_t)));
    TRY(buffer_reserve(&decoder->hashes, count * sizeof(uint64_t)));
    TRY(lc_list_take(&lists[LIST_TEXT], count * sizeof(uint64_t), decoder->hashes.data));
    uint64_t *ticks = decoder->ticks.data;
    uint64_t tick = record->first_tick;
    bool wrapped = false;
    TRY(list_check(&lists[LIST_FRESH], count));
    if (record->last_tick - tick == count - 1) { /* no tick is skipped */
        for (size_t i = 0; i < count; i++) {
            ticks[i] = tick + i;
        }
        wrapped = ticks[count - 1] < tick;
    } else {
        /* Each number is how many ticks were skipped before this one. */
        TRY(lc_list_take(&lists[LIST_FRESH], count, ticks));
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

static logctl_status read_steps(struct decoder *decoder, const struct record_header *record) {
    struct list_reader *control = &decoder_reading_at(decoder, 0)->reader.lists[LIST_CONTROL];
    uint32_t ticks_left = record->tick_count;
    while (ticks_left > 0 && control->left > 0 && record->kind != RECORD_KEYFRAME &&
           record->version > 1) {
        uint32_t code;
        TRY(list_next(control, &code));
        TRY(slots_add(&decoder->codes, code));
        ticks_left -= !(code & STEP_GOES_ON);
    }
    decoder->step_count = (uint32_t)slots_count(&decoder->codes) + ticks_left;
    return LOGCTL_OK;
}

logctl_status lc_decoder_next_note(struct decoder *decoder) {
    struct list_reader *lists = decoder_reading_at(decoder, 0)->reader.lists;
    struct note *note = &decoder->note;
    uint32_t gap = NOT_FOUND;
    if (lists[NOTE_STEPS].left > 0) {
        TRY(list_next(&lists[NOTE_STEPS], &gap));
        TRY(list_next(&lists[NOTE_SECTIONS], &note->section));
        TRY(list_next(&lists[NOTE_HASHES], &note->hash));
    }
    note->steps = (uint32_t)min_size((uint64_t)note->steps + gap, NOT_FOUND);
    return LOGCTL_OK;
}

static logctl_status queue_first_entries(struct decoder *decoder, const struct world *world) {
    decoder->firsts.buffer.size = 0;
    TRY(slots_reserve(&decoder->firsts, decoder->step_count));
    memset(slots_data(&decoder->firsts), 0xff, decoder->step_count * sizeof(uint32_t));
    for (size_t i = decoder->reading_count; i-- > 1;) {
        struct reading *reading = decoder_reading_at(decoder, i);
        if (section_is_tile(reading->section)) {
            continue;
        }
        if (!section_is_table(reading->section)) {
            logctl_table table = world_column(world, section_owner(reading->section))->table;
            reading->table = lc_decoder_reading(decoder, table_section(table));
        }
        TRY(lc_decoder_queue(decoder, reading, 0));
    }
    return LOGCTL_OK;
}

logctl_status lc_decoder_open(struct decoder *decoder, const struct record_header *record,
                              const struct world *world, struct workers *workers) {
    decoder->header = (struct record_header){0};
    decoder->unpacked = decoder->reading_count = decoder->applied = decoder->step = 0;
    if (record->tick_count == 0 || record->section_count == 0 ||
        record_entries(record)->section != SECTION_TICKS) {
        return FAIL(LOGCTL_E_DAMAGED, "a segment has no ticks");
    }
    if (record->kind == RECORD_TRAIL && record->version < 3) {
        return lc_decoder_open_kept_hashes(decoder, record);
    }
    const char *data = (const char *)record + record_body_at(record);
    for (size_t i = 0; i < record->section_count; data += record_entries(record)[i++].size) {
        const struct record_entry *entry = &record_entries(record)[i];
        if (lc_decoder_needs(world, entry->section)) {
            bool is_key = i > 0 && !section_is_table(entry->section);
            size_t width = is_key ? world_column(world, section_owner(entry->section))->width : 8;
            TRY(add_reading(decoder, record, entry, data, width));
        }
    }
    const bool reads_steps = world != NULL || decoder->reads_notes;
    TRY(reads_steps
            ? workers_run(workers, decompress, decoder, decoder->reading_count, decoder->unpacked)
            : lc_section_decompress(&decoder_reading_at(decoder, 0)->reader,
                                    1 << LIST_TEXT | 1 << LIST_FRESH, &decoder->scratch->zstd));
    TRY(read_ticks(decoder, record));
    decoder->codes.buffer.size = 0;
    decoder->note.steps = 0;
    TRY(reads_steps ? read_steps(decoder, record) : LOGCTL_OK);
    TRY(lc_decoder_next_note(decoder));
    TRY(world != NULL ? queue_first_entries(decoder, world) : LOGCTL_OK);
    decoder->header = *record;
    return LOGCTL_OK;
}

logctl_key lc_decoder_missing_source(const struct decoder *decoder, const struct world *world) {
    for (size_t i = 0; i < decoder->reading_count; i++) {
        const struct reading *reading = decoder_reading_at(decoder, i);
        const struct slots *sources = &reading->reader.sources;
        for (size_t j = 0; !section_is_table(reading->section) && j < slots_count(sources); j++) {
            logctl_key key = slots_data(sources)[j];
            if (key < world->key_count && world_column(world, key)->ignored) {
                return key;
            }
        }
    }
    return NOT_FOUND;
}

logctl_table lc_decoder_missing_tiles(const struct decoder *decoder, const struct world *world) {
    for (size_t i = 1; i < decoder->reading_count; i++) {
        const struct reading *reading = decoder_reading_at(decoder, i);
        uint32_t owner = section_owner(reading->section);
        bool is_table = section_is_table(reading->section);
        logctl_table number = is_table ? owner : world_column(world, owner)->table;
        const struct table *table = world_table(world, number);
        bool is_scrambled =
            is_table ? slots_count(&reading->reader.sources) > 0 || decoder->header.version < 3
                     : decoder->header.kind == RECORD_SEGMENT && !table_is_indexed(table);
        if (is_scrambled && table->is_narrowed) {
            return number;
        }
    }
    return NOT_FOUND;
}

void lc_decoder_free(struct decoder *decoder) {
    for (size_t i = 0; i < decoder->readings.size / sizeof(struct reading); i++) {
        struct reading *reading = decoder_reading_at(decoder, i);
        lc_section_reader_free(&reading->reader);
        lc_buffer_free(&reading->flips.buffer);
        lc_buffer_free(&reading->selected.buffer);
    }
    for (struct entry_scratch *scratch = decoder->scratch; scratch < decoder->scratch + MAX_WORKERS;
         scratch++) {
        lc_buffer_free(&scratch->slots.buffer);
        lc_buffer_free(&scratch->arrivals.buffer);
        lc_buffer_free(&scratch->bytes);
        ZSTD_freeDCtx(scratch->zstd);
    }
    lc_buffer_free(&decoder->readings);
    lc_buffer_free(&decoder->ticks);
    lc_buffer_free(&decoder->hashes);
    lc_buffer_free(&decoder->firsts.buffer);
    lc_buffer_free(&decoder->codes.buffer);
    lc_buffer_free(&decoder->due.buffer);
    *decoder = (struct decoder){0};
}
