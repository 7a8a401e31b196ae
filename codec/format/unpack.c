#include "unpack.h"

#include "kernels.h"
#include "wire.h"

/* Passes over a plane of so many bytes, and says whether it is compressed. */
static bool skip_plane(struct wire *in, size_t count) {
    logctl_str bytes = wire_get_bytes(in);
    in->overrun |= bytes.size != count && ZSTD_getFrameContentSize(bytes.data, bytes.size) != count;
    return bytes.size != count;
}

static void skip_graded(struct wire *in, size_t count, size_t width) {
    logctl_str head = wire_get_bytes(in);
    in->overrun |= head.size != sizeof(struct graded_head);
    for (size_t i = 0; i < head.size; i++) {
        const uint8_t byte = (uint8_t)head.data[i];
        in->overrun |= i < GRADES ? grade_length(byte) > 8 * width : byte >= 32;
    }
    skip_plane(in, graded_count(count) / 2);
    in->overrun |= wire_get_bytes(in).size < STRANDS * sizeof(uint32_t);
}

/* Until it is decompressed, a part's plane points at what is stored for it. */
static logctl_status open_part(struct section_reader *section, struct list_reader *list,
                               unsigned version, struct wire *in) {
    uint64_t count = wire_get(in);
    uint64_t plane_count = wire_get(in);
    bool is_graded = plane_count == PART_IS_GRADED && version > 2 && list->width >= 4;
    if (list->width == 0 || (plane_count > list->width && !is_graded)) {
        return FAIL(LOGCTL_E_DAMAGED, "a list is wider than its key's type");
    }
    if (count > (MAX_RECORD_BYTES - section->unpacked) / list->width) {
        return FAIL(LOGCTL_E_DAMAGED, "a record claims to expand beyond the limit of 4 GiB");
    }
    section->unpacked += count * list->width;
    list->left += count;
    struct list_part part = {.plane_count = (uint32_t)plane_count, .count = (uint32_t)count};
    if (is_graded) {
        part.planes[0] = in->at;
        skip_graded(in, count, list->width);
        /* The numbers, aligned, and their grades behind them. */
        section->storage.size += (graded_count(count) + 1) * list->width + graded_count(count) / 2;
    }
    for (size_t plane = 0; !is_graded && plane < plane_count; plane++) {
        part.planes[plane] = in->at;
        section->storage.size += skip_plane(in, count) ? count : 0;
    }
    return buffer_append(&section->parts, &part, sizeof part);
}

logctl_status lc_section_open(struct section_reader *section, unsigned version, size_t value_width,
                              logctl_str packed) {
    struct wire in = {.at = (const uint8_t *)packed.data, .left = packed.size};
    size_t firsts[LIST_COUNT];
    section->unpacked = section->parts.size = section->storage.size = section->sources.buffer.size =
        0;
    for (uint64_t count = version > 1 ? wire_get(&in) : 0; count > 0 && !in.overrun; count--) {
        TRY(slots_add(&section->sources, (uint32_t)wire_get(&in)));
    }
    uint64_t used = wire_get(&in);
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        section->lists[id] = (struct list_reader){.width = list_width(id, value_width)};
        firsts[id] = section->parts.size;
        uint64_t parts = (used >> id & 1) && version > 1 ? wire_get(&in) : used >> id & 1;
        for (; parts > 0 && !in.overrun; parts--) {
            TRY(open_part(section, &section->lists[id], version, &in));
        }
    }
    if (in.overrun || in.left > 0 || used >> (version > 1 ? LIST_COUNT : FORMAT_1_LISTS) != 0) {
        return FAIL(LOGCTL_E_DAMAGED, "a section's lists do not fill it");
    }
    for (enum list_id id = 0; section->parts.size > 0 && id < LIST_COUNT; id++) {
        section->lists[id].part = (const void *)((const char *)section->parts.data + firsts[id]);
    }
    return LOGCTL_OK;
}

/* Of what lc_section_open has checked. */
static struct wire checked_wire(const uint8_t *at) {
    return (struct wire){at, SIZE_MAX / 2, false};
}

/* Finds a plane where it is stored, or decompresses it to the end of `storage`. */
static logctl_status read_plane(struct wire *in, size_t count, struct buffer *storage,
                                ZSTD_DCtx **zstd, const uint8_t **plane) {
    logctl_str bytes = wire_get_bytes(in);
    *plane = (const uint8_t *)bytes.data;
    if (bytes.size == count) {
        return LOGCTL_OK;
    }
    *zstd = *zstd != NULL ? *zstd : ZSTD_createDCtx();
    if (*zstd == NULL) {
        return FAIL_MEMORY();
    }
    void *out = count > 0 ? buffer_end(storage) : NULL;
    if (ZSTD_decompressDCtx(*zstd, out, count, bytes.data, bytes.size) != count) {
        return FAIL(LOGCTL_E_DAMAGED, "a list does not decompress to its stated size");
    }
    *plane = out;
    storage->size += count;
    return LOGCTL_OK;
}

static logctl_status decompress_part(struct list_part *part, struct buffer *storage,
                                     ZSTD_DCtx **zstd) {
    for (size_t plane = 0; plane < part->plane_count; plane++) {
        struct wire in = checked_wire(part->planes[plane]);
        TRY(read_plane(&in, part->count, storage, zstd, &part->planes[plane]));
    }
    return LOGCTL_OK;
}

static logctl_status ungrade_part(struct list_part *part, size_t width, struct buffer *storage,
                                  ZSTD_DCtx **zstd) {
    size_t count = graded_count(part->count);
    struct wire in = checked_wire(part->planes[0]);
    const struct graded_head *head = (const void *)wire_get_bytes(&in).data;
    storage->size += (0 - storage->size) % width;
    uint8_t *numbers = buffer_end(storage);
    part->planes[0] = numbers;
    storage->size += count * width;
    struct buffer beyond = *storage;
    const uint8_t *pairs;
    TRY(read_plane(&in, count / 2, &beyond, zstd, &pairs));
    struct strands strands;
    const uint8_t *first = (const uint8_t *)wire_get_bytes(&in).data;
    const uint8_t *end = in.at - sizeof strands.word;
    memcpy(strands.word, end, sizeof strands.word);
    for (size_t i = 0; i < STRANDS; i++) {
        strands.used[i] = head->used[i];
    }
    while (count > 0 && end != NULL) {
        const size_t some = min_size(count, CHUNK);
        count -= some;
        end = kernel_set()->ungrade(numbers + count * width, pairs + count / 2, first, end,
                                    &strands, &head->grades, width, some);
    }
    return end == first ? LOGCTL_OK
                        : FAIL(LOGCTL_E_DAMAGED, "a list's bits are not as many as its grades say");
}

logctl_status lc_section_decompress(struct section_reader *section, unsigned lists,
                                    ZSTD_DCtx **zstd) {
    size_t size = section->storage.size;
    section->storage.size = 0;
    TRY(size > 0 ? buffer_reserve(&section->storage, size) : LOGCTL_OK);
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        struct list_reader *list = &section->lists[id];
        struct list_part *part = (struct list_part *)list->part;
        list->left = lists >> id & 1 ? list->left : 0;
        for (size_t left = list->left; left > 0; left -= part++->count) {
            TRY(part->plane_count == PART_IS_GRADED
                    ? ungrade_part(part, list->width, &section->storage, zstd)
                    : decompress_part(part, &section->storage, zstd));
        }
    }
    return LOGCTL_OK;
}

void lc_section_reader_free(struct section_reader *section) {
    lc_buffer_free(&section->sources.buffer);
    lc_buffer_free(&section->parts);
    lc_buffer_free(&section->storage);
}

logctl_status lc_list_take(struct list_reader *list, size_t count, void *out) {
    TRY(list_check(list, count));
    list->left -= count;
    while (count > 0) {
        for (; list->at == list->part->count; list->at = 0) {
            list->part++;
        }
        size_t size = min_size(count, list->part->count - list->at);
        if (list->part->plane_count == PART_IS_GRADED) {
            memcpy(out, list->part->planes[0] + list->at * list->width, size * list->width);
        } else {
            kernels_for(list->width)
                ->join(out, list->part->planes, list->part->plane_count, list->at, size);
        }
        out = (char *)out + size * list->width;
        list->at += size;
        count -= size;
    }
    return LOGCTL_OK;
}
