#include "batch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

enum { CHURN_TICKS = 8 };

/* A string in the batch's text, which may move until the tick is written. */
struct span {
    size_t offset;
    size_t size;
};
_Static_assert(sizeof(struct span) == sizeof(logctl_str), "spans become strings in place");

struct batch {
    bool open;
    bool ascending; /* so no rid repeats */
    size_t count;
    uint64_t *rids; /* for string rids, their hashes until the tick is written */
    uint64_t *lines;
    struct span *names;
    size_t rid_capacity, line_capacity, name_capacity;
    struct bytes text;

    uint32_t *slots; /* an open-addressed set of rows, each plus one */
    size_t slot_capacity;
    unsigned slot_bits;

    uint64_t *other_rids; /* the previous frame's rids, or those of a delta's present cells */
    size_t other_count, other_capacity;
    unsigned compared_ticks, churned_ticks;
};

/* ---- Gathering ------------------------------------------------------------------------------ */

bool batch_open(struct table *table) {
    if (!table->batch) {
        table->batch = array_new(1, sizeof *table->batch);
    }
    struct batch *batch = table->batch;
    if (batch && !batch->open) {
        batch->open = true;
        batch->ascending = true;
    }
    return batch != NULL;
}

bool batch_reserve(struct column *column, size_t rows) {
    if (!column->cells) {
        column->cells = array_new(1, sizeof *column->cells);
    }
    struct cells *cells = column->cells;
    if (!cells) {
        return false;
    }
    /* Values are stored whole words at a time, so a word after the last is kept spare. */
    size_t capacity = (rows + 63) / 64 * 64;
    cells->width = logctl_type_size(column->type);
    if (!array_reserve(&cells->values, &cells->value_bytes,
                       capacity * cells->width + sizeof(union number), 1) ||
        !array_reserve(&cells->mask, &cells->mask_bytes, capacity / 8 + 1, 1)) {
        return false;
    }
    cells->capacity = capacity > cells->capacity ? capacity : cells->capacity;
    return true;
}

bool batch_keep_text(struct table *table, struct field text, void *target) {
    struct span span = {table->batch->text.size, text.size};
    memcpy(target, &span, sizeof span);
    return bytes_append(&table->batch->text, text.data, text.size);
}

bool batch_add_row(struct table *table, const struct cell *rid, uint64_t line) {
    struct batch *batch = table->batch;
    size_t row = batch->count;
    if (row == LOGCTL_MAX_ROWS) {
        return input_fail(table->input, "a tick may list at most %d rows", LOGCTL_MAX_ROWS);
    }
    if (!array_reserve(&batch->rids, &batch->rid_capacity, row + 1, sizeof *batch->rids) ||
        !array_reserve(&batch->lines, &batch->line_capacity, row + 1, sizeof *batch->lines)) {
        return false;
    }
    batch->rids[row] = rid->number.u64;
    if (table->rid_type == LOGCTL_STR) {
        if (!array_reserve(&batch->names, &batch->name_capacity, row + 1, sizeof *batch->names) ||
            !batch_keep_text(table, rid->text, &batch->names[row])) {
            return false;
        }
        batch->rids[row] = XXH3_64bits(rid->text.data, rid->text.size);
    }
    batch->ascending &= row == 0 || batch->rids[row] > batch->rids[row - 1];
    batch->lines[row] = line;
    batch->count++;
    return true;
}

size_t batch_rows(const struct table *table) {
    return table->batch->count;
}

/* ---- Checking a frame ----------------------------------------------------------------------- */

static struct field name_of(const struct batch *batch, size_t row) {
    struct span span = batch->names[row];
    return (struct field){batch->text.data + span.offset, (uint32_t)span.size, false};
}

static bool same_name(const struct batch *batch, size_t a, size_t b) {
    struct field first = name_of(batch, a);
    struct field second = name_of(batch, b);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

/* The slot that holds `rid`, or else the free one for it. With `row`, names must agree too. */
static uint32_t *find_slot(const struct batch *batch, uint64_t rid, const size_t *row) {
    size_t last = ((size_t)1 << batch->slot_bits) - 1;
    size_t i = (size_t)(((rid ^ rid >> 32) * 0x9e3779b97f4a7c15) >> (64 - batch->slot_bits));
    for (; batch->slots[i] != 0; i = (i + 1) & last) {
        size_t other = batch->slots[i] - 1;
        if (batch->rids[other] == rid && (!row || !batch->names || same_name(batch, other, *row))) {
            break;
        }
    }
    return &batch->slots[i];
}

static bool report_repeat(const struct table *table, size_t first, size_t row, uint64_t tick) {
    const struct batch *batch = table->batch;
    char number[24];
    snprintf(number, sizeof number, "%" PRIu64, batch->rids[row]);
    struct field rid = batch->names ? name_of(batch, row) : field_of(number);
    const char *remedy = table->input->rid_name
                             ? "if later lines are updates, pass --mode delta"
                             : "name the column that tells rows apart with --rid-column";
    cli_note("%s:%" PRIu64 ": rid %.*s is repeated in tick %" PRIu64 " (first on line %" PRIu64
             "); %s, or pass --mode event",
             table->input->name, batch->lines[row], FIELD_TEXT(rid), tick, batch->lines[first],
             remedy);
    return false;
}

static bool index_rows(struct table *table, uint64_t tick) {
    struct batch *batch = table->batch;
    for (batch->slot_bits = 2; ((size_t)1 << batch->slot_bits) < 2 * batch->count;) {
        batch->slot_bits++;
    }
    size_t slot_count = (size_t)1 << batch->slot_bits;
    if (!array_reserve(&batch->slots, &batch->slot_capacity, slot_count, sizeof *batch->slots)) {
        return false;
    }
    memset(batch->slots, 0, slot_count * sizeof *batch->slots);
    for (size_t row = 0; row < batch->count; row++) {
        uint32_t *slot = find_slot(batch, batch->rids[row], &row);
        if (*slot != 0) {
            return report_repeat(table, *slot - 1, row, tick);
        }
        *slot = (uint32_t)row + 1;
    }
    return true;
}

static bool reserve_other_rids(struct batch *batch) {
    return array_reserve(&batch->other_rids, &batch->other_capacity, batch->count,
                         sizeof *batch->other_rids);
}

static bool measure_churn(struct batch *batch) {
    size_t kept = 0;
    for (size_t i = 0; i < batch->other_count; i++) {
        kept += *find_slot(batch, batch->other_rids[i], NULL) != 0;
    }
    batch->compared_ticks += batch->other_count > 0;
    batch->churned_ticks += 2 * kept < batch->other_count;
    if (!reserve_other_rids(batch)) {
        return false;
    }
    for (size_t row = 0; row < batch->count; row++) {
        batch->other_rids[row] = batch->rids[row];
    }
    batch->other_count = batch->count;
    return true;
}

static bool check_frame(struct table *table, uint64_t tick) {
    struct batch *batch = table->batch;
    bool measuring = batch->compared_ticks < CHURN_TICKS;
    if ((measuring || !batch->ascending) && !index_rows(table, tick)) {
        return false;
    }
    return !measuring || measure_churn(batch);
}

bool batch_looks_like_deltas(const struct table *table) {
    const struct batch *batch = table->batch;
    return batch && batch->compared_ticks >= 2 && 2 * batch->churned_ticks > batch->compared_ticks;
}

/* ---- Writing -------------------------------------------------------------------------------- */

/* Turns string rids and events into the rids that the writer gives for them. */
static bool resolve_rids(logctl_writer *writer, struct table *table) {
    struct batch *batch = table->batch;
    if (table->mode == MODE_EVENT && batch->count > 0) {
        uint64_t first;
        if (!library_ok(logctl_emit(writer, table->number, batch->count, &first))) {
            return false;
        }
        for (size_t row = 0; row < batch->count; row++) {
            batch->rids[row] = first + row;
        }
    }
    for (size_t row = 0; batch->names && row < batch->count; row++) {
        struct field name = name_of(batch, row);
        if (!library_ok(logctl_string_rid(writer, name.data, name.size, &batch->rids[row]))) {
            return false;
        }
    }
    return true;
}

static void resolve_strings(const struct batch *batch, struct cells *cells) {
    for (size_t row = 0; row < batch->count; row++) {
        struct span span = {0, 0};
        if (logctl_mask_get(cells->mask, row)) {
            memcpy(&span, cells->values + row * sizeof span, sizeof span);
        }
        logctl_str string = {batch->text.data + span.offset, span.size};
        memcpy(cells->values + row * sizeof string, &string, sizeof string);
    }
}

/* To the library a gap in the mask means unset, but a delta's empty cell must keep its value. */
static bool close_gaps(struct batch *batch, struct cells *cells) {
    if (!reserve_other_rids(batch)) {
        return false;
    }
    for (size_t row = 0, kept = 0; row < batch->count; row++) {
        if (!logctl_mask_get(cells->mask, row)) {
            continue;
        }
        memmove(cells->values + kept * cells->width, cells->values + row * cells->width,
                cells->width);
        batch->other_rids[kept++] = batch->rids[row];
    }
    return true;
}

static bool write_column(logctl_writer *writer, struct column *column) {
    struct batch *batch = column->table->batch;
    struct cells *cells = column->cells;
    if (!cells || cells->present == 0) {
        return true;
    }
    if (!batch_reserve(column, batch->count)) {
        return false;
    }
    if (column->type == LOGCTL_STR) {
        resolve_strings(batch, cells);
    }
    const uint64_t *rids = batch->rids;
    bool has_gaps = cells->present < batch->count;
    const uint8_t *mask = has_gaps ? cells->mask : NULL;
    size_t count = batch->count;
    if (has_gaps && column->table->mode == MODE_DELTA) {
        if (!close_gaps(batch, cells)) {
            return false;
        }
        rids = batch->other_rids;
        mask = NULL;
        count = cells->present;
    }
    logctl_status status = logctl_set_column(writer, column->key, rids, cells->values, mask, count);
    memset(cells->mask, 0, (batch->count + 7) / 8);
    cells->present = 0;
    return library_ok(status);
}

bool batch_write(struct schema *schema, struct table *table, uint64_t tick) {
    struct batch *batch = table->batch;
    /* Until the kind of its rids is known, a table has had no rows. */
    if (!batch || !batch->open || !table->rid_type) {
        return true;
    }
    bool frame = table->mode == MODE_FRAME;
    if ((frame && !check_frame(table, tick)) || !schema_declare_table(schema, table)) {
        return false;
    }
    for (struct column *column = table->columns; column; column = column->next) {
        if (column->type && !schema_declare_column(schema, column)) {
            return false;
        }
    }
    if ((frame && !library_ok(logctl_clear(schema->writer, table->number))) ||
        !resolve_rids(schema->writer, table)) {
        return false;
    }
    for (struct column *column = table->columns; column; column = column->next) {
        if (!write_column(schema->writer, column)) {
            return false;
        }
    }
    batch->open = false;
    batch->count = 0;
    batch->text.size = 0;
    return true;
}

void batch_free(struct table *table) {
    for (struct column *column = table->columns; column; column = column->next) {
        if (!column->cells) {
            continue;
        }
        free(column->cells->values);
        free(column->cells->mask);
        free(column->cells);
    }
    struct batch *batch = table->batch;
    if (!batch) {
        return;
    }
    free(batch->rids);
    free(batch->lines);
    free(batch->names);
    free(batch->text.data);
    free(batch->slots);
    free(batch->other_rids);
    free(batch);
}
