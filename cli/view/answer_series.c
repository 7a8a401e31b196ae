/* One row's values over time, or the mean, least and greatest of a table's, in one run. */
#include "answers.h"

enum { PLOT_BUCKETS = 256, TRAIL_BUCKETS = 1024, MOST_KEYS = 256 };

/* A list of unbroken stretches, each a list of [tick, value]. */
static void write_line(struct json *json, const char *name, logctl_line line, uint64_t shift) {
    json_array(json, name);
    for (size_t i = 0; i < line.count; i++) {
        if (i == 0 || !line.points[i].joined) {
            json_array(json, NULL);
        }
        json_array(json, NULL);
        json_tick(json, NULL, true, line.points[i].tick - shift);
        lc_json_real_if(json, NULL, true, line.points[i].value);
        lc_json_close(json);
        if (i + 1 == line.count || !line.points[i + 1].joined) {
            lc_json_close(json);
        }
    }
    lc_json_close(json);
}

static void write_keys(struct json *json, const logctl_series *series,
                       const logctl_codebook *codebook, uint64_t shift) {
    for (size_t i = 0; i < series->key_count; i++) {
        const logctl_key_series *key = series->keys[i];
        json_object(json, NULL);
        lc_json_text(json, "column", logctl_key_at(codebook, key->key)->column);
        write_line(json, "least", key->least, shift);
        write_line(json, "mean", key->mean, shift);
        write_line(json, "greatest", key->greatest, shift);
        write_line(json, "not_finite", key->not_finite, shift);
        lc_json_close(json);
    }
}

logctl_status answer_series(struct asking *asking) {
    const struct question *question = asking->question;
    const struct handles *handles = asking->handles;
    const struct named_table table = table_named(handles, question_text(question, "table"));
    struct cli_number side = {0};
    struct span span;
    if (!question_number(question, "side", &side) || !asked_span(asking, &span) ||
        !((side.value < asking->viewer->runs.count && EITHER(table) != NULL) ||
          cli_refuse("there is no such side or table"))) {
        return LOGCTL_E_INVALID;
    }
    logctl_log *log = handles->logs[side.value];
    const uint64_t shift = (uint64_t)handles->offsets[side.value];
    logctl_key keys[MOST_KEYS];
    logctl_series_options options = {.size = sizeof options,
                                     .keys = keys,
                                     .buckets = question_text(question, "key") ? TRAIL_BUCKETS
                                                                               : PLOT_BUCKETS,
                                     .progress = asking_goes_on,
                                     .context = asking};
    struct named_key key;
    logctl_table number = 0;
    for (size_t at = 0; options.key_count < MOST_KEYS &&
                        next_key(asking->viewer, handles, asking->pair, table, &at, &key);) {
        const logctl_key_info *own = key.sides[side.value];
        if (own != NULL && own->type != LOGCTL_STR && own->type != LOGCTL_TAG &&
            question_allows(question, "key", own->column)) {
            keys[options.key_count++] = key.numbers[side.value];
            number = own->table;
        }
    }
    span = span_common(span, handles->spans[side.value]);
    asking->from = span.from + shift;
    const struct parameter *rid = question_next(question, "rid", &(size_t){0});
    logctl_series *series = NULL;
    logctl_status status = LOGCTL_OK;
    if (options.key_count > 0 && span.from <= span.to &&
        (rid == NULL || parameter_rid(rid, table.sides[side.value], &options.rid))) {
        status =
            logctl_read_series(log, number, span.from + shift, span.to + shift, &options, &series);
    }
    json_tick(&asking->json, "next", status == LOGCTL_E_STOPPED,
              series ? series->last_tick - shift : 0);
    lc_json_text(&asking->json, "note",
                 options.key_count < MOST_KEYS ? NULL : "Only the first 256 keys are plotted.");
    json_array(&asking->json, "keys");
    if (series != NULL) {
        write_keys(&asking->json, series, logctl_log_codebook(log), shift);
        status = LOGCTL_OK;
    }
    if (series != NULL && series->gap_count > 0) {
        runs_note_damage(&asking->viewer->runs);
    }
    logctl_series_free(series);
    return status;
}
