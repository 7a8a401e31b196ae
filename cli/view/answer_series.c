/* One row's values over time, or the mean, least and greatest of a table's.
 *
 * Ticks are sampled evenly from start to end. Where replay is slow the samples are further apart,
 * so that the answer covers the whole range in a bounded time. */
#include "answers.h"
#include "measure.h"
#include "text.h"

#include <math.h>

enum { DEFAULT_POINTS = 500, MOST_POINTS = 4096, FEWEST_POINTS = 8, MOST_KEYS = 256 };
enum { BUDGET_MS = 600 };
enum { MEAN, LEAST, GREATEST, STATISTICS };

struct sample {
    bool present;
    double values[STATISTICS];
};

struct series {
    const logctl_codebook *codebook;
    logctl_table table;
    logctl_value rid; /* absent for the whole table */
    logctl_key keys[MOST_KEYS];
    size_t key_count;
    bool sampled; /* some recorded ticks were passed over */
    size_t count;
    uint64_t ticks[MOST_POINTS];
    size_t rows[MOST_POINTS];
    struct sample *samples; /* by point, then by key */
};

/* Of the finite cells. If there are none, a cell that is not finite stands for all three. */
static struct sample summarize(const logctl_column *column) {
    double sum = 0;
    double least = INFINITY;
    double greatest = -INFINITY;
    double other = 0;
    size_t finite = 0;
    const double scale = 1.0 / LOGCTL_MAX_ROWS; /* keeps the sum finite, and rounds nothing */
    for (size_t row = 0; row < column->count; row++) {
        if (logctl_mask_get(column->mask, row)) {
            const double value = number_at(column, row);
            if (isfinite(value)) {
                finite++;
                sum += value * scale;
                least = value < least ? value : least;
                greatest = value > greatest ? value : greatest;
            } else {
                other = value;
            }
        }
    }
    if (finite == 0) {
        return (struct sample){!isfinite(other), {other, other, other}};
    }
    const double mean = fmin(fmax(sum / ((double)finite * scale), least), greatest);
    return (struct sample){true, {mean, least, greatest}};
}

static logctl_status sample_key(const struct series *series, logctl_cursor *cursor, logctl_key key,
                                struct sample *sample) {
    if (!series->rid.present) {
        const logctl_column *column = NULL;
        logctl_status status = logctl_cursor_column(cursor, key, &column);
        *sample = status < 0 ? *sample : summarize(column);
        return status;
    }
    logctl_value cell;
    logctl_status status = logctl_cursor_cell(cursor, key, series->rid, &cell);
    if (status >= 0 && cell.present) {
        union number value;
        memcpy(&value, &cell.as.bits, sizeof value);
        const logctl_column one = {key, cell.type, 1, &value, (const uint8_t[8]){1}};
        *sample = summarize(&one);
    }
    return status;
}

static logctl_status sample_tick(struct series *series, logctl_cursor *cursor, uint64_t tick) {
    logctl_status status = LOGCTL_OK;
    const logctl_rows *rows = NULL;
    if (!series->rid.present) {
        status = logctl_cursor_rows(cursor, series->table, &rows);
    }
    struct sample *samples = series->samples + series->count * series->key_count;
    for (size_t i = 0; status >= 0 && i < series->key_count; i++) {
        status = sample_key(series, cursor, series->keys[i], &samples[i]);
    }
    series->rows[series->count] = rows != NULL ? rows->count : 0;
    series->ticks[series->count++] = tick;
    return status;
}

/* How many more samples there is room and time for; at least 1. */
static uint64_t samples_left(size_t taken, uint64_t points, int64_t spent_ms) {
    const int64_t affordable = (BUDGET_MS - spent_ms) * (int64_t)taken / (spent_ms + 1);
    const int64_t fewest = taken < FEWEST_POINTS ? FEWEST_POINTS - (int64_t)taken : 1;
    const uint64_t wanted = (uint64_t)(affordable > fewest ? affordable : fewest);
    return wanted < points - taken ? wanted : points - taken;
}

static logctl_status collect(const struct asking *asking, struct series *series, uint64_t from,
                             uint64_t to, uint64_t points) {
    const struct desk_side *side = asking->side;
    const logctl_cursor_options options = {
        .size = sizeof options, .keys = series->keys, .key_count = series->key_count};
    logctl_cursor *cursor = NULL;
    logctl_status status = side_tick_until(side, to, &to);
    status = status != LOGCTL_OK ? status : side_tick_from(side, from, &from);
    status = status != LOGCTL_OK ? status : logctl_cursor_open(side->log, &options, &cursor);
    int64_t start = 0; /* the first seek is no guide to the cost of the others */
    for (uint64_t tick = from; status == LOGCTL_OK && tick <= to;) {
        status = logctl_cursor_seek(cursor, side_own_tick(side, tick));
        start = series->count == 0 ? cli_now_ms() : start;
        status = status < 0 ? status : sample_tick(series, cursor, tick);
        if (status < 0 || tick == to || question_abandoned(asking->question)) {
            break;
        }
        const uint64_t step =
            (to - tick) / samples_left(series->count, points, cli_now_ms() - start);
        const uint64_t aim = tick + step;
        status = side_tick_from(side, tick + 1, &tick);
        if (status == LOGCTL_OK && tick < aim) {
            series->sampled = true;
            status = side_tick_from(side, aim, &tick);
        }
    }
    logctl_cursor_close(cursor);
    /* A plot that ends at the damage is better than none. */
    return status == LOGCTL_E_DAMAGED && series->count > 0 ? LOGCTL_OK : status;
}

static void write_statistic(struct output *output, const struct series *series, const char *name,
                            int statistic) {
    output_format(output, ",\"%s\":{", name);
    for (size_t key = 0; key < series->key_count; key++) {
        json_after(output, comma(key), logctl_key_at(series->codebook, series->keys[key])->column);
        output_text(output, ":[");
        for (size_t i = 0; i < series->count; i++) {
            const struct sample *sample = &series->samples[i * series->key_count + key];
            const union number value = {.f64 = sample->values[statistic]};
            output_text(output, comma(i));
            if (sample->present && isfinite(value.f64)) {
                output_scalar(output, LOGCTL_F64, value.u64);
            } else {
                output_text(output, !sample->present   ? "null"
                                    : isnan(value.f64) ? "\"nan\""
                                    : value.f64 > 0    ? "\"inf\""
                                                       : "\"-inf\"");
            }
        }
        output_char(output, ']');
    }
    output_char(output, '}');
}

static void write_series(struct output *output, const struct series *series) {
    output_format(output, "{\"sampled\":%s,\"ticks\":[", json_bool(series->sampled));
    for (size_t i = 0; i < series->count; i++) {
        json_tick(output, comma(i), series->ticks[i]);
    }
    output_char(output, ']');
    write_statistic(output, series, "columns", MEAN);
    if (!series->rid.present) {
        write_statistic(output, series, "min", LEAST);
        write_statistic(output, series, "max", GREATEST);
        output_text(output, ",\"rows\":[");
        for (size_t i = 0; i < series->count; i++) {
            output_format(output, "%s%zu", comma(i), series->rows[i]);
        }
        output_char(output, ']');
    }
    output_char(output, '}');
}

static logctl_status fill(const struct asking *asking, struct series *series) {
    const struct question *question = asking->question;
    struct range range = asking->viewer->request->range;
    struct cli_number points = {.value = DEFAULT_POINTS};
    const logctl_table_info *table = NULL;
    if (!question_number(question, "from", &range.from) ||
        !question_number(question, "to", &range.to) ||
        !question_number(question, "points", &points) ||
        !asked_table(asking, &series->table, &table)) {
        return LOGCTL_E_INVALID;
    }
    const char *rid = question_text(question, "rid");
    if (table == NULL) {
        return LOGCTL_OK;
    }
    if (rid != NULL && !cli_read_rid(table, rid, &series->rid)) {
        cli_note("\"%s\" cannot be a rid of %s", rid, table->name);
        return LOGCTL_E_INVALID;
    }
    for (uint32_t i = 0; i < table->key_count && series->key_count < MOST_KEYS; i++) {
        const logctl_key_info *key = logctl_key_at(series->codebook, table->keys[i]);
        if (key->type != LOGCTL_STR && question_allows(question, "key", key->column)) {
            series->keys[series->key_count++] = table->keys[i];
        }
    }
    points.value = points.value < 2 ? 2 : points.value > MOST_POINTS ? MOST_POINTS : points.value;
    series->samples = allocate(points.value * series->key_count, sizeof *series->samples);
    return collect(asking, series, range.from.value, range_end(&range), points.value);
}

logctl_status answer_series(const struct asking *asking) {
    struct series *series = allocate(1, sizeof *series);
    series->codebook = logctl_log_codebook(asking->side->log);
    logctl_status status = fill(asking, series);
    if (status >= 0) {
        write_series(asking->output, series);
    }
    free(series->samples);
    free(series);
    return status;
}
