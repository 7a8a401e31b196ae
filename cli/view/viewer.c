#include "answers.h"

/* A live writer may prune or rewind the ticks that are being read. */
enum { ATTEMPTS = 3 };
enum { FIRST_PART_MS = 400, MOST_DOUBLINGS = 8, HANG_UP_MS = 20 };

static const struct topic {
    const char *name;
    logctl_status (*answer)(struct asking *asking);
} topics[] = {
    {"run", answer_run},         {"frame", answer_frame},       {"series", answer_series},
    {"verdict", answer_verdict}, {"timeline", answer_timeline}, {"growth", answer_growth},
};

/* The flags that a question may replace. The first three are in the order of their kinds. */
static const char *const adjustable[] = {"abs", "rel", "ulp", "ignore", "keys"};

/* ---- Opening -------------------------------------------------------------------------------- */

/* Adds an item to a flag's value, in which a comma would part two. */
static void add_item(struct bytes *value, const char *item) {
    bytes_append(value, ",", value->size > 0);
    for (; *item != '\0'; item++) {
        bytes_append(value, "\\", *item == ',');
        bytes_append(value, item, 1);
    }
}

static void add_flag(struct viewer *viewer, const char *name, struct bytes value) {
    if (value.size > 0) {
        question_add_bytes(&viewer->flags, name, (logctl_str){value.data, value.size});
    }
    free(value.data);
}

static void add_list(struct viewer *viewer, const char *name, const struct cli_list *list) {
    struct bytes value = {0};
    for (size_t i = 0; i < list->count; i++) {
        add_item(&value, list->items[i]);
    }
    add_flag(viewer, name, value);
}

static void list_flags(struct viewer *viewer, const struct compare_request *request) {
    const logctl_compare_options *options = &viewer->options;
    struct bytes bounds[LOGCTL_TOLERANCE_ULP + 1] = {0};
    for (size_t i = 0; i < options->tolerance_count; i++) {
        const logctl_tolerance *given = &options->tolerances[i];
        char bound[NUMBER_TEXT_BYTES];
        *scalar_text(bound, LOGCTL_F64, (union number){.f64 = given->bound}.u64) = '\0';
        char *item =
            allocate_text("%s%s%s", given->keys ? given->keys : "", given->keys ? "=" : "", bound);
        add_item(&bounds[given->kind], item);
        free(item);
    }
    for (size_t kind = 0; kind <= LOGCTL_TOLERANCE_ULP; kind++) {
        add_flag(viewer, adjustable[kind], bounds[kind]);
    }
    add_list(viewer, "ignore", &request->ignore);
    add_list(viewer, "keys", &request->keys);
    add_list(viewer, "rids", &request->rids);
    char from[NUMBER_TEXT_BYTES], to[NUMBER_TEXT_BYTES];
    *u64_text(from, options->from) = *u64_text(to, options->to) = '\0';
    const char *const others[][2] = {
        {"from", request->range.from.given ? from : NULL},
        {"to", options->has_to ? to : NULL},
        {"offset", request->offset},
        {"overlap", options->overlap ? "" : NULL},
        {"common-ticks", options->common_ticks ? "" : NULL},
        {"cosmetic", options->cosmetic ? "" : NULL},
    };
    for (size_t i = 0; i < sizeof others / sizeof others[0]; i++) {
        if (others[i][1] != NULL) {
            question_add(&viewer->flags, others[i][0], others[i][1]);
        }
    }
}

int viewer_open(struct viewer *viewer, char **paths, size_t count, const struct run_inputs *inputs,
                struct compare_request *request, const logctl_compare_options *options) {
    *viewer = (struct viewer){.options = *options,
                              .limit = request->limit,
                              .window = {options->from, range_end(&request->range)},
                              .hides_keys = count == 1};
    viewer->options.rid_count = 0;
    pthread_mutex_init(&viewer->desk.lock, NULL);
    list_flags(viewer, request);
    if (count == 1 && (options->tolerance_count + request->rids.count > 0 || request->offset)) {
        return cli_fail("tolerances, --rids and --offset say how two runs are compared; name a "
                        "second log, or leave them out");
    }
    const struct run *sides = viewer->runs.sides;
    if (!runs_open(&viewer->runs, paths, count, inputs, options->offset) ||
        (count == 1 && range_check(&request->range, sides[0].log) != EXIT_OK) ||
        compare_request_read_rids(request, &viewer->options, sides[0].log, sides[1].log) !=
            EXIT_OK) {
        return EXIT_ERROR;
    }
    if (viewer->window.from > viewer->window.to) {
        return range_check(&request->range, sides[0].log);
    }
    /* A mistyped glob is told in the terminal. The page tells of any other failure to compare. */
    logctl_pair *pair = NULL;
    const bool ok = library_ok(logctl_pair_open(sides[0].log, sides[1].log, options, &pair));
    logctl_pair_close(pair);
    return ok ? EXIT_OK : EXIT_ERROR;
}

static void clear_desk(struct desk *desk) {
    logctl_pair_close(desk->pair);
    desk->pair = NULL;
    handles_close(&desk->handles);
}

void viewer_close(struct viewer *viewer) {
    clear_desk(&viewer->desk);
    free(viewer->desk.options.data);
    runs_close(&viewer->runs);
    question_free(&viewer->flags);
}

/* ---- Long work ------------------------------------------------------------------------------ */

bool asking_goes_on(void *context, uint64_t tick) {
    struct asking *asking = context;
    const int64_t now = cli_now_ms();
    if (now < asking->due_ms) {
        return true;
    }
    asking->due_ms = now + HANG_UP_MS;
    const struct question *question = asking->question;
    return (question->abandoned != NULL ? !question->abandoned(question->asker)
                                        : cli_progress("reading", tick)) &&
           !(asking->deadline_ms > 0 && now > asking->deadline_ms && tick > asking->from);
}

/* Each part takes twice as long as the one before, so that there are few. */
bool asked_span(struct asking *asking, struct span *span) {
    struct cli_number from = {.value = asking->viewer->window.from};
    struct cli_number to = {.value = asking->viewer->window.to};
    struct cli_number part = {0};
    const bool ok = question_number(asking->question, "from", &from) &&
                    question_number(asking->question, "to", &to) &&
                    question_number(asking->question, "part", &part);
    part.value = part.value < MOST_DOUBLINGS ? part.value : MOST_DOUBLINGS;
    asking->deadline_ms = part.given ? cli_now_ms() + (FIRST_PART_MS << part.value) : 0;
    *span = (struct span){from.value, to.value};
    return ok;
}

/* ---- Answering ------------------------------------------------------------------------------ */

/* Reading a flag's value cuts it up, so `copies` gets each, and `uncut` all, one after another. */
static bool read_options(struct asking *asking, struct compare_request *request,
                         struct question *copies, struct bytes *uncut) {
    struct cli_list *lists[] = {&request->bounds[0], &request->bounds[1], &request->bounds[2],
                                &request->ignore, &request->keys};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        const char *value = question_text(asking->question, adjustable[i]);
        value = value != NULL ? value : question_text(&asking->viewer->flags, adjustable[i]);
        question_add(copies, adjustable[i], value != NULL ? value : "");
        bytes_append(uncut, copies->parameters[i].value, copies->parameters[i].size + 1);
        if (copies->parameters[i].size > 0) {
            cli_list_extend(lists[i], copies->parameters[i].value);
        }
    }
    logctl_compare_options read;
    const bool ok = compare_request_read(request, &read) == EXIT_OK;
    logctl_compare_options *options = &asking->options;
    *options = asking->viewer->options;
    options->keys = read.keys;
    options->key_count = read.key_count;
    options->ignore = read.ignore;
    options->ignore_count = read.ignore_count;
    options->tolerances = read.tolerances;
    options->tolerance_count = read.tolerance_count;
    options->progress = asking_goes_on;
    options->context = asking;
    return ok;
}

/* Opens the desk's logs and pair, unless they are up to date and under these options. */
static logctl_status prepare(struct desk *desk, struct asking *asking,
                             const struct bytes *options) {
    struct runs *runs = &asking->viewer->runs;
    pthread_mutex_lock(&runs->lock);
    const bool is_current = desk->handles.revision == runs->revision;
    pthread_mutex_unlock(&runs->lock);
    logctl_status status = LOGCTL_OK;
    if (desk->pair == NULL || !is_current || options->size != desk->options.size ||
        memcmp(options->data, desk->options.data, options->size) != 0) {
        clear_desk(desk);
        desk->options.size = 0;
        bytes_append(&desk->options, options->data, options->size);
        status = handles_open(&desk->handles, runs);
        logctl_log **logs = desk->handles.logs;
        status =
            status < 0 ? status : logctl_pair_open(logs[0], logs[1], &asking->options, &desk->pair);
    }
    asking->handles = &desk->handles;
    asking->pair = desk->pair;
    return status;
}

static logctl_status attempt(const struct topic *topic, struct desk *desk, struct asking asking,
                             struct bytes *answer) {
    struct compare_request request = {0};
    struct question copies = {0};
    struct bytes uncut = {0};
    struct output output;
    answer->size = 0;
    output_open_memory(&output, answer);
    output.hex_rids = show_hex_rids;
    asking.json = (struct json){.output = &output, .compact = true};
    json_object(&asking.json, NULL);
    logctl_status status = read_options(&asking, &request, &copies, &uncut)
                               ? prepare(desk, &asking, &uncut)
                               : LOGCTL_E_INVALID;
    status = status < 0 ? status : topic->answer(&asking);
    json_end(&asking.json);
    output_close(&output, EXIT_OK);
    if (asking.arrays.data != NULL) {
        bytes_append(answer, (const char[8]){0}, 8 - answer->size % 8);
        bytes_append(answer, asking.arrays.data, asking.arrays.size);
    }
    compare_request_free(&request);
    free(asking.arrays.data);
    question_free(&copies);
    free(uncut.data);
    return status;
}

static logctl_status answer_topic(struct viewer *viewer, const struct topic *topic,
                                  const struct question *question, struct bytes *answer) {
    struct desk own = {0};
    struct desk *desk = topic->answer == answer_frame ? &viewer->desk : &own;
    logctl_status status = LOGCTL_E_CHANGED;
    if (desk != &own) {
        pthread_mutex_lock(&desk->lock);
    }
    for (int i = 0; i < ATTEMPTS && status == LOGCTL_E_CHANGED; i++) {
        status =
            attempt(topic, desk, (struct asking){.viewer = viewer, .question = question}, answer);
        if (desk == &own || status == LOGCTL_E_CHANGED) {
            clear_desk(desk);
        }
    }
    if (desk != &own) {
        pthread_mutex_unlock(&desk->lock);
    }
    free(own.options.data);
    return status;
}

logctl_status viewer_ask(struct viewer *viewer, const char *topic, const struct question *question,
                         struct bytes *answer) {
    char *reason = NULL;
    if (strcmp(topic, "run") == 0) {
        runs_update(&viewer->runs, asking_goes_on, &(struct asking){.question = question});
    }
    cli_keep_notes(&reason);
    const struct topic *found = topics;
    const struct topic *end = topics + sizeof topics / sizeof topics[0];
    while (found < end && strcmp(found->name, topic) != 0) {
        found++;
    }
    const logctl_status status =
        found < end ? answer_topic(viewer, found, question, answer)
                    : (cli_note("there is nothing called \"%s\" here", topic), LOGCTL_E_MISSING);
    cli_keep_notes(NULL);
    if (status == LOGCTL_E_DAMAGED) {
        runs_note_damage(&viewer->runs);
    }
    if (status < 0) {
        answer_failure(answer, reason != NULL ? reason : logctl_error());
    }
    free(reason);
    return status;
}

void answer_failure(struct bytes *answer, const char *reason) {
    struct output output;
    struct json json = {.output = &output, .compact = true};
    answer->size = 0;
    output_open_memory(&output, answer);
    json_object(&json, NULL);
    lc_json_text(&json, "error", reason);
    json_end(&json);
    output_close(&output, EXIT_OK);
}
