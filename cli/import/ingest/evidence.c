#include "evidence.h"

#include <inttypes.h>
#include <stdio.h>

static void keep_cause(const struct feed *feed, struct import_column *column, struct field text) {
    column->cause_file = feed->lines.name;
    column->cause_line = feed->lines.line;
    snprintf(column->cause, sizeof column->cause, "%.*s", FIELD_TEXT(text));
}

/* Whether the type is str whatever comes later. */
static bool proves_text(unsigned evidence) {
    return evidence != SAW_EMPTY_STRING && value_infer(evidence) == LOGCTL_STR;
}

void evidence_add(const struct feed *feed, struct import_column *column, struct field text,
                  unsigned seen) {
    if (!proves_text(column->evidence) && proves_text(column->evidence | seen)) {
        keep_cause(feed, column, text);
    }
    column->evidence |= seen;
}

bool evidence_is_mixed(unsigned evidence) {
    return proves_text(evidence) && (evidence & (SAW_GROUPED_TEXT | SAW_INTEGER | SAW_REAL));
}

void evidence_note(const struct import_column *column) {
    if (column->type != LOGCTL_STR || column->type_given || !evidence_is_mixed(column->evidence)) {
        return;
    }
    if (column->evidence & SAW_GROUPED_TEXT) {
        cli_note("%s:%" PRIu64 ": %s is str, because of \"%s\"; if its commas or points belong to "
                 "numbers, name the decimal mark with --decimal",
                 column->cause_file, column->cause_line, column->key_name, column->cause);
    } else {
        cli_note(
            "%s:%" PRIu64 ": %s is str, because no number type holds \"%s\" and its other "
            "values; to insist on one, pass --type %s=f64, and --null TEXT for what marks a gap. "
            "To compare with a run in which it holds only numbers, pass --type %s=str for both",
            column->cause_file, column->cause_line, column->key_name, column->cause, column->name,
            column->name);
    }
}

bool evidence_report_misfit(const struct feed *feed, const struct import_column *column,
                            struct field text) {
    logctl_type wider = value_infer(spelling_classify(&feed->spelling, text) | column->evidence);
    return lines_fail(&feed->lines, "\"%.*s\" does not fit %s (%s); pass --type %s=%s%s",
                      FIELD_TEXT(text), column->name, logctl_type_name(column->type), column->name,
                      logctl_type_name(wider == column->type ? LOGCTL_STR : wider),
                      column->is_old || (column->declared && !feed->lines.source.is_file)
                          ? " and record into a new log, since a key keeps its type"
                          : "");
}

/* ---- Conclusions ---------------------------------------------------------------------------- */

static const struct import_column *find_numbers(const struct feed *feed, unsigned evidence) {
    for (EACH_TABLE(table, feed)) {
        for (const struct import_column *column = table->columns; column; column = column->next) {
            if (column->type != LOGCTL_STR && (column->evidence & evidence)) {
                return column;
            }
        }
    }
    return NULL;
}

static bool check_marks(const struct feed *feed) {
    const struct import_column *comma = find_numbers(feed, SAW_COMMA);
    const struct import_column *point = find_numbers(feed, SAW_POINT_GROUP);
    if (comma && point) {
        return cli_refuse(
            "%s: %s has numbers with a comma and %s some like 1.234; pass --decimal , if "
            "the points group thousands, or --decimal . if the commas do",
            feed->lines.name, comma->name, point->name);
    }
    return !comma || feed->spelling.semicolons || find_numbers(feed, SAW_DECIMAL_COMMA) ||
           cli_refuse("%s: %s has numbers like 1,234; pass --decimal , if those are fractions, or "
                      "--decimal . if the commas group thousands",
                      feed->lines.name, comma->name);
}

static bool marks_are_open(const struct feed *feed) {
    return feed->spelling.commas && !feed->spelling.decimal;
}

/* An f64 column refuses by itself all that would give it another type. But 1 fits a bool, 1.0 an
 * i64 and anything a str. */
static void infer_type(const struct import_schema *schema, struct import_column *column,
                       bool whole) {
    column->type = schema_infer(schema, column, column->evidence);
    column->provisional = !whole && column->type != LOGCTL_F64 && !proves_text(column->evidence);
}

bool evidence_settle(struct feed *feed, bool whole) {
    bool open = !feed->facts.one_header;
    for (EACH_TABLE(table, feed)) {
        schema_share_types(table, whole);
        if (!table->rid_type && (table->rid_evidence || whole)) {
            table->rid_type = table->rid_evidence & SAW_TEXT ? LOGCTL_STR : LOGCTL_U64;
        }
        for (struct import_column *column = table->columns; column; column = column->next) {
            if (!column->type && (column->evidence || whole)) {
                infer_type(table->schema, column, whole);
            }
            open |= !column->type || column->provisional;
        }
    }
    feed->sampled = !whole;
    feed->points = find_numbers(feed, SAW_REAL) && !find_numbers(feed, SAW_COMMA);
    feed->doubtful = !whole && (open || (marks_are_open(feed) && !feed->points));
    return check_marks(feed);
}

/* ---- After the sample ----------------------------------------------------------------------- */

static bool check_open_column(const struct feed *feed, struct import_column *column,
                              struct field text) {
    const unsigned seen = spelling_classify(&feed->spelling, text);
    if (!seen && !column->type && !column->cause_line && text.size > 0 &&
        !spelling_is_given_null(&feed->spelling, text)) {
        keep_cause(feed, column, text);
    }
    if (!(seen & ~column->evidence)) {
        return true;
    }
    const logctl_type type = schema_infer(feed->schema, column, column->evidence | seen);
    if (!column->type && type == LOGCTL_STR && column->cause_line) {
        return lines_fail(&feed->lines,
                          "\"%.*s\" shows that %s is text, but \"%s\" on line %" PRIu64
                          " was read as a gap; pass --type %s=str and record into a new log, "
                          "or --null %s if it is a gap",
                          FIELD_TEXT(text), column->name, column->cause, column->cause_line,
                          column->name, column->cause);
    }
    if (column->type == LOGCTL_STR && type != LOGCTL_STR) {
        return lines_fail(&feed->lines,
                          "%s was read as text, but \"%.*s\" may show that it had only gaps; pass "
                          "--type %s=%s or --type %s=str, and record into a new log",
                          column->name, FIELD_TEXT(text), column->name, logctl_type_name(type),
                          column->name);
    }
    if (column->type && type != column->type) {
        return evidence_report_misfit(feed, column, text);
    }
    evidence_add(feed, column, text, seen);
    infer_type(feed->schema, column, false);
    evidence_note(column);
    return !marks_are_open(feed) || check_marks(feed);
}

static bool check_number(const struct feed *feed, struct import_column *column, struct field text) {
    const unsigned seen = spelling_classify(&feed->spelling, text) & ~column->evidence &
                          (SAW_COMMA | SAW_DECIMAL_COMMA | SAW_POINT_GROUP);
    column->evidence |= seen;
    return !seen || check_marks(feed);
}

bool evidence_check_comma(const struct feed *feed, struct import_column *column,
                          struct field text) {
    if (!marks_are_open(feed)) {
        return true;
    }
    if (feed->points && memchr(text.data, ',', text.size)) {
        return lines_fail(&feed->lines,
                          "\"%.*s\" has a comma, but the first numbers had none; pass --decimal , "
                          "if it is a fraction, or --decimal . if the comma groups thousands",
                          FIELD_TEXT(text));
    }
    return (column->evidence & SAW_DECIMAL_COMMA) || check_number(feed, column, text);
}

/* Whether the text may be the column's first number like 1.234. */
static inline bool may_group_by_point(const struct import_column *column, struct field text) {
    return text.size > 4 && text.data[text.size - 4] == '.' && column->type != LOGCTL_STR &&
           !(column->evidence & SAW_POINT_GROUP) && text.data[text.data[0] == '-'] != '0';
}

bool evidence_check_row(const struct feed *feed) {
    const struct import_row *row = &feed->row;
    const bool marks = marks_are_open(feed) && !feed->points;
    for (size_t i = 0, count = row->action == ROW_CELLS ? row->count : 0; i < count; i++) {
        struct import_column *column = row->columns[i];
        if (!column) {
            continue;
        }
        if (!column->type || column->provisional
                ? !check_open_column(feed, column, row->fields[i])
                : marks && may_group_by_point(column, row->fields[i]) &&
                      !check_number(feed, column, row->fields[i])) {
            return false;
        }
    }
    return true;
}

bool evidence_finish(struct feed *feed) {
    bool ok = true;
    for (EACH_TABLE(table, feed)) {
        for (struct import_column *column = table->columns; ok && column; column = column->next) {
            if (!column->type && table->declared) {
                infer_type(feed->schema, column, true);
                ok = schema_declare_column(table, column);
            }
        }
    }
    feed->doubtful = false;
    return ok;
}
