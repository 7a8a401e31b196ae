#include "gather.h"
#include "advice.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include <xxhash.h>

enum { CHURN_TICKS = 8, RARE = 32 /* a rare column has a cell in under 1 of this many rows */ };

_Static_assert(sizeof(struct text_span) == sizeof(logctl_str), "spans become strings in place");

/* ---- Gathering ------------------------------------------------------------------------------ */

/* Values are stored whole words at a time, so there is a spare word after the last. */
static void reserve_values(struct gathered_column *cells, size_t count) {
    RESERVE(cells->values, cells->value_bytes, count * cells->width + sizeof(union number));
}

void gather_make_room(struct gathering *rows, struct import_column *column) {
    struct gathered_column *cells = &rows->columns[column->place];
    if (cells->present == 0) {
        places_add(&rows->filled, column->place);
    }
    if (cells->present == cells->capacity) {
        cells->column = column;
        cells->width = logctl_type_size(column->type);
        RESERVE(cells->rows, cells->capacity, cells->present + 1);
        reserve_values(cells, cells->capacity);
    }
}

void gather_text(struct gathering *rows, struct field text, void *span) {
    memcpy(span, &(struct text_span){rows->text.size, text.size}, sizeof(struct text_span));
    bytes_append(&rows->text, text.data, text.size);
}

bool gather_end_row(struct gathering *rows, const struct converted *rid) {
    const size_t row = rows->count;
    if (row == LOGCTL_MAX_ROWS) {
        return lines_fail(&rows->feed->lines, "a tick may list at most %d rows", LOGCTL_MAX_ROWS);
    }
    RESERVE(rows->rids, rows->rid_capacity, row + 1);
    RESERVE(rows->lines, rows->line_capacity, row + 1);
    rows->rids[row] = rid->number.u64;
    if (rows->table->rid_type == LOGCTL_STR) {
        RESERVE(rows->names, rows->name_capacity, row + 1);
        gather_text(rows, rid->text, &rows->names[row]);
        rows->rids[row] = XXH3_64bits(rid->text.data, rid->text.size);
    }
    rows->ascending &= row == 0 || rows->rids[row] > rows->rids[row - 1];
    rows->lines[row] = rows->feed->lines.line;
    rows->count++;
    return true;
}

/* ---- Checking a frame ----------------------------------------------------------------------- */

static struct field name_of(const struct gathering *rows, size_t row) {
    struct text_span span = rows->names[row];
    return (struct field){rows->text.data + span.offset, (uint32_t)span.size, false};
}

static bool same_name(const struct gathering *rows, size_t a, size_t b) {
    struct field first = name_of(rows, a);
    struct field second = name_of(rows, b);
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

/* The bucket that holds `rid`, or else the free one for it. If `row` is given and the rids are
 * strings, the string must be that row's too. */
static uint32_t *find_bucket(const struct gathering *rows, uint64_t rid, const size_t *row) {
    size_t last = ((size_t)1 << rows->bucket_bits) - 1;
    size_t i = (size_t)(((rid ^ rid >> 32) * 0x9e3779b97f4a7c15) >> (64 - rows->bucket_bits));
    for (; rows->buckets[i] != 0; i = (i + 1) & last) {
        size_t other = rows->buckets[i] - 1;
        if (rows->rids[other] == rid && (!row || !rows->names || same_name(rows, other, *row))) {
            break;
        }
    }
    return &rows->buckets[i];
}

static bool report_repeat(const struct gathering *rows, size_t first, size_t row, uint64_t tick) {
    char number[24];
    snprintf(number, sizeof number, "%" PRIu64, rows->rids[row]);
    struct field rid = rows->names ? name_of(rows, row) : field_of(number);
    char *name = allocate_text("%.*s", FIELD_TEXT(rid));
    const struct repeated_rid repeat = {rows->table,
                                        tick,
                                        rows->rids[row],
                                        name,
                                        rows->lines[row],
                                        rows->lines[first],
                                        first == 0 && rows->other_count > 0};
    advice_on_repeat(input_of(rows->feed), &repeat);
    free(name);
    return false;
}

static bool index_rows(struct gathering *rows, uint64_t tick) {
    for (rows->bucket_bits = 2; ((size_t)1 << rows->bucket_bits) < 2 * rows->count;) {
        rows->bucket_bits++;
    }
    const size_t bucket_count = (size_t)1 << rows->bucket_bits;
    RESERVE(rows->buckets, rows->bucket_capacity, bucket_count);
    memset(rows->buckets, 0, bucket_count * sizeof *rows->buckets);
    for (size_t row = 0; row < rows->count; row++) {
        uint32_t *bucket = find_bucket(rows, rows->rids[row], &row);
        if (*bucket != 0) {
            return report_repeat(rows, *bucket - 1, row, tick);
        }
        *bucket = (uint32_t)row + 1;
    }
    return true;
}

static void measure_churn(struct gathering *rows) {
    size_t kept = 0;
    for (size_t i = 0; i < rows->other_count; i++) {
        kept += *find_bucket(rows, rows->other_rids[i], NULL) != 0;
    }
    rows->compared_ticks += rows->other_count > 0;
    rows->churned_ticks += 2 * kept < rows->other_count;
    RESERVE(rows->other_rids, rows->other_capacity, rows->count);
    for (rows->other_count = 0; rows->other_count < rows->count; rows->other_count++) {
        rows->other_rids[rows->other_count] = rows->rids[rows->other_count];
    }
}

static bool check_frame(struct gathering *rows, uint64_t tick) {
    const bool measuring = rows->compared_ticks < CHURN_TICKS;
    if ((measuring || !rows->ascending) && !index_rows(rows, tick)) {
        return false;
    }
    if (measuring) {
        measure_churn(rows);
    }
    return true;
}

void gather_note_churn(const struct gathering *rows) {
    if (rows->compared_ticks >= 2 && 2 * rows->churned_ticks > rows->compared_ticks &&
        rows->feed->facts.one_header) {
        cli_note("most rows of %s vanish at each tick; if %s lists only what changed, record "
                 "it into a new log with --mode delta",
                 rows->table->name, rows->feed->lines.name);
    }
}

/* ---- Writing -------------------------------------------------------------------------------- */

/* Gives events, and rows with string rids, the rids that the writer has for them. */
static bool resolve_rids(struct gathering *rows, logctl_writer *writer) {
    bool ok = true;
    if (rows->table->mode == MODE_EVENT && rows->count > 0) {
        ok = library_ok(logctl_emit(writer, rows->table->number, rows->count, &rows->rids[0]));
        for (size_t row = 1; row < rows->count; row++) {
            rows->rids[row] = rows->rids[0] + row;
        }
    }
    for (size_t row = 0; ok && rows->names && row < rows->count; row++) {
        struct field name = name_of(rows, row);
        ok = library_ok(logctl_string_rid(writer, name.data, name.size, &rows->rids[row]));
    }
    return ok;
}

static void resolve_strings(const struct gathering *rows, struct gathered_column *cells) {
    for (size_t i = 0; i < cells->present; i++) {
        struct text_span span;
        memcpy(&span, cells->values + i * sizeof span, sizeof span);
        logctl_str string = {rows->text.data + span.offset, span.size};
        memcpy(cells->values + i * sizeof string, &string, sizeof string);
    }
}

static const uint64_t *list_rids(struct gathering *rows, const struct gathered_column *cells) {
    RESERVE(rows->present_rids, rows->present_capacity, cells->present);
    for (size_t i = 0; i < cells->present; i++) {
        rows->present_rids[i] = rows->rids[cells->rows[i]];
    }
    return rows->present_rids;
}

/* Moves each value to its row, and gives the mask of those rows. */
static const uint8_t *spread(struct gathering *rows, struct gathered_column *cells) {
    const size_t width = cells->width;
    reserve_values(cells, rows->count);
    RESERVE(rows->mask.data, rows->mask.capacity, (rows->count + 63) / 64 * 8);
    uint8_t *mask = memset(rows->mask.data, 0, (rows->count + 7) / 8);
    for (size_t i = cells->present; i-- > 0;) {
        const size_t row = cells->rows[i];
        mask[row / 8] |= (uint8_t)(1 << row % 8);
        if (width == sizeof(uint64_t)) { /* a known size needs no call */
            memmove(cells->values + row * width, cells->values + i * width, sizeof(uint64_t));
        } else {
            memmove(cells->values + row * width, cells->values + i * width, width);
        }
    }
    return mask;
}

/* The library unsets a cell that a mask leaves out, but a delta's empty cell must keep its value.
 * So a delta's column with gaps lists its own rows, and so does a rare one. */
static bool write_column(struct gathering *rows, struct gathered_column *cells,
                         logctl_writer *writer) {
    const struct import_column *column = cells->column;
    assert(column->declared && cells->present <= rows->count);
    if (column->type == LOGCTL_STR) {
        resolve_strings(rows, cells);
    }
    const bool gaps = cells->present < rows->count;
    const bool listed =
        gaps && (rows->table->mode == MODE_DELTA || cells->present * RARE < rows->count);
    const uint64_t *rids = listed ? list_rids(rows, cells) : rows->rids;
    const uint8_t *mask = gaps && !listed ? spread(rows, cells) : NULL;
    const size_t count = listed ? cells->present : rows->count;
    cells->present = 0;
    return library_ok(logctl_set_column(writer, column->key, rids, cells->values, mask, count));
}

/* Declares the old columns that have their first value, and then the new ones that have a type. */
static bool declare_columns(struct gathering *rows) {
    struct import_table *table = rows->table;
    struct import_column *last = rows->last_column;
    bool ok = true;
    for (size_t i = 0; ok && last && i < rows->filled.count && rows->filled.at[i] <= last->place;
         i++) {
        ok = schema_declare_column(table, rows->columns[rows->filled.at[i]].column);
    }
    for (struct import_column *column = last ? last->next : table->columns; ok && column;
         column = column->next) {
        ok = !column->type || schema_declare_column(table, column);
    }
    rows->last_column = table->last_column;
    return ok;
}

bool gather_write(struct gathering *rows, uint64_t tick) {
    struct import_table *table = rows->table;
    /* A table whose type of rids is still unknown has had no rows. */
    if (!rows->listed || !table->rid_type) {
        return true;
    }
    logctl_writer *writer = table->schema->writer;
    const bool frame = table->mode == MODE_FRAME;
    places_sort(&rows->filled);
    bool ok = (!frame || check_frame(rows, tick)) && schema_declare_table(table) &&
              declare_columns(rows) &&
              (!frame || library_ok(logctl_clear(writer, table->number))) &&
              resolve_rids(rows, writer);
    for (size_t i = 0; ok && i < rows->filled.count; i++) {
        ok = write_column(rows, &rows->columns[rows->filled.at[i]], writer);
    }
    rows->listed = false;
    rows->count = rows->text.size = rows->filled.count = 0;
    return ok;
}

void gather_free(struct gathering *rows) {
    for (size_t i = 0; i < rows->column_capacity; i++) {
        free(rows->columns[i].values);
        free(rows->columns[i].rows);
    }
    free(rows->columns);
    free(rows->rids);
    free(rows->lines);
    free(rows->names);
    free(rows->text.data);
    free(rows->filled.at);
    free(rows->mask.data);
    free(rows->present_rids);
    free(rows->buckets);
    free(rows->other_rids);
}
