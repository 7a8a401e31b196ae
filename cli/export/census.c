#include "census.h"
#include "utf8.h"

#include <math.h>

static void count_string(struct census *census, logctl_str text) {
    size_t characters = 0;
    for (size_t at = 0; at < text.size; characters++) {
        utf8_next(text, &at);
    }
    census->characters = characters > census->characters ? characters : census->characters;
    census->not_text |= !utf8_is_text(text);
    census->nul_ended |= text.size > 0 && text.data[text.size - 1] == 0;
}

/* A tick's rids are sorted and distinct, so their number and the last of them tell. */
static void count_grid(struct census *census, const logctl_batch *batch, uint64_t size) {
    for (size_t i = 0; i < batch->tick_count; i++) {
        const size_t end = batch->offsets[i + 1];
        const size_t count = end - batch->offsets[i];
        census->partial_grid |= count > 0 && (count != size || batch->rows->rids[end - 1] >= size);
    }
}

static void count_field(struct census *census, const struct export_table *table,
                        const logctl_batch *batch, size_t field) {
    const logctl_key_info *key = export_field(table, field).key;
    if (field == FIELD_RID && table->info->rank > 0) {
        count_grid(census, batch, SHAPE_SIZE(table->info));
    }
    census->ticks += batch->tick_count;
    census->rows += batch->rows->count;
    for (size_t row = 0; row < batch->rows->count; row++) {
        logctl_value value = cell_at(batch, field, row);
        if (!value.present) {
            census->absent = true;
        } else if (value.type == LOGCTL_STR) {
            count_string(census, (key != NULL ? shown_value(key, value) : value).as.str);
        } else if (value.type == LOGCTL_U64) {
            census->beyond_i64 |= value.as.bits > INT64_MAX;
        } else {
            double real = cell_real(value);
            census->nan |= isnan(real) != 0;
            census->negative_zero |= real == 0 && signbit(real);
        }
    }
}

struct census *census_take(struct export_table *tables, size_t count) {
    size_t fields = 0;
    for (size_t i = 0; i < count; i++) {
        fields += FIELD_COLUMNS + tables[i].key_count;
    }
    struct census *census = allocate(fields, sizeof *census);
    export_open_all(tables, count, 0);
    while (export_next(tables)) {
        struct census *next = census;
        for (size_t i = 0; i < count; i++) {
            const logctl_batch *batch = export_batch(tables, i);
            for (size_t field = 0; field < FIELD_COLUMNS + tables[i].key_count; field++) {
                count_field(next++, &tables[i], batch, field);
            }
        }
    }
    export_close(tables);
    return census;
}
