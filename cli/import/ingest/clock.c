#include "clock.h"
#include "header.h"
#include "number_text.h"

#include <math.h>

static const char no_step[] = "none";

/* 0 unless the text is a positive, finite number. */
static double parse_positive(const char *text, size_t size) {
    union number number;
    if (size == 0 ||
        value_parse((struct field){text, (uint32_t)size, false}, LOGCTL_F64, &number) == FIT_NONE) {
        return 0;
    }
    return isfinite(number.f64) && number.f64 > 0 ? number.f64 : 0;
}

double clock_parse_step(const char *text) {
    const char *slash = strchr(text, '/');
    if (!slash) {
        return parse_positive(text, strlen(text));
    }
    double divisor = parse_positive(slash + 1, strlen(slash + 1));
    double step = divisor > 0 ? parse_positive(text, (size_t)(slash - text)) / divisor : 0;
    return isfinite(step) ? step : 0;
}

/* The value that --meta gives the entry, or NULL. */
static const char *given_entry(const struct import_options *options, const char *name) {
    const size_t size = strlen(name);
    for (size_t i = options->metadata.count; i-- > 0;) {
        const char *item = options->metadata.items[i];
        if (strncmp(item, name, size) == 0 && item[size] == '=') {
            return item + size + 1;
        }
    }
    return NULL;
}

static const char *stored_entry(const logctl_writer *writer, const char *name) {
    return logctl_meta(logctl_writer_codebook(writer), name);
}

static const char *entry(const struct import_options *options, const logctl_writer *writer,
                         const char *name) {
    const char *given = given_entry(options, name);
    return given ? given : stored_entry(writer, name);
}

static bool has_ticks(const logctl_writer *writer) {
    uint64_t last;
    return logctl_writer_last_tick(writer, &last);
}

/* ---- The offset ----------------------------------------------------------------------------- */

static bool parse_offset(const char *text, wide_int *offset) {
    bool negative = false;
    uint64_t magnitude = 0;
    const bool ok = *text && value_parse_whole(field_of(text), &negative, &magnitude) == WHOLE_OK;
    *offset = negative ? -(wide_int)magnitude : magnitude;
    return ok;
}

bool clock_recall(struct import_options *options, const logctl_writer *writer) {
    const char *given = options->given_offset;
    const char *stored = entry(options, writer, "tick_offset");
    wide_int remembered = 0;
    const bool remembers = stored && parse_offset(stored, &remembered);
    options->tick_offset = remembered;
    if (given && !parse_offset(given, &options->tick_offset)) {
        return cli_refuse("--tick-offset takes a whole number, such as 100 or -100, not \"%s\"",
                          given);
    }
    /* Lines are counted from 0 in each file, so with --tick-by-line each needs its own offset. */
    return !remembers || options->tick_offset == remembered || options->tick_by_line ||
           !has_ticks(writer) ||
           cli_refuse("the log was recorded with --tick-offset %s, not %s; leave the option out, "
                      "or use a new log. If the run itself now counts its ticks anew, add --meta "
                      "tick_offset=%s",
                      stored, given, given);
}

/* ---- The step ------------------------------------------------------------------------------- */

/* A format that may count its frames names no column before the first, so its own name stands in.
 */
static bool names_column(const struct feed *feed) {
    return !feed->facts.tick_by_line || feed->options->tick_column;
}

static const char *column_of(const struct feed *feed) {
    if (!names_column(feed)) {
        return feed->facts.format;
    }
    return feed->facts.tick_by_line ? feed->options->tick_column : feed->facts.tick_name;
}

/* What the log's `dt` and the column's name imply; NULL if the name does not tell. */
static const char *implied_step(const struct feed *feed) {
    const char *dt = stored_entry(feed->schema->writer, "dt");
    const struct field column = field_of(column_of(feed));
    if (!dt || !names_column(feed) || header_names_ticks(column)) {
        return no_step;
    }
    return header_names_times(column) && clock_parse_step(dt) > 0 ? dt : NULL;
}

static bool check_given_step(const struct feed *feed, const char *own_name, const char *own) {
    const struct import_options *options = feed->options;
    const logctl_writer *writer = feed->schema->writer;
    const double step = clock_parse_step(options->dt);
    const char *stored = own ? own : stored_entry(writer, "dt");
    if (!has_ticks(writer) || (stored && clock_parse_step(stored) == step)) {
        return true;
    }
    if (stored && !option_is(stored, no_step)) {
        return lines_fail(&feed->lines,
                          "the log was recorded with --dt %s, not %s; leave the option out, or use "
                          "a new log",
                          stored, options->dt);
    }
    return step == 1 || (!own && given_entry(options, "dt")) ||
           lines_fail(&feed->lines,
                      "the log was recorded without --dt; record all its input again with --dt %s, "
                      "into a new log. If its ticks do last that long, add --meta %s=%s",
                      options->dt, own ? own_name : "dt", options->dt);
}

/* NULL after a failure. */
static const char *find_step(const struct feed *feed, const char *own_name) {
    const struct import_options *options = feed->options;
    const char *own = entry(options, feed->schema->writer, own_name);
    if (options->dt) {
        return check_given_step(feed, own_name, own) ? options->dt : NULL;
    }
    const char *step = own ? own : implied_step(feed);
    if (!step) {
        const char *dt = stored_entry(feed->schema->writer, "dt");
        lines_fail(&feed->lines,
                   "a tick of the log lasts %s; pass --dt %s if the column %s holds times, or "
                   "--meta '%s=%s' if it holds ticks",
                   dt, dt, column_of(feed), own_name, no_step);
    }
    return step;
}

bool clock_choose_step(struct feed *feed) {
    if (feed->step_text || feed->options->tick_by_line) {
        return true;
    }
    char *own_name = allocate_text("dt.%s", column_of(feed));
    const char *step = find_step(feed, own_name);
    free(own_name);
    if (step) {
        feed->step_text = allocate_text("%s", step);
        feed->dt = clock_parse_step(step);
    }
    if (feed->dt > 0) {
        feed->step = time_step_of(feed->step_text);
    }
    return step != NULL;
}

static bool remember_step(const struct feed *feed) {
    const struct import_options *options = feed->options;
    logctl_writer *writer = feed->schema->writer;
    if (options->dt && !given_entry(options, "dt") &&
        !(stored_entry(writer, "dt") && has_ticks(writer))) {
        char decimal[NUMBER_TEXT_BYTES + 1];
        const union number dt = {.f64 = clock_parse_step(options->dt)};
        *scalar_text(decimal, LOGCTL_F64, dt.u64) = '\0';
        if (!library_ok(
                logctl_set_meta(writer, "dt", strchr(options->dt, '/') ? decimal : options->dt))) {
            return false;
        }
    }
    if (!feed->step_text) {
        return true;
    }
    char *own_name = allocate_text("dt.%s", column_of(feed));
    const char *own = stored_entry(writer, own_name);
    const char *known = own ? own : implied_step(feed);
    /* A fraction is kept as it is, since `dt` has only its nearest decimal. */
    const bool is_known =
        known && clock_parse_step(known) == feed->dt && (own || !strchr(feed->step_text, '/'));
    const bool ok = is_known || library_ok(logctl_set_meta(writer, own_name, feed->step_text));
    free(own_name);
    return ok;
}

bool clock_remember(const struct feed *feed) {
    const struct import_options *options = feed->options;
    logctl_writer *writer = feed->schema->writer;
    const char *stored = stored_entry(writer, "tick_offset");
    if (!options->dt && feed->dt > 0) {
        cli_note("%s: using the log's --dt %s", feed->lines.name, feed->step_text);
    }
    if (!options->given_offset && options->tick_offset != 0) {
        cli_note("%s: using the log's --tick-offset %s", feed->lines.name, stored);
    }
    const bool sets_offset = options->given_offset && (stored || options->tick_offset != 0);
    return remember_step(feed) &&
           (!sets_offset ||
            library_ok(logctl_set_meta(writer, "tick_offset", options->given_offset)));
}
