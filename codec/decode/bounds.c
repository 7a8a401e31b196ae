#include "bounds.h"

logctl_status lc_bounds_read(struct record_bounds *bounds, const struct record_header *record,
                             size_t key_count) {
    const struct record_entry *entries = record_entries(record);
    const char *data = (const char *)record + record_body_at(record);
    if (record->section_count == 0 || entries->section != SECTION_TICKS) {
        return FAIL(LOGCTL_E_DAMAGED, "a segment has no ticks");
    }
    TRY(lc_record_check_section(entries, data));
    TRY(lc_section_open(&bounds->section, record->version, sizeof(int64_t),
                        (logctl_str){data, entries->size}));
    TRY(lc_section_decompress(&bounds->section, record->version < 3 ? 0 : 1 << EXTREMES,
                              &bounds->zstd));
    TRY(buffer_resize(&bounds->by_key, key_count * sizeof(struct extremes)));
    struct extremes *by_key = bounds->by_key.data;
    for (size_t key = 0; key < key_count; key++) {
        by_key[key] = (struct extremes){INT64_MAX, INT64_MIN};
    }
    for (size_t i = 1; i < record->section_count; i++) {
        size_t key = section_owner(entries[i].section);
        if (!section_is_table(entries[i].section) && key < key_count) {
            by_key[key] = (struct extremes){INT64_MIN, INT64_MAX};
        }
    }
    for (struct list_reader *list = &bounds->section.lists[EXTREMES]; list->left > 0;) {
        int64_t numbers[3];
        TRY(lc_list_take(list, 3, numbers));
        if ((uint64_t)numbers[0] < key_count) {
            by_key[numbers[0]] = (struct extremes){numbers[1], numbers[2]};
        }
    }
    return LOGCTL_OK;
}

/* Both are arcs on the circle of the type's values, and are measured from the range's start. */
bool lc_bounds_allow(struct extremes extremes, const struct column *column,
                     struct value_range range, bool outside) {
    if (extremes.least > extremes.greatest || !column_has_numbers(column)) {
        return extremes.least <= extremes.greatest;
    }
    uint64_t last = bits_below(8 * column->width);
    uint64_t start = ((uint64_t)extremes.least - column_bias(column) - range.low) & last;
    uint64_t length = (uint64_t)extremes.greatest - (uint64_t)extremes.least;
    if (length > last - start) {
        return !outside || range.span < last;
    }
    return outside ? start + length > range.span : start <= range.span;
}

void lc_bounds_free(struct record_bounds *bounds) {
    lc_buffer_free(&bounds->by_key);
    lc_section_reader_free(&bounds->section);
    ZSTD_freeDCtx(bounds->zstd);
}
