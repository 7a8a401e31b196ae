/* Segments to records: lists to byte planes, planes through zstd. */
#define ZSTD_STATIC_LINKING_ONLY /* for the names of two parameters */
#include "bits.h"
#include "kernels.h"
#include "section.h"
#include "wire.h"

enum { SHORTEST_WORTH_COMPRESSING = 32 };

static size_t section_count(const struct segment *segment) {
    return segment->sections.size / sizeof(struct section);
}

static struct section *section_at(const struct segment *segment, size_t number) {
    return (struct section *)segment->sections.data + number;
}

logctl_status lc_segment_section(struct segment *segment, uint32_t number, size_t value_width,
                                 struct section **section) {
    if (number >= section_count(segment)) {
        TRY(buffer_resize(&segment->sections, (number + 1) * sizeof(struct section)));
    }
    *section = section_at(segment, number);
    (*section)->value_width = value_width;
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
    enum { RUNS = 4, RUN = 256, SAMPLE = RUNS * RUN, SEEN_BITS = 10 };
    if (count < 4 * SAMPLE) {
        return REPEATED;
    }
    uint16_t counts[256] = {0};
    uint64_t seen[1 << SEEN_BITS] = {0};
    size_t pairs = 0;   /* of equal bytes */
    size_t matches = 0; /* of eight bytes */
    for (size_t run = 0; run < RUNS; run++) {
        const uint8_t *bytes = plane + (2 * run + 1) * count / (2 * RUNS) - RUN;
        for (size_t i = 0; i < RUN; i++) {
            uint64_t word;
            memcpy(&word, bytes + i, sizeof word);
            uint64_t *entry = &seen[(word * 0x9e3779b97f4a7c15U) >> (64 - SEEN_BITS)];
            matches += *entry == word;
            *entry = word;
            pairs += counts[bytes[i]]++;
        }
    }
    if (matches > SAMPLE / 4) {
        return REPEATED;
    }
    size_t pairs_in_noise = SAMPLE * SAMPLE / 2 / 256;
    return pairs < pairs_in_noise * 4 / 3 ? NOISE : VARIED;
}

/* A plane whose stored size equals its length is raw; any other is one zstd frame. */
static logctl_status pack_plane(const uint8_t *plane, size_t count, struct packer *packer,
                                struct buffer *out) {
    enum texture texture = count < SHORTEST_WORTH_COMPRESSING ? NOISE : texture_of(plane, count);
    if (texture == NOISE) {
        return wire_put_bytes(out, plane, count);
    }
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

static logctl_status pack_list(const struct buffer *list, size_t width, struct packer *packer,
                               struct buffer *out) {
    size_t count = list->size / width;
    TRY(buffer_reserve(&packer->planes, list->size));
    uint8_t *planes = packer->planes.data;
    uint64_t used = kernels_for(width)->split(planes, count, list->data, count);
    size_t plane_count = used == 0 ? 0 : 8 - (size_t)__builtin_clzll(used) / 8;
    TRY(wire_put(out, count));
    TRY(wire_put(out, plane_count));
    for (size_t plane = 0; plane < plane_count; plane++) {
        TRY(pack_plane(planes + plane * count, count, packer, out));
    }
    return LOGCTL_OK;
}

/* A bit for each list that is not empty. */
static unsigned lists_used(const struct section *section) {
    unsigned used = 0;
    for (enum list_id list = 0; list < LIST_COUNT; list++) {
        used |= (unsigned)(section->lists[list].size > 0) << list;
    }
    return used;
}

logctl_status lc_segment_pack(const struct segment *segment, struct packer *packer,
                              struct buffer *out) {
    TRY(packer_start(packer));
    struct record_header header = segment->header;
    for (size_t number = 0; number < section_count(segment); number++) {
        header.section_count += lists_used(section_at(segment, number)) != 0;
    }
    TRY(lc_record_begin(out, header));
    uint64_t unpacked = 0;
    for (size_t number = 0, index = 0; index < header.section_count; number++) {
        const struct section *section = section_at(segment, number);
        if (lists_used(section) == 0) {
            continue;
        }
        size_t start = out->size;
        TRY(wire_put(out, lists_used(section)));
        for (enum list_id list = 0; list < LIST_COUNT; list++) {
            if (section->lists[list].size > 0) {
                unpacked += section->lists[list].size;
                TRY(pack_list(&section->lists[list], list_width(list, section->value_width), packer,
                              out));
            }
        }
        TRY(lc_record_name_section(out, index++, (uint32_t)number, start));
    }
    if (unpacked > MAX_RECORD_BYTES) {
        return FAIL(LOGCTL_E_LIMIT, "one tick or keyframe holds more than 4 GiB; split the world "
                                    "over several logs");
    }
    return LOGCTL_OK;
}

void lc_segment_empty(struct segment *segment) {
    for (size_t number = 0; number < section_count(segment); number++) {
        struct section *section = section_at(segment, number);
        for (enum list_id list = 0; list < LIST_COUNT; list++) {
            /* Memory from one unusually large segment is given back. */
            if (section->lists[list].capacity > 8 * section->lists[list].size + (1 << 20)) {
                lc_buffer_free(&section->lists[list]);
            }
            section->lists[list].size = 0;
        }
        section->next_index = 0;
        section->previous = 0;
    }
    segment->header = (struct record_header){0};
    segment->work = segment->bytes = 0;
}

void lc_segment_free(struct segment *segment) {
    for (size_t number = 0; number < section_count(segment); number++) {
        for (enum list_id list = 0; list < LIST_COUNT; list++) {
            lc_buffer_free(&section_at(segment, number)->lists[list]);
        }
    }
    lc_buffer_free(&segment->sections);
}

void lc_packer_free(struct packer *packer) {
    ZSTD_freeCCtx(packer->zstd);
    lc_buffer_free(&packer->planes);
    packer->zstd = NULL;
}
