/* A segment's sections, and the record that is made of them. */
#include "pack.h"

#include "large_pages.h"
#include "wire.h"

#include <stdlib.h>

enum {
    BOUNDED_VALUES = 1 << 14, /* a key with so many always has bounds, */
    BOUNDS_PRICE = 128 * 24,  /* and any other if they add at most one byte in 128 to the log */
};

static struct section **section_at(const struct buffer *sections, size_t number) {
    return (struct section **)sections->data + number;
}

static size_t section_count(const struct buffer *sections) {
    return sections->size / sizeof(void *);
}

static logctl_status use(struct section **place, size_t value_width) {
    *place = *place != NULL ? *place : calloc(1, sizeof **place);
    if (*place == NULL) {
        return FAIL_MEMORY();
    }
    struct section *section = *place;
    section->used = true;
    section->value_width = value_width;
    section->extremes = (struct extremes){INT64_MAX, INT64_MIN};
    section->has_weights = section->is_bounded = false;
    section->previous = section->unpacked = section->value_count = section->next_step = 0;
    section->sources.buffer.size = 0;
    return LOGCTL_OK;
}

logctl_status lc_segment_section(struct segment *segment, uint32_t number, size_t value_width,
                                 struct section **section) {
    if (number >= section_count(&segment->sections)) {
        TRY(buffer_resize(&segment->sections, (number + 1) * sizeof(void *)));
    }
    struct section **place = section_at(&segment->sections, number);
    if (*place == NULL || !(*place)->used) {
        TRY(slots_reserve(&segment->used, 1));
        TRY(use(place, value_width));
        TRY(slots_add(&segment->used, number));
    }
    *section = *place;
    return LOGCTL_OK;
}

logctl_status lc_section_fit_tiles(struct section *section, size_t count) {
    return buffer_resize(&section->tiles, max_size(section->tiles.size, count * sizeof(void *)));
}

logctl_status lc_section_tile(struct section *section, size_t tile, struct section **found) {
    struct section **place = section_at(&section->tiles, tile);
    TRY(*place == NULL || !(*place)->used ? use(place, section->value_width) : LOGCTL_OK);
    *found = *place;
    return LOGCTL_OK;
}

static logctl_status put_note(struct segment *segment, uint32_t steps, uint32_t section,
                              uint32_t hash) {
    struct section *ticks;
    TRY(lc_segment_section(segment, SECTION_TICKS, sizeof(uint64_t), &ticks));
    TRY(list_put(ticks, (enum list_id)NOTE_HASHES, hash));
    TRY(list_put(ticks, (enum list_id)NOTE_SECTIONS, section));
    TRY(list_put(ticks, (enum list_id)NOTE_STEPS, steps - segment->noted_step));
    segment->noted_step = steps;
    segment->bytes += 3 * sizeof(uint32_t);
    return LOGCTL_OK;
}

static logctl_status note_high_halves(struct segment *segment, uint32_t steps) {
    for (size_t i = 0; i < slots_count(&segment->owed); i++) {
        const uint32_t section = slots_data(&segment->owed)[i];
        const uint32_t hash = noted_hash(&segment->given, section);
        if (hash != noted_hash(&segment->noted, section)) {
            TRY(put_note(segment, steps, section | NOTE_HIGH, hash >> NOTE_BITS));
            TRY(note_hash(&segment->noted, section, hash));
        }
    }
    segment->owed.buffer.size = 0;
    return LOGCTL_OK;
}

logctl_status lc_segment_note(struct segment *segment, uint32_t steps, uint32_t section,
                              uint32_t hash) {
    const uint32_t changes = hash ^ noted_hash(&segment->noted, section);
    if (hash == noted_hash(&segment->given, section)) {
        return LOGCTL_OK;
    }
    TRY(note_hash(&segment->given, section, hash));
    TRY(note_hash(&segment->noted, section, hash ^ (changes & ~(uint32_t)NOTE_MASK)));
    TRY(changes & NOTE_MASK ? put_note(segment, steps, section, hash & NOTE_MASK) : LOGCTL_OK);
    TRY(changes > NOTE_MASK ? slots_add(&segment->owed, section) : LOGCTL_OK);
    return steps == 0 ? note_high_halves(segment, 0) : LOGCTL_OK;
}

logctl_status lc_segment_name_step(struct segment *segment, uint32_t code) {
    struct section *section;
    TRY(lc_segment_section(segment, SECTION_TICKS, sizeof(uint64_t), &section));
    while (++section->next_step < segment->step_count) {
        TRY(list_put(section, LIST_CONTROL, 0));
    }
    segment->work += STEP_WORK;
    return list_put(section, LIST_CONTROL, code);
}

logctl_status lc_segment_end_tick(struct segment *segment, uint64_t tick, uint64_t hash) {
    struct record_header *header = &segment->header;
    struct section *section;
    TRY(note_high_halves(segment, segment->step_count));
    uint64_t skipped = header->tick_count == 0 ? 0 : tick - header->last_tick - 1;
    TRY(lc_segment_section(segment, SECTION_TICKS, sizeof skipped, &section));
    TRY(buffer_append(&section->lists[LIST_FRESH].open, &skipped, sizeof skipped));
    TRY(buffer_append(&section->lists[LIST_TEXT].open, &hash, sizeof hash));
    if (header->tick_count++ == 0) {
        header->first_tick = tick;
    }
    header->last_tick = tick;
    segment->work += TICK_WORK;
    return LOGCTL_OK;
}

struct listed_section {
    uint32_t number;
    struct section *section;
};

static int by_number(const void *left, const void *right) {
    const struct listed_section *a = left;
    const struct listed_section *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

/* A bit for each list that is not empty. */
static unsigned lists_used(const struct section *section) {
    unsigned used = 0;
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        used |= (unsigned)(section->lists[id].part_count > 0) << id;
    }
    return used;
}

/* A search can pass over a stretch of records only if they all have bounds. So a small record
 * among large ones gets them too, at the expense of those before. */
static logctl_status add_bounds(struct segment *segment, size_t size, struct packer *packer) {
    struct section *ticks = *section_at(&segment->sections, SECTION_TICKS);
    uint64_t price = BOUNDS_PRICE * (slots_count(&segment->used) - 1);
    segment->savings += size;
    uint64_t fewest = segment->savings >= price ? 0 : BOUNDED_VALUES;
    segment->savings -= fewest == 0 ? price : 0;
    for (size_t i = 0; i < slots_count(&segment->used); i++) {
        uint32_t number = slots_data(&segment->used)[i];
        const struct section *section = *section_at(&segment->sections, number);
        const int64_t numbers[] = {section_owner(number), section->extremes.least,
                                   section->extremes.greatest};
        if (section->is_bounded && lists_used(section) != 0 && section->value_count >= fewest) {
            TRY(buffer_append(&ticks->lists[EXTREMES].open, numbers, sizeof numbers));
        }
    }
    return ticks->lists[EXTREMES].open.size > 0
               ? lc_list_close_parts(ticks, (enum list_id)EXTREMES, true, packer)
               : LOGCTL_OK;
}

static logctl_status list_sections(struct segment *segment) {
    struct buffer *listing = &segment->listing;
    listing->size = 0;
    for (size_t i = 0; i < slots_count(&segment->used); i++) {
        uint32_t number = slots_data(&segment->used)[i];
        struct section *section = *section_at(&segment->sections, number);
        TRY(buffer_append(listing, &(struct listed_section){number, section},
                          sizeof(struct listed_section)));
        for (size_t tile = 0; tile < section_count(&section->tiles); tile++) {
            struct listed_section listed = {tile_section(section_owner(number), tile),
                                            *section_at(&section->tiles, tile)};
            if (listed.section != NULL && listed.section->used) {
                TRY(buffer_append(listing, &listed, sizeof listed));
            }
        }
    }
    qsort(listing->data, listing->size / sizeof(struct listed_section),
          sizeof(struct listed_section), by_number);
    return LOGCTL_OK;
}

struct packing {
    const struct listed_section *listing;
    struct packer *packers;
};

static logctl_status close_parts(void *context, size_t index, size_t worker) {
    const struct packing *packing = context;
    struct section *section = packing->listing[index].section;
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        if (section->lists[id].open.size > 0) {
            TRY(lc_list_close_parts(section, id, true, &packing->packers[worker]));
        }
    }
    return LOGCTL_OK;
}

/* Moves a section's lists to the record, which will have about that size. */
static logctl_status move_section(struct section *section, size_t record_size, struct buffer *out) {
    TRY(wire_put(out, slots_count(&section->sources)));
    for (size_t i = 0; i < slots_count(&section->sources); i++) {
        TRY(wire_put(out, slots_data(&section->sources)[i]));
    }
    TRY(wire_put(out, lists_used(section)));
    for (struct list_writer *list = section->lists; list < section->lists + LIST_COUNT; list++) {
        if (list->part_count > 0) {
            TRY(wire_put(out, list->part_count));
            TRY(buffer_append(out, list->packed.data, list->packed.size));
        }
        if (record_size > HUGE_RECORD_BYTES) {
            lc_os_discard_pages(list->packed.data, list->packed.capacity);
            lc_buffer_free(&list->packed);
            lc_buffer_free(&list->open);
        }
        list->packed.size = list->part_count = 0;
    }
    return LOGCTL_OK;
}

logctl_status lc_segment_pack(struct segment *segment, struct workers *workers, size_t worker,
                              struct packer packers[MAX_WORKERS], struct buffer *out) {
    TRY(list_sections(segment));
    const struct listed_section *listing = segment->listing.data;
    size_t count = segment->listing.size / sizeof *listing;
    TRY(workers_run_leaves(workers, worker, close_parts, &(struct packing){listing, packers}, count,
                           segment->bytes));
    struct record_header header = segment->header;
    uint64_t unpacked = 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        header.section_count += lists_used(listing[i].section) != 0;
        unpacked += listing[i].section->unpacked;
        for (enum list_id id = 0; id < LIST_COUNT; id++) {
            size_t packed = listing[i].section->lists[id].packed.size;
            size += packed + (packed > 0 ? 8 : 0);
        }
    }
    TRY(add_bounds(segment, size, &packers[worker]));
    if (unpacked + 24 * count > MAX_RECORD_BYTES || header.section_count > MAX_SECTIONS) {
        return FAIL(LOGCTL_E_LIMIT, "one tick or keyframe holds more than 4 GiB; split the world "
                                    "over several logs");
    }
    TRY(buffer_reserve(out, record_body_at(&header) + size + 32 * count));
    lc_os_fetch_pages(out->data, size > HUGE_RECORD_BYTES ? 0 : size);
    TRY(lc_record_begin(out, header));
    for (size_t i = 0, index = 0; i < count; i++) {
        size_t start = out->size;
        if (lists_used(listing[i].section) != 0) {
            TRY(move_section(listing[i].section, size, out));
            TRY(lc_record_name_section(out, index++, listing[i].number, start));
        }
        listing[i].section->used = false;
    }
    *segment = (struct segment){.sections = segment->sections,
                                .used = segment->used,
                                .listing = segment->listing,
                                .savings = segment->savings,
                                .given = segment->given,
                                .noted = segment->noted,
                                .owed = segment->owed};
    segment->used.buffer.size = segment->owed.buffer.size = 0;
    segment->given.buffer.size = segment->noted.buffer.size = 0;
    return LOGCTL_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): a tile has no tiles
static void free_sections(struct buffer *sections) {
    for (size_t number = 0; number < section_count(sections); number++) {
        struct section *section = *section_at(sections, number);
        for (enum list_id id = 0; section != NULL && id < LIST_COUNT; id++) {
            lc_buffer_free(&section->lists[id].open);
            lc_buffer_free(&section->lists[id].packed);
        }
        if (section != NULL) {
            lc_buffer_free(&section->sources.buffer);
            free_sections(&section->tiles);
        }
        free(section);
    }
    lc_buffer_free(sections);
}

void lc_segment_free(struct segment *segment) {
    free_sections(&segment->sections);
    FREE_BUFFERS(&segment->used.buffer, &segment->listing, &segment->given.buffer,
                 &segment->noted.buffer, &segment->owed.buffer);
    *segment = (struct segment){0};
}
