#include "rows.h"
#include "evidence.h"

#include <inttypes.h>

/* ---- From text to values -------------------------------------------------------------------- */

static bool check_string(const struct feed *feed, struct field text) {
    return text.size <= LOGCTL_MAX_STRING_BYTES ||
           lines_fail(&feed->lines, "a string may be at most %d bytes long",
                      LOGCTL_MAX_STRING_BYTES);
}

/* A column that still has no type has had nothing but gaps. */
static bool is_present(const struct feed *feed, const struct import_column *column,
                       struct field text) {
    if (!column->type || (text.size == 0 && !text.quoted) ||
        spelling_is_given_null(&feed->spelling, text)) {
        return false;
    }
    return column->type == LOGCTL_STR || (text.size > 0 && !spelling_is_null_word(text));
}

/* The commonest cell: a number that fits its column just as it is written. */
__attribute__((always_inline)) static inline bool
convert_directly(const struct import_column *column, struct field text, struct converted *value) {
    return text.size > 0 && column->type && column->type != LOGCTL_STR &&
           value_parse(text, column->type, &value->number) == FIT_EXACT &&
           (column->type_given || !value_has_leading_zero(text));
}

/* Any cell that is present. */
__attribute__((noinline)) static bool convert(const struct feed *feed, struct import_column *column,
                                              struct field text, struct converted *value) {
    if (column->type == LOGCTL_STR) {
        value->text = text;
        return check_string(feed, text);
    }
    respelling_room room;
    struct field plain = spelling_plain(&feed->spelling, text, room);
    enum fit fit = value_parse(plain, column->type, &value->number);
    if (fit == FIT_NONE ||
        (!column->type_given && (fit == FIT_ROUNDED || value_has_leading_zero(plain)))) {
        return evidence_report_misfit(feed, column, text);
    }
    if (fit == FIT_ROUNDED) {
        LINES_NOTE_ONCE(&feed->lines, &column->rounding_noted,
                        "%.*s is rounded to fit %s (%s), as any others will be", FIELD_TEXT(text),
                        column->name, logctl_type_name(column->type));
    }
    return !feed->sampled || evidence_check_comma(feed, column, text);
}

enum cell_kind { CELL_PRESENT, CELL_ABSENT, CELL_FAILED };

__attribute__((always_inline)) static inline enum cell_kind
read_cell(const struct feed *feed, struct import_column *column, struct field text, bool direct,
          struct converted *value) {
    if (direct && convert_directly(column, text, value)) {
        return CELL_PRESENT;
    }
    if (!is_present(feed, column, text)) {
        return CELL_ABSENT;
    }
    return convert(feed, column, text, value) ? CELL_PRESENT : CELL_FAILED;
}

__attribute__((always_inline)) static inline bool convert_rid(const struct feed *feed,
                                                              struct converted *rid) {
    struct import_table *table = feed->row.table;
    const struct field text = rid->text = feed->row.rid;
    if (text.size == 0 && !(text.quoted && table->rid_type == LOGCTL_STR)) {
        return lines_fail(&feed->lines, "the line has values, but its %s is empty%s",
                          table->of_elements ? "id" : feed->facts.rid.name,
                          table->by_triple ? ""
                                           : "; if that does not name the rows, pass --rid-column "
                                             "NAME, or --no-rid if a tick has one row");
    }
    if (!table->rid_type) {
        table->rid_type = value_rid_type(text);
    }
    if (table->rid_type == LOGCTL_STR) {
        return check_string(feed, text);
    }
    return value_parse_rid(text, &rid->number.u64) ||
           lines_fail(
               &feed->lines, "\"%.*s\" does not fit the rids of %s (u64); pass --type %s=str%s",
               FIELD_TEXT(text), table->name, table->of_elements ? "rid" : feed->facts.rid.name,
               table->is_old || (table->declared && !feed->lines.source.is_file)
                   ? " and record into a new log"
                   : "");
}

/* ---- Wide rows ------------------------------------------------------------------------------ */

static bool check_event_number(const struct feed *feed, size_t expected) {
    const struct field text = feed->row.rid;
    uint64_t rid;
    return (text.size > 0 && value_parse_rid(text, &rid) && rid == expected) ||
           lines_fail(&feed->lines,
                      "the rid column numbered each tick's events until here; to keep it as "
                      "a key, give it a type in the header, as rid:u64");
}

static bool gather_row(struct gathering *rows, const struct feed *feed) {
    const struct import_row *row = &feed->row;
    const bool direct = spelling_is_default(&feed->spelling);
    struct converted value = {0};
    bool has_cells = false;
    gather_begin_row(rows, feed);
    struct import_column *const *columns = row->columns;
    const struct field *fields = row->fields;
    for (size_t i = 0, count = row->count; i < count; i++) {
        struct import_column *column = columns[i];
        enum cell_kind kind =
            column ? read_cell(feed, column, fields[i], direct, &value) : CELL_ABSENT;
        if (kind == CELL_PRESENT) {
            gather_cell(rows, column, &value);
            has_cells = true;
        } else if (kind == CELL_FAILED) {
            return false;
        }
    }
    /* A line without cells makes no row. But if it has a rid it is kept, to find repeated rids. */
    if (!has_cells && (row->rid.size == 0 || !feed->facts.rid.name)) {
        return true;
    }
    if (!row->table->columns && row->count > 0) {
        return lines_fail(&feed->lines,
                          "a row exists only while it has a value, and there is no column "
                          "besides the tick and the rid; add one, or pass --mode event");
    }
    const bool ok = row->table->mode == MODE_EVENT
                        ? !row->numbered || check_event_number(feed, rows->count)
                        : convert_rid(feed, &value);
    return ok && gather_end_row(rows, &value);
}

/* ---- Triples -------------------------------------------------------------------------------- */

/* Turns the number of one of this tick's events into the writer's rid for it. Emits the events up
 * to that number which are not there yet. */
static bool resolve_event(struct table_tick *tick, const struct import_table *table,
                          uint64_t *rid) {
    if (*rid >= LOGCTL_MAX_ROWS) {
        return lines_fail(table->lines,
                          "the events of %s are numbered from 0 in each tick, and %" PRIu64
                          " is too many",
                          table->name, *rid);
    }
    if (*rid >= tick->event_count) {
        uint64_t first;
        if (!library_ok(logctl_emit(table->schema->writer, table->number,
                                    *rid + 1 - tick->event_count, &first))) {
            return false;
        }
        /* Nothing else emits into this table, so a tick's rids are consecutive. */
        tick->first_event = first - tick->event_count;
        tick->event_count = *rid + 1;
    }
    *rid += tick->first_event;
    return true;
}

static bool write_triple(struct table_tick *tick, const struct feed *feed) {
    const struct import_row *row = &feed->row;
    struct import_table *table = row->table;
    logctl_writer *writer = feed->schema->writer;
    if (row->action == ROW_CLEAR) {
        return !table->declared || library_ok(logctl_clear(writer, table->number));
    }
    struct converted rid = {0};
    struct converted value = {0};
    if (!convert_rid(feed, &rid)) {
        return false;
    }
    struct import_column *column = row->action == ROW_CELLS ? row->columns[0] : NULL;
    enum cell_kind kind = column ? read_cell(feed, column, row->fields[0],
                                             spelling_is_default(&feed->spelling), &value)
                                 : CELL_ABSENT;
    if (kind == CELL_FAILED || (column && column->type && !schema_declare_column(table, column))) {
        return false;
    }
    if (!(column ? column->declared : table->declared)) {
        return true; /* it removes something that the log has never had */
    }
    if ((table->rid_type == LOGCTL_STR &&
         !library_ok(logctl_string_rid(writer, rid.text.data, rid.text.size, &rid.number.u64))) ||
        (table->mode == MODE_EVENT && !resolve_event(tick, table, &rid.number.u64))) {
        return false;
    }
    if (kind == CELL_ABSENT) {
        return library_ok(column ? logctl_unset(writer, column->key, rid.number.u64)
                                 : logctl_delete(writer, table->number, rid.number.u64));
    }
    logctl_str string = {value.text.data, value.text.size};
    const void *bytes = column->type == LOGCTL_STR ? (const void *)&string : &value.number;
    return library_ok(logctl_set(writer, column->key, rid.number.u64, bytes));
}

bool rows_take(struct table_tick *tick, const struct feed *feed) {
    if (feed->doubtful && !evidence_check_row(feed)) {
        return false;
    }
    return feed->row.table->by_triple ? write_triple(tick, feed)
                                      : gather_row(&tick->gathering, feed);
}
