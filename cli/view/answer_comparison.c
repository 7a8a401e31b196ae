/* The verdict on two runs, and the timeline of their difference. */
#include "answers.h"

enum { PERIODS = 1024 };

static logctl_status open_comparison(struct asking *asking, logctl_comparison **comparison) {
    const struct runs *runs = &asking->viewer->runs;
    if (runs->count < SIDES) {
        cli_note("there is no second run to compare with");
        return LOGCTL_E_INVALID;
    }
    logctl_run sides[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        logctl_log *log = asking->handles->logs[i];
        sides[i] = (logctl_run){.size = sizeof *sides, .log = log, .name = runs->names[i]};
        /* A run that is still being written has not ended early. */
        asking->options.overlap |= logctl_info(log)->writer == LOGCTL_WRITER_LIVE;
    }
    return logctl_compare_open_runs(&sides[0], &sides[1], &asking->options, comparison);
}

/* ---- The verdict ---------------------------------------------------------------------------- */

static logctl_status write_verdict(struct asking *asking, logctl_verdict verdict) {
    /* The reason for a refusal may quote any key. */
    logctl_run_info runs[SIDES] = {*verdict.a, *verdict.b};
    logctl_row_past past;
    if (verdict.past != NULL) {
        past = *verdict.past;
        past.run = &runs[past.run == verdict.b];
        verdict.past = &past;
    }
    for (size_t i = 0; asking->viewer->hides_keys && verdict.compared->keys_chosen && i < SIDES;
         i++) {
        runs[i].refusal = runs[i].refusal ? "the reason is left out of this page" : NULL;
    }
    verdict.a = &runs[0];
    verdict.b = &runs[1];

    struct json *json = &asking->json;
    json_tick(json, "tick", true, verdict.tick);
    lc_json_uint_if(json, "phase", verdict.phase != NULL, verdict.phase ? verdict.phase->move : 0);
    logctl_report_options options = output_report(lc_json_member(json, "json"), LOGCTL_REPORT_JSON);
    options.has_limit = asking->viewer->limit.given;
    options.limit = asking->viewer->limit.value;
    logctl_status status = logctl_report_verdict(&verdict, &options, NULL);
    char *text = NULL;
    options.format = LOGCTL_REPORT_TEXT;
    options.write = NULL;
    options.reading = (const char *const *)asking->viewer->runs.reading;
    options.omits_next = asking->viewer->hides_keys && verdict.compared->keys_chosen;
    status = status < 0 ? status : logctl_report_verdict(&verdict, &options, &text);
    lc_json_text(json, "text", text);
    logctl_report_free(text);
    return status;
}

logctl_status answer_verdict(struct asking *asking) {
    logctl_comparison *comparison = NULL;
    const logctl_verdict *verdict = NULL;
    logctl_status status = open_comparison(asking, &comparison);
    status = status < 0
                 ? status
                 : logctl_compare_verdict(comparison, asking->viewer->limit.value > 0, &verdict);
    status = status < 0 ? status : write_verdict(asking, *verdict);
    if (status >= 0 && asking->question->on_verdict != NULL) {
        asking->question->on_verdict(asking->question->asker, verdict);
    }
    logctl_compare_close(comparison);
    return status;
}

/* ---- How the error grows -------------------------------------------------------------------- */

logctl_status answer_growth(struct asking *asking) {
    const logctl_report_options options = {
        .size = sizeof options, .format = LOGCTL_REPORT_GROWTH, .omits_next = true};
    logctl_comparison *comparison = NULL;
    const logctl_spread *spread = NULL;
    char *text = NULL;
    logctl_status status = open_comparison(asking, &comparison);
    while (status == LOGCTL_OK && (spread == NULL || spread->growth != LOGCTL_GROWTH_LEAP)) {
        status = logctl_compare_spread(comparison, &spread);
    }
    status = status < 0 ? status : logctl_report_spread(comparison, &options, &text);
    const logctl_jump *jump = status >= 0 && spread != NULL ? spread->jump : NULL;
    lc_json_text(&asking->json, "text", text);
    json_tick(&asking->json, "tick", jump != NULL, jump ? jump->tick : 0);
    json_flag(&asking->json, "is_leap", jump != NULL && spread->growth == LOGCTL_GROWTH_LEAP);
    logctl_report_free(text);
    logctl_compare_close(comparison);
    /* The verdict and the timeline say why two runs cannot be compared throughout. */
    return status == LOGCTL_E_RANGE || status == LOGCTL_E_INVALID || status == LOGCTL_E_DAMAGED
               ? LOGCTL_OK
               : status;
}

/* ---- The timeline --------------------------------------------------------------------------- */

static void write_period(struct json *json, const logctl_period *period, bool is_unread) {
    json_object(json, NULL);
    json_tick(json, "from", true, period->from);
    json_tick(json, "to", true, period->to);
    json_uint(json, "hashed", period->hashed);
    json_uint(json, "undecided", period->undecided);
    json_uint(json, "rows", period->most_rows);
    lc_json_real_if(json, "error", true, period->max_error);
    json_flag(json, "not_finite", period->unsized & LOGCTL_NOT_FINITE);
    json_flag(json, "follows", period->follows);
    json_flag(json, "unread", is_unread);
    lc_json_close(json);
}

/* Moves span->from on to the last tick that it looked at. */
static logctl_status write_part(struct asking *asking, struct span *span) {
    const struct span whole = whole_span(asking);
    logctl_comparison *comparison = NULL;
    const logctl_timeline *timeline = NULL;
    asking->options.from = asking->from = span->from;
    asking->options.to = span->to;
    asking->options.has_to = asking->options.overlap = true;
    asking->options.sort = LOGCTL_SORT_KEY;
    asking->options.limit = 1;
    logctl_status status = open_comparison(asking, &comparison);
    if (status >= 0) {
        status =
            logctl_compare_timeline(comparison, (whole.to - whole.from) / PERIODS + 1, &timeline);
        for (size_t i = 0; i < timeline->count; i++) {
            write_period(&asking->json, &timeline->periods[i], false);
        }
        span->from = timeline->reached > span->from ? timeline->reached : span->from;
    }
    logctl_compare_close(comparison);
    /* The verdict says why two runs cannot be compared. */
    return status == LOGCTL_E_RANGE || status == LOGCTL_E_INVALID ? LOGCTL_END : status;
}

/* Goes through the stretches between lost ticks, which it learns of when it first meets damage. A
 * comparison may fail elsewhere too, as where the index is damaged. It then tries ever further on.
 * Ticks that it passes over are a period that is `unread`. */
logctl_status answer_timeline(struct asking *asking) {
    struct runs *runs = &asking->viewer->runs;
    struct span rest;
    if (!asked_span(asking, &rest)) {
        return LOGCTL_E_INVALID;
    }
    rest = span_common(rest, whole_span(asking));
    json_array(&asking->json, "periods");
    logctl_status status = LOGCTL_END;
    bool is_surveyed = false;
    for (uint64_t leap = 0; status == LOGCTL_END && rest.from <= rest.to;) {
        struct span lost;
        pthread_mutex_lock(&runs->lock);
        const bool is_cut = runs_find_lost(runs, rest.from, &lost) != NULL && lost.from <= rest.to;
        pthread_mutex_unlock(&runs->lock);
        struct span part = {rest.from, is_cut ? lost.from - 1 : rest.to};
        status = is_cut && lost.from <= rest.from ? LOGCTL_END : write_part(asking, &part);
        uint64_t done = is_cut ? lost.to : rest.to;
        if (status == LOGCTL_E_DAMAGED && !is_surveyed) {
            runs_note_damage(runs);
            runs_update(runs, asking_goes_on, &(struct asking){.question = asking->question});
            is_surveyed = true;
            status = LOGCTL_END;
            rest.from = part.from;
            continue;
        }
        leap = status == LOGCTL_E_DAMAGED && part.from == rest.from ? 2 * leap + 1 : 0;
        if (status == LOGCTL_END && is_cut) {
            lost = span_common(lost, rest);
            write_period(&asking->json, &(logctl_period){.from = lost.from, .to = lost.to}, true);
        } else if (status == LOGCTL_E_DAMAGED) {
            done = leap / 2 < part.to - part.from ? part.from + leap / 2 : part.to;
            status = LOGCTL_END;
        }
        if (leap > 0) {
            write_period(&asking->json, &(logctl_period){.from = part.from, .to = done}, true);
        }
        if (status != LOGCTL_END || done >= rest.to) {
            rest.from = part.from;
            break;
        }
        rest.from = done + 1;
    }
    lc_json_close(&asking->json);
    json_tick(&asking->json, "next", status == LOGCTL_E_STOPPED, rest.from);
    return status == LOGCTL_E_STOPPED ? LOGCTL_OK : status;
}
