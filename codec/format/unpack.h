/* Reading a section's lists. Nothing here trusts its input. */
#ifndef CODEC_UNPACK_H
#define CODEC_UNPACK_H

#include "section.h"
#include "slots.h"

#include <zstd.h>

/* A run of a list's numbers. The planes beyond plane_count are zero. A graded part has its whole
 * numbers in place of the first. */
struct list_part {
    const uint8_t *planes[8];
    uint32_t plane_count, count;
};

struct list_reader {
    const struct list_part *part;
    size_t at;   /* within the part */
    size_t left; /* in the whole list */
    size_t width;
};

struct section_reader {
    struct list_reader lists[LIST_COUNT];
    struct slots sources;
    uint64_t unpacked; /* the bytes of all its numbers */
    struct buffer parts, storage;
};

/* Finds a section's lists in `packed`, which must stay in place. They can be read once they are
 * decompressed; before that, only the sources and `unpacked` are known. */
logctl_status lc_section_open(struct section_reader *section, unsigned version, size_t value_width,
                              logctl_str packed);

/* `lists` has a bit for each list that is wanted; the others become empty. */
logctl_status lc_section_decompress(struct section_reader *section, unsigned lists,
                                    ZSTD_DCtx **zstd);
void lc_section_reader_free(struct section_reader *section);

static inline logctl_status list_check(const struct list_reader *list, size_t count) {
    return count <= list->left ? LOGCTL_OK : FAIL(LOGCTL_E_DAMAGED, "a list ends early");
}

logctl_status lc_list_take(struct list_reader *list, size_t count, void *out);

/* The next number of a list of u32. */
static inline logctl_status list_next(struct list_reader *list, uint32_t *number) {
    TRY(list_check(list, 1));
    for (; list->at == list->part->count; list->at = 0) {
        list->part++;
    }
    if (list->part->plane_count == PART_IS_GRADED) {
        return lc_list_take(list, 1, number);
    }
    uint32_t joined = 0;
    for (size_t plane = list->part->plane_count; plane-- > 0;) {
        joined = joined << 8 | list->part->planes[plane][list->at];
    }
    list->at++;
    list->left--;
    *number = joined;
    return LOGCTL_OK;
}

#endif
