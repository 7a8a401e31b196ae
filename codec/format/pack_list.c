/* A list's numbers to parts: byte planes through zstd, or grades through zstd and plain bits. */
#define ZSTD_STATIC_LINKING_ONLY /* for the names of two parameters */
#include "pack.h"

#include "wire.h"

enum { SHORTEST_WORTH_COMPRESSING = 32, LONG_PLANE = 4096, LOOKED_AT_PARTS = 4 };
enum { SHORTEST_GRADED = 512, TRUSTING_PARTS = 24 };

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
    UNKNOWN,
    NOISE,    /* no coding gains enough to pay for its time */
    VARIED,   /* Huffman coding gains, and the short matches that zstd would find only cost time */
    REPEATED, /* matches gain */
};

static enum texture texture_of(const uint8_t *plane, size_t count) {
    enum { RUNS = 4, LONGEST_RUN = 256, SEEN_BITS = 8 };
    size_t length = min_size(max_size(count / (4 * RUNS), 16), LONGEST_RUN);
    size_t sample = RUNS * length;
    if (count < 2 * sample) {
        return count < SHORTEST_WORTH_COMPRESSING ? NOISE : REPEATED;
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
static logctl_status pack_plane(const uint8_t *plane, size_t count, enum texture texture,
                                struct packer *packer, struct buffer *out) {
    if (texture == NOISE) {
        return wire_put_bytes(out, plane, count);
    }
    TRY(packer_start(packer));
    /* In zstd's fastest strategy this is the step between the places searched. */
    int step = count >= LONG_PLANE ? 4 : 0;
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_targetLength, texture == VARIED ? 2048 : step);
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

static logctl_status pack_planes(const char *numbers, size_t count, size_t width,
                                 struct packer *packer, struct list_writer *list,
                                 struct buffer *out) {
    const uint8_t *planes = (const uint8_t *)numbers;
    size_t plane_count = 1;
    if (width > 1) {
        TRY(buffer_reserve(&packer->planes, count * width));
        planes = packer->planes.data;
        uint64_t used = kernels_for(width)->split(packer->planes.data, count, numbers, count);
        plane_count = used == 0 ? 0 : bits_highest(used) / 8 + 1;
    } else if (planes[0] == 0 && memcmp(planes, planes + 1, count - 1) == 0) {
        plane_count = 0;
    }
    /* All at once, since growing plane by plane would copy them and leave holes in the heap. */
    TRY(buffer_reserve(out, out->size + plane_count * count + count / 128 + 128));
    TRY(wire_put(out, count));
    TRY(wire_put(out, plane_count));
    bool is_long = count >= PART_NUMBERS / 2;
    bool looks = !is_long || list->unseen == 0;
    list->unseen = is_long ? (list->unseen + 1) % LOOKED_AT_PARTS : 0;
    memset(list->textures, UNKNOWN, looks ? sizeof list->textures : 0);
    for (size_t plane = 0; plane < plane_count; plane++) {
        if (list->textures[plane] == UNKNOWN) {
            list->textures[plane] = texture_of(planes + plane * count, count);
        }
        TRY(pack_plane(planes + plane * count, count, list->textures[plane], packer, out));
    }
    return LOGCTL_OK;
}

static logctl_status pack_graded(const char *numbers, size_t count, size_t width,
                                 struct packer *packer, struct buffer *out) {
    struct graded_head head = {lc_choose_grades(numbers, width, count), {0}};
    struct strands strands = {{0}, {0}};
    const size_t pair_count = graded_count(count) / 2;
    TRY(buffer_reserve(&packer->planes, pair_count * (1 + 2 * width) + VECTOR_SLACK));
    uint8_t *pairs = packer->planes.data;
    uint8_t *words = pairs + pair_count;
    uint8_t *end = words;
    for (size_t at = 0, some; at < count; at += some) {
        uint64_t last_row[GRADED_ROW];
        const void *from = numbers + at * width;
        some = min_size(count - at, CHUNK) / GRADED_ROW * GRADED_ROW;
        if (some == 0) {
            from = memcpy(memset(last_row, 0, sizeof last_row), from, (count - at) * width);
            some = GRADED_ROW;
        }
        end = kernel_set()->grade(pairs + at / 2, end, &strands, from, &head.grades, width, some);
    }
    memcpy(end, strands.word, sizeof strands.word);
    for (size_t i = 0; i < STRANDS; i++) {
        head.used[i] = (uint8_t)strands.used[i];
    }
    const size_t size = (size_t)(end - words) + sizeof strands.word;
    TRY(buffer_reserve(out, out->size + pair_count + size + count / 128 + 128));
    TRY(wire_put(out, count));
    TRY(wire_put(out, PART_IS_GRADED));
    TRY(wire_put_bytes(out, &head, sizeof head));
    TRY(pack_plane(pairs, pair_count, VARIED, packer, out));
    return wire_put_bytes(out, words, size);
}

/* Grades are the quicker form, and as small unless numbers repeat. Both are tried now and then, and
 * whenever the cost of a number has moved. */
static logctl_status pack_part(const char *numbers, size_t count, size_t width,
                               struct packer *packer, struct list_writer *list) {
    struct buffer *out = &list->packed;
    const size_t start = out->size;
    const bool may_grade = width >= 4 && count >= SHORTEST_GRADED;
    TRY(may_grade && list->is_graded ? pack_graded(numbers, count, width, packer, out)
                                     : pack_planes(numbers, count, width, packer, list, out));
    const size_t size = out->size - start;
    const size_t cost = size * 256 / count;
    if (!may_grade || (list->untried > 0 && 2 * cost <= 3 * (size_t)list->tried_cost + 32 &&
                       2 * (size_t)list->tried_cost <= 3 * cost + 32)) {
        list->untried -= may_grade;
        return LOGCTL_OK;
    }
    struct buffer *other = &packer->other_form;
    other->size = list->unseen = 0;
    TRY(list->is_graded ? pack_planes(numbers, count, width, packer, list, other)
                        : pack_graded(numbers, count, width, packer, other));
    if (list->is_graded ? size > other->size + other->size / 40 : other->size <= size + size / 40) {
        list->is_graded = !list->is_graded;
        out->size = start;
        TRY(buffer_append(out, other->data, other->size));
    }
    list->untried = TRUSTING_PARTS;
    list->tried_cost = (uint16_t)((out->size - start) * 256 / count);
    return LOGCTL_OK;
}

logctl_status lc_list_close_parts(struct section *section, enum list_id id, bool all,
                                  struct packer *packer) {
    struct list_writer *list = &section->lists[id];
    size_t width = list_width(id, section->value_width);
    size_t total = list->open.size / width;
    size_t done = 0;
    logctl_status status = LOGCTL_OK;
    while (status == LOGCTL_OK && total - done >= (all ? 1 : PART_NUMBERS)) {
        size_t before = list->packed.size;
        size_t count = min_size(total - done, PART_NUMBERS);
        status =
            pack_part((const char *)list->open.data + done * width, count, width, packer, list);
        /* The list stays whole, so the ticks before this one can still be stored. */
        list->packed.size = status < 0 ? before : list->packed.size;
        list->part_count += status == LOGCTL_OK;
        done += status == LOGCTL_OK ? count : 0;
    }
    section->unpacked += done * width;
    list->open.size -= done * width;
    memmove(list->open.data, (const char *)list->open.data + done * width, list->open.size);
    return status;
}

logctl_status lc_list_borrow(struct section *section, enum list_id id, struct packer *packer) {
    struct buffer *open = &section->lists[id].open;
    TRY(buffer_assign(&packer->lent, open->data, open->size));
    buffer_swap(open, &packer->lent);
    return LOGCTL_OK;
}

logctl_status lc_list_return(struct section *section, enum list_id id, struct packer *packer) {
    struct buffer *open = &section->lists[id].open;
    if (open->size >= PART_NUMBERS / 4 * list_width(id, section->value_width)) {
        TRY(lc_list_close_parts(section, id, true, packer));
    }
    TRY(buffer_assign(&packer->lent, open->data, open->size));
    buffer_swap(open, &packer->lent);
    return LOGCTL_OK;
}

void lc_packer_free(struct packer *packer) {
    ZSTD_freeCCtx(packer->zstd);
    FREE_BUFFERS(&packer->planes, &packer->other_form, &packer->lent);
    packer->zstd = NULL;
}
