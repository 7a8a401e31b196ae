#include "unpack.h"

#include "kernels.h"
#include "wire.h"

/* Until it is decompressed, a part's plane points at the plane's stored size. */
static logctl_status open_part(struct section_reader *section, struct list_reader *list,
                               struct wire *in) {
    uint64_t count = wire_get(in);
    uint64_t plane_count = wire_get(in);
    if (list->width == 0 || plane_count > list->width) {
        return FAIL(LOGCTL_E_DAMAGED, "a list is wider than its key's type");
    }
    if (count > (MAX_RECORD_BYTES - section->unpacked) / list->width) {
        return FAIL(LOGCTL_E_DAMAGED, "a record claims to expand beyond the limit of 4 GiB");
    }
    section->unpacked += count * list->width;
    list->left += count;
    struct list_part part = {.plane_count = (uint32_t)plane_count, .count = (uint32_t)count};
    for (size_t plane = 0; plane < plane_count; plane++) {
        part.planes[plane] = in->at;
        logctl_str bytes = wire_get_bytes(in);
        if (bytes.size != count) {
            in->overrun |= ZSTD_getFrameContentSize(bytes.data, bytes.size) != count;
            section->storage.size += count;
        }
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
            TRY(open_part(section, &section->lists[id], &in));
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

static logctl_status decompress_part(struct list_part *part, struct buffer *storage,
                                     ZSTD_DCtx **zstd) {
    for (size_t plane = 0; plane < part->plane_count; plane++) {
        logctl_str bytes = wire_get_bytes(&(struct wire){part->planes[plane], SIZE_MAX / 2, false});
        part->planes[plane] = (const uint8_t *)bytes.data;
        if (bytes.size == part->count) {
            continue;
        }
        *zstd = *zstd != NULL ? *zstd : ZSTD_createDCtx();
        if (*zstd == NULL) {
            return FAIL_MEMORY();
        }
        void *out = part->count > 0 ? buffer_end(storage) : NULL;
        if (ZSTD_decompressDCtx(*zstd, out, part->count, bytes.data, bytes.size) != part->count) {
            return FAIL(LOGCTL_E_DAMAGED, "a list does not decompress to its stated size");
        }
        part->planes[plane] = out;
        storage->size += part->count;
    }
    return LOGCTL_OK;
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
            TRY(decompress_part(part, &section->storage, zstd));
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
        kernels_for(list->width)
            ->join(out, list->part->planes, list->part->plane_count, list->at, size);
        out = (char *)out + size * list->width;
        list->at += size;
        count -= size;
    }
    return LOGCTL_OK;
}
