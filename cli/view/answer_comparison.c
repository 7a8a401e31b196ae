/* The verdict on two runs, and the spread of their difference, under the page's tolerances. */
#include "answers.h"
#include "text.h"

enum { SPREAD_MS = 400, SPREAD_POINTS = 1024 };

struct comparing {
    const struct question *question;
    struct question copy; /* reading the flags' values cuts them up */
    struct compare_request request;
    logctl_compare_options options;
    logctl_comparison *comparison;
    int64_t deadline_ms; /* 0 if there is none */
};

static bool out_of_time(const struct comparing *comparing) {
    return comparing->deadline_ms > 0 && cli_now_ms() > comparing->deadline_ms;
}

static bool goes_on(void *context, uint64_t tick) {
    (void)tick;
    const struct comparing *comparing = context;
    /* Stopping before the first tick would make no headway. */
    return !question_abandoned(comparing->question) &&
           !(out_of_time(comparing) && logctl_compare_info(comparing->comparison)->tick_count > 0);
}

static struct cli_list *list_named(struct compare_request *request, const char *name) {
    return strcmp(name, "abs") == 0      ? &request->bounds[LOGCTL_TOLERANCE_ABS]
           : strcmp(name, "rel") == 0    ? &request->bounds[LOGCTL_TOLERANCE_REL]
           : strcmp(name, "ulp") == 0    ? &request->bounds[LOGCTL_TOLERANCE_ULP]
           : strcmp(name, "ignore") == 0 ? &request->ignore
           : strcmp(name, "keys") == 0   ? &request->keys
                                         : NULL;
}

/* The command's flags, with the question's globs, tolerances and range in place of theirs. */
static bool read_options(const struct asking *asking, struct comparing *comparing) {
    const struct viewer *viewer = asking->viewer;
    struct compare_request *request = &comparing->request;
    *request = *viewer->request;
    request->keys = request->ignore = request->rids = (struct cli_list){0};
    memset(request->bounds, 0, sizeof request->bounds);
    request->tolerances = NULL;
    request->rid_values = NULL;
    question_add_all(&comparing->copy, asking->question);
    for (size_t i = 0; i < comparing->copy.count; i++) {
        const struct parameter *parameter = &comparing->copy.parameters[i];
        struct cli_list *list = list_named(request, parameter->name);
        if (list != NULL && parameter->value[0] != '\0') {
            cli_list_extend(list, parameter->value);
        }
    }
    if (!question_number(asking->question, "from", &request->range.from) ||
        !question_number(asking->question, "to", &request->range.to) ||
        compare_request_read(request, &comparing->options) != EXIT_OK) {
        return false;
    }
    comparing->options.rids = viewer->options.rids;
    comparing->options.rid_count = viewer->options.rid_count;
    comparing->options.progress = goes_on;
    comparing->options.context = comparing;
    return viewer->run_count == SIDES || cli_refuse("there is no second run to compare with");
}

/* Close it either way. */
static logctl_status comparing_open(const struct asking *asking, struct comparing *comparing) {
    *comparing = (struct comparing){.question = asking->question};
    if (!read_options(asking, comparing)) {
        return LOGCTL_E_INVALID;
    }
    logctl_run runs[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        logctl_log *log = asking->sides[i].log;
        runs[i] = (logctl_run){.size = sizeof *runs, .log = log, .name = asking->viewer->names[i]};
        /* A run that is still being written has not ended early. */
        comparing->options.overlap |= logctl_info(log)->writer == LOGCTL_WRITER_LIVE;
    }
    return logctl_compare_open_runs(&runs[0], &runs[1], &comparing->options,
                                    &comparing->comparison);
}

static void comparing_close(struct comparing *comparing) {
    logctl_compare_close(comparing->comparison);
    compare_request_free(&comparing->request);
    question_free(&comparing->copy);
}

/* ---- The verdict ---------------------------------------------------------------------------- */

static logctl_status write_verdict(const struct asking *asking, const struct comparing *comparing,
                                   const logctl_verdict *verdict) {
    logctl_report_options options = output_report(asking->output, LOGCTL_REPORT_JSON);
    options.has_limit = comparing->request.limit.given;
    options.limit = comparing->request.limit.value;
    output_text(asking->output, "{\"json\":");
    logctl_status status = logctl_report_verdict(verdict, &options, NULL);
    char *text = NULL;
    options.format = LOGCTL_REPORT_TEXT;
    options.write = NULL;
    status = status < 0 ? status : logctl_report_verdict(verdict, &options, &text);
    json_after(asking->output, ",\"text\":", text ? text : "");
    output_char(asking->output, '}');
    logctl_report_free(text);
    return status;
}

logctl_status answer_verdict(const struct asking *asking) {
    struct comparing comparing;
    const logctl_verdict *verdict = NULL;
    logctl_status status = comparing_open(asking, &comparing);
    if (status >= 0) {
        status = logctl_compare_verdict(comparing.comparison, comparing.request.limit.value > 0,
                                        &verdict);
    }
    if (status >= 0) {
        pthread_mutex_lock(&asking->viewer->text_lock);
        status = write_verdict(asking, &comparing, verdict);
        pthread_mutex_unlock(&asking->viewer->text_lock);
    }
    if (status >= 0 && asking->question->on_verdict != NULL) {
        asking->question->on_verdict(asking->question->asker, verdict);
    }
    comparing_close(&comparing);
    return status;
}

/* ---- The spread ----------------------------------------------------------------------------- */

/* The worst of some neighbouring ticks, at the first of them that differs. */
struct spread_point {
    uint64_t tick;
    uint64_t rows;
    union number max_error;
};

struct steps {
    uint64_t width; /* in ticks */
    struct spread_point *items;
    size_t count;
    size_t capacity;
};

static void add_step(struct steps *steps, uint64_t tick, uint64_t rows, double max_error) {
    struct spread_point *last = steps->count > 0 ? &steps->items[steps->count - 1] : NULL;
    if (last == NULL || last->tick / steps->width != tick / steps->width) {
        RESERVE(steps->items, steps->capacity, steps->count + 1);
        last = &steps->items[steps->count++];
    }
    last->tick = last->rows == 0 ? tick : last->tick;
    last->rows = rows > last->rows ? rows : last->rows;
    last->max_error.f64 = max_error > last->max_error.f64 ? max_error : last->max_error.f64;
}

/* LOGCTL_END at the end; LOGCTL_OK or LOGCTL_E_STOPPED when time is up. */
static logctl_status follow(struct comparing *comparing, struct steps *steps) {
    const logctl_comparison_info *info = logctl_compare_info(comparing->comparison);
    logctl_status status = LOGCTL_OK;
    do {
        const logctl_divergence *divergence = NULL;
        status = logctl_compare_next(comparing->comparison, &divergence);
        if (info->equal_count > 0) {
            add_step(steps, info->first_equal, 0, 0);
            add_step(steps, info->last_equal, 0, 0);
        }
        if (status == LOGCTL_OK) {
            /* Where only hashes are left, at least one row differs. */
            add_step(steps, divergence->tick, divergence->count > 0 ? divergence->row_count : 1,
                     divergence->max_error);
        }
    } while (status == LOGCTL_OK && !out_of_time(comparing));
    return status;
}

static void write_steps(struct output *output, const struct steps *steps) {
    output_text(output, "{\"ticks\":[");
    for (size_t i = 0; i < steps->count; i++) {
        json_tick(output, comma(i), steps->items[i].tick);
    }
    output_text(output, "],\"rows\":[");
    for (size_t i = 0; i < steps->count; i++) {
        output_format(output, "%s%" PRIu64, comma(i), steps->items[i].rows);
    }
    output_text(output, "],\"max_error\":[");
    for (size_t i = 0; i < steps->count; i++) {
        output_text(output, comma(i));
        output_scalar(output, LOGCTL_F64, steps->items[i].max_error.u64);
    }
    output_char(output, ']');
}

logctl_status answer_spread(const struct asking *asking) {
    const struct desk_side *a = &asking->sides[0];
    const struct range *shown = &asking->viewer->request->range;
    struct comparing comparing;
    logctl_status status = comparing_open(asking, &comparing);
    const uint64_t first = a->first_tick > shown->from.value ? a->first_tick : shown->from.value;
    uint64_t last = range_end(&comparing.request.range);
    last = a->last_tick < last ? a->last_tick : last;
    struct steps steps = {.width = (last > first ? last - first : 0) / SPREAD_POINTS + 1};
    uint64_t reached = last;
    if (status >= 0) {
        comparing.deadline_ms = cli_now_ms() + SPREAD_MS;
        status = follow(&comparing, &steps);
        reached =
            status == LOGCTL_END ? last : logctl_compare_info(comparing.comparison)->last_tick;
    }
    /* What lies before damage is given first, and the next part fails. */
    if (status == LOGCTL_E_STOPPED || (status == LOGCTL_E_DAMAGED && steps.count > 0)) {
        status = LOGCTL_OK;
    } else if (status == LOGCTL_E_RANGE && question_text(asking->question, "from") != NULL) {
        status = LOGCTL_END;
        reached = last;
    }
    write_steps(asking->output, &steps);
    output_format(asking->output, reached < last ? ",\"next\":\"%" PRIu64 "\"}" : ",\"next\":null}",
                  reached + 1);
    free(steps.items);
    comparing_close(&comparing);
    return status;
}
