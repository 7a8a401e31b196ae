/* A section's bytes back to lists. Nothing here trusts its input. */
#include "bits.h"
#include "section.h"
#include "wire.h"

struct plane_layout {
    logctl_str planes[LIST_COUNT][8];
    size_t compressed; /* the bytes that the compressed planes expand to */
    size_t zeros;      /* the longest list of bytes with no plane */
};

static logctl_status read_layout(struct plane_layout *layout, struct list lists[LIST_COUNT],
                                 size_t value_width, logctl_str packed, uint64_t *unpacked) {
    struct wire in = {.at = (const uint8_t *)packed.data, .left = packed.size};
    uint64_t used = wire_get(&in);
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        struct list *list = &lists[id];
        *list = (struct list){.width = list_width(id, value_width)};
        if (((used >> id) & 1) == 0) {
            continue;
        }
        list->count = wire_get(&in);
        size_t plane_count = wire_get(&in);
        if (list->width == 0 || plane_count > list->width) {
            return FAIL(LOGCTL_E_DAMAGED, "a list is wider than its key's type");
        }
        if (list->count > (MAX_RECORD_BYTES - *unpacked) / list->width) {
            return FAIL(LOGCTL_E_DAMAGED, "a record claims to expand beyond the limit of 4 GiB");
        }
        *unpacked += list->count * list->width;
        list->plane_count = plane_count;
        if (plane_count == 0 && list->width == 1) {
            layout->zeros = max_size(layout->zeros, list->count);
        }
        for (size_t plane = 0; plane < plane_count; plane++) {
            logctl_str bytes = layout->planes[id][plane] = wire_get_bytes(&in);
            if (bytes.size != list->count) {
                in.overrun |= ZSTD_getFrameContentSize(bytes.data, bytes.size) != list->count;
                layout->compressed += list->count;
            }
        }
    }
    if (in.overrun || in.left > 0 || used >> LIST_COUNT != 0) {
        return FAIL(LOGCTL_E_DAMAGED, "a section's lists do not fill it");
    }
    return LOGCTL_OK;
}

logctl_status lc_section_unpack(struct list lists[LIST_COUNT], size_t value_width,
                                logctl_str packed, struct unpacker *unpacker,
                                struct buffer *storage) {
    struct plane_layout layout;
    layout.compressed = layout.zeros = 0;
    TRY(read_layout(&layout, lists, value_width, packed, &unpacker->unpacked));
    if (layout.compressed > 0 && unpacker->zstd == NULL) {
        unpacker->zstd = ZSTD_createDCtx();
        if (unpacker->zstd == NULL) {
            return FAIL_MEMORY();
        }
    }
    storage->size = 0;
    TRY(buffer_reserve(storage, layout.zeros + layout.compressed));
    TRY(buffer_resize(storage, layout.zeros));
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        struct list *list = &lists[id];
        list->planes[0] = storage->data;
        for (size_t plane = 0; plane < list->plane_count; plane++) {
            logctl_str bytes = layout.planes[id][plane];
            if (bytes.size == list->count) {
                list->planes[plane] = (const uint8_t *)bytes.data;
                continue;
            }
            list->planes[plane] = buffer_end(storage);
            if (ZSTD_decompressDCtx(unpacker->zstd, buffer_end(storage), list->count, bytes.data,
                                    bytes.size) != list->count) {
                return FAIL(LOGCTL_E_DAMAGED, "a list does not decompress to its stated size");
            }
            storage->size += list->count;
        }
    }
    return LOGCTL_OK;
}
