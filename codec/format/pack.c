/* Segments to records: lists to byte planes, planes through zstd. */
#define ZSTD_STATIC_LINKING_ONLY /* for the names of two parameters */
#include "pack.h"

#include "wire.h"

#include <stdlib.h>

enum { SHORTEST_WORTH_COMPRESSING = 32, KEPT_LIST_BYTES = 8 << 20 };

static struct section **section_at(const struct segment *segment, size_t number) {
    return (struct section **)segment->sections.data + number;
}

logctl_status lc_segment_section(struct segment *segment, uint32_t number, size_t value_width,
                                 struct section **section) {
    if (number >= segment->sections.size / sizeof(void *)) {
        TRY(buffer_resize(&segment->sections, (number + 1) * sizeof(void *)));
    }
    struct section **place = section_at(segment, number);
    *section = *place = *place != NULL ? *place : calloc(1, sizeof **place);
    if (*section == NULL) {
        return FAIL_MEMORY();
    }
    if (!(*section)->used) {
        TRY(slots_add(&segment->used, number));
        (*section)->used = true;
        (*section)->value_width = value_width;
    }
    return LOGCTL_OK;
}

logctl_status lc_segment_note(struct segment *segment, uint32_t steps, uint32_t section,
                              uint32_t hash) {
    struct section *ticks;
    TRY(lc_segment_section(segment, SECTION_TICKS, sizeof(uint64_t), &ticks));
    TRY(list_put(ticks, (enum list_id)NOTE_HASHES, hash));
    TRY(list_put(ticks, (enum list_id)NOTE_SECTIONS, section));
    TRY(list_put(ticks, (enum list_id)NOTE_STEPS, steps - segment->noted_step));
    segment->noted_step = steps;
    return LOGCTL_OK;
}

static logctl_status packer_start(struct packer *packer) {
    if (packer->zstd == NULL) {
        packer->zstd = ZSTD_createCCtx();
        if (packer->zstd == NULL) {
            return FAIL_MEMORY();
        }
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_minMatch, ZSTD_MINMATCH_MAX);
        ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_literalCompressionMode, 1); /* always */
    }
    return LOGCTL_OK;
}

/* What a sample of a plane says about the whole. */
enum texture {
    NOISE,    /* no coding gains enough to pay for its time */
    VARIED,   /* Huffman coding gains, and the short matches that zstd would find only cost time */
    REPEATED, /* matches gain */
};

static enum texture texture_of(const uint8_t *plane, size_t count) {
    enum { RUNS = 4, LONGEST_RUN = 256, SEEN_BITS = 8 };
    size_t length = min_size(max_size(count / (4 * RUNS), 16), LONGEST_RUN);
    size_t sample = RUNS * length;
    if (count < 2 * sample) {
        return REPEATED;
    }
    uint16_t counts[256] = {0};
    uint64_t seen[1 << SEEN_BITS] = {0};
    size_t pairs = 0;   /* of equal bytes */
    size_t matches = 0; /* of eight bytes */
    for (size_t run = 0; run < RUNS; run++) {
        const uint8_t *bytes = plane + (2 * run + 1) * count / (2 * RUNS) - length;
        for (size_t i = 0; i < length; i++) {
            uint64_t word;
            memcpy(&word, bytes + i, sizeof word);
            uint64_t *entry = &seen[(word * 0x9e3779b97f4a7c15U) >> (64 - SEEN_BITS)];
            matches += *entry == word;
            *entry = word;
            pairs += counts[bytes[i]]++;
        }
    }
    if (matches > sample / 2) {
        return REPEATED;
    }
    /* A short plane must gain more, to pay for a Huffman table. */
    size_t pairs_in_noise = sample * sample / 2 / 256;
    return pairs < pairs_in_noise * 4 / 3 + pairs_in_noise * 512 / count ? NOISE : VARIED;
}

/* A plane whose stored size equals its length is raw; any other is one zstd frame. */
static logctl_status pack_plane(const uint8_t *plane, size_t count, struct packer *packer,
                                struct buffer *out) {
    enum texture texture = count < SHORTEST_WORTH_COMPRESSING ? NOISE : texture_of(plane, count);
    if (texture == NOISE) {
        return wire_put_bytes(out, plane, count);
    }
    TRY(packer_start(packer));
    /* In zstd's fastest strategy this is the step between the places searched. */
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_targetLength, texture == VARIED ? 2048 : 0);
    size_t bound = ZSTD_compressBound(count);
    TRY(buffer_reserve(out, out->size + 16 + bound));
    uint8_t *frame = (uint8_t *)buffer_end(out) + 10;
    size_t size = ZSTD_compress2(packer->zstd, frame, bound, plane, count);
    if (ZSTD_isError(size)) {
        return FAIL(LOGCTL_E_MEMORY, "cannot compress: %s", ZSTD_getErrorName(size));
    }
    if (size >= count - count / 32) { /* too little gain for the time that it takes to read */
        return wire_put_bytes(out, plane, count);
    }
    TRY(wire_put(out, size));
    memmove(buffer_end(out), frame, size);
    out->size += size;
    return LOGCTL_OK;
}

static logctl_status pack_part(const struct buffer *numbers, size_t width, struct packer *packer,
                               struct buffer *out) {
    size_t count = numbers->size / width;
    TRY(buffer_reserve(&packer->planes, numbers->size));
    uint8_t *planes = packer->planes.data;
    uint64_t used = kernels_for(width)->split(planes, count, numbers->data, count);
    size_t plane_count = used == 0 ? 0 : bits_highest(used) / 8 + 1;
    TRY(wire_put(out, count));
    TRY(wire_put(out, plane_count));
    for (size_t plane = 0; plane < plane_count; plane++) {
        TRY(pack_plane(planes + plane * count, count, packer, out));
    }
    return LOGCTL_OK;
}

logctl_status lc_list_close_part(struct section *section, enum list_id id, struct packer *packer) {
    struct list_writer *list = &section->lists[id];
    size_t before = list->packed.size;
    logctl_status status =
        pack_part(&list->open, list_width(id, section->value_width), packer, &list->packed);
    if (status < 0) { /* the list stays whole, so the ticks before this one can still be stored */
        list->packed.size = before;
        return status;
    }
    section->unpacked += list->open.size;
    list->open.size = 0;
    list->part_count++;
    return LOGCTL_OK;
}

struct packing {
    const struct segment *segment;
    struct packer *packers;
};

static logctl_status close_parts(void *context, size_t index, size_t worker) {
    const struct packing *packing = context;
    struct section *section =
        *section_at(packing->segment, slots_data(&packing->segment->used)[index]);
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        if (section->lists[id].open.size > 0) {
            TRY(lc_list_close_part(section, id, &packing->packers[worker]));
        }
    }
    return LOGCTL_OK;
}

/* A bit for each list that is not empty. */
static unsigned lists_used(const struct section *section) {
    unsigned used = 0;
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        used |= (unsigned)(section->lists[id].part_count > 0) << id;
    }
    return used;
}

/* Moves a section's lists to the record. */
static logctl_status move_section(struct section *section, struct buffer *out) {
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
        if (list->packed.capacity > KEPT_LIST_BYTES) {
            lc_buffer_free(&list->packed);
        }
        list->packed.size = list->part_count = 0;
    }
    return LOGCTL_OK;
}

static int by_number(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

logctl_status lc_segment_pack(struct segment *segment, struct workers *workers,
                              struct packer packers[MAX_WORKERS], struct buffer *out) {
    uint32_t *numbers = slots_data(&segment->used);
    size_t count = slots_count(&segment->used);
    qsort(numbers, count, sizeof *numbers, by_number);
    TRY(workers_run(workers, close_parts, &(struct packing){segment, packers}, count,
                    segment->bytes));
    struct record_header header = segment->header;
    uint64_t unpacked = 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        const struct section *section = *section_at(segment, numbers[i]);
        header.section_count += lists_used(section) != 0;
        unpacked += section->unpacked;
        for (enum list_id id = 0; id < LIST_COUNT; id++) {
            size += section->lists[id].packed.size + 8;
        }
    }
    if (unpacked > MAX_RECORD_BYTES) {
        return FAIL(LOGCTL_E_LIMIT, "one tick or keyframe holds more than 4 GiB; split the world "
                                    "over several logs");
    }
    TRY(buffer_reserve(out, record_body_at(&header) + size));
    TRY(lc_record_begin(out, header));
    for (size_t i = 0, index = 0; i < count; i++) {
        struct section *section = *section_at(segment, numbers[i]);
        size_t start = out->size;
        if (lists_used(section) != 0) {
            TRY(move_section(section, out));
            TRY(lc_record_name_section(out, index++, numbers[i], start));
        }
        section->used = section->has_weights = false;
        section->previous = section->unpacked = section->sources.buffer.size = section->next_step =
            0;
    }
    *segment = (struct segment){.sections = segment->sections, .used = segment->used};
    segment->used.buffer.size = 0;
    return LOGCTL_OK;
}

void lc_segment_free(struct segment *segment) {
    for (size_t number = 0; number < segment->sections.size / sizeof(void *); number++) {
        struct section *section = *section_at(segment, number);
        for (enum list_id id = 0; section != NULL && id < LIST_COUNT; id++) {
            lc_buffer_free(&section->lists[id].open);
            lc_buffer_free(&section->lists[id].packed);
        }
        if (section != NULL) {
            lc_buffer_free(&section->sources.buffer);
        }
        free(section);
    }
    lc_buffer_free(&segment->sections);
    lc_buffer_free(&segment->used.buffer);
    *segment = (struct segment){0};
}

void lc_packer_free(struct packer *packer) {
    ZSTD_freeCCtx(packer->zstd);
    lc_buffer_free(&packer->planes);
    packer->zstd = NULL;
}
