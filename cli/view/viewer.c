#include "answers.h"
#include "text.h"

#include <errno.h>
#include <stdio.h>

/* A live writer may prune or rewind the ticks that are being read. */
enum { ATTEMPTS = 3 };

static const struct topic {
    const char *name;
    logctl_status (*answer)(const struct asking *asking);
    int desk; /* DESK_FRAMES_A stands for that of the side */
} topics[] = {
    {"run", answer_run, DESK_FRAMES_A},           {"frame", answer_frame, DESK_FRAMES_A},
    {"row", answer_row, DESK_FRAMES_A},           {"series", answer_series, DESK_SERIES},
    {"verdict", answer_verdict, DESK_COMPARISON}, {"spread", answer_spread, DESK_COMPARISON},
};

/* ---- Opening -------------------------------------------------------------------------------- */

/* Opens what can be saved of a damaged log, in a file that has no name. */
static bool open_salvaged(const char *path, logctl_log **log) {
    char *folder = allocate_text("%s/logctl-XXXXXX", system_temporary_folder());
    bool ok = system_create_unique_folder(folder) ||
              cli_refuse("cannot make a folder in %s: %s; set TMPDIR", system_temporary_folder(),
                         strerror(errno));
    char *copy = allocate_text("%s/salvaged.log", folder);
    logctl_writer *writer = NULL;
    ok = ok && library_ok(logctl_writer_open(copy, NULL, &writer)) &&
         library_ok(logctl_open(copy, log));
    system_discard(copy);
    system_discard(folder);
    free(copy);
    free(folder);
    const logctl_check_options options = {
        .size = sizeof options, .progress = cli_progress, .context = "salvaging"};
    logctl_status status = ok ? logctl_salvage(path, writer, &options) : LOGCTL_OK;
    ok = ok && (status == LOGCTL_E_DAMAGED || library_ok(status));
    return library_ok(logctl_writer_close(writer)) && ok && library_ok(logctl_refresh(*log));
}

static bool open_run(struct viewer *viewer, size_t side) {
    logctl_status status = logctl_open(viewer->names[side], &viewer->logs[side]);
    if (status != LOGCTL_E_DAMAGED) {
        return library_ok(status);
    }
    viewer->damage[side] =
        allocate_text("%s. Only the ticks that could be salvaged are shown.", logctl_error());
    cli_note("%s", viewer->damage[side]);
    return open_salvaged(viewer->names[side], &viewer->logs[side]);
}

/* Each item as a flag's value again, in which a comma would part two. */
static void add_items(struct question *question, const char *name, const struct cli_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        char *value = allocate(strlen(list->items[i]) + 1, 2);
        char *end = value;
        for (const char *at = list->items[i]; *at != '\0'; *end++ = *at++) {
            end = *at == ',' ? put_text(end, "\\") : end;
        }
        question_add(question, name, value);
        free(value);
    }
}

/* A mistyped glob is told in the terminal. The page tells of any other failure to compare. */
static int check_globs(const struct viewer *viewer) {
    logctl_comparison *comparison = NULL;
    logctl_status status =
        logctl_compare_open(viewer->logs[0], viewer->logs[1], &viewer->options, &comparison);
    logctl_compare_close(comparison);
    return status == LOGCTL_E_MISSING ? cli_fail_library() : EXIT_OK;
}

int viewer_open(struct viewer *viewer, char **paths, size_t count,
                struct compare_request *request) {
    *viewer = (struct viewer){.run_count = count, .request = request};
    pthread_mutex_init(&viewer->text_lock, NULL);
    for (size_t i = 0; i < DESKS; i++) {
        pthread_mutex_init(&viewer->desks[i].lock, NULL);
    }
    add_items(&viewer->adjustable, "abs", &request->bounds[LOGCTL_TOLERANCE_ABS]);
    add_items(&viewer->adjustable, "rel", &request->bounds[LOGCTL_TOLERANCE_REL]);
    add_items(&viewer->adjustable, "ulp", &request->bounds[LOGCTL_TOLERANCE_ULP]);
    add_items(&viewer->adjustable, "ignore", &request->ignore);
    add_items(&viewer->adjustable, "keys", &request->keys);
    if (compare_request_read(request, &viewer->options) != EXIT_OK) {
        return EXIT_ERROR;
    }
    if (count == 1 &&
        (viewer->adjustable.count > 0 || request->rids.count > 0 || request->offset)) {
        return cli_fail("tolerances, --keys, --ignore, --rids and --offset say how two runs are "
                        "compared; name a second log, or leave them out");
    }
    for (size_t side = 0; side < count; side++) {
        viewer->names[side] = paths[side];
        if (!open_run(viewer, side)) {
            return EXIT_ERROR;
        }
    }
    if (range_check(&request->range, viewer->logs[0]) != EXIT_OK) {
        return EXIT_ERROR;
    }
    if (compare_request_read_rids(request, &viewer->options, viewer->logs[0], viewer->logs[1]) !=
        EXIT_OK) {
        return EXIT_ERROR;
    }
    return count == SIDES ? check_globs(viewer) : EXIT_OK;
}

void viewer_close(struct viewer *viewer) {
    for (size_t side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < DESKS; i++) {
            side_close(&viewer->desks[i].sides[side]);
        }
        logctl_close(viewer->logs[side]);
        free(viewer->damage[side]);
    }
    question_free(&viewer->adjustable);
}

/* ---- Answering ------------------------------------------------------------------------------ */

bool asked_table(const struct asking *asking, logctl_table *table, const logctl_table_info **info) {
    const char *name = question_text(asking->question, "table");
    if (name == NULL) {
        return cli_refuse("say which table with table=");
    }
    const struct desk_side *other = &asking->sides[asking->side == asking->sides];
    *info = side_table(asking->side, name, table);
    return *info != NULL || side_table(other, name, &(logctl_table){0}) != NULL ||
           cli_refuse("there is no table \"%s\"", name);
}

static void note_damage(struct viewer *viewer, size_t side) {
    pthread_mutex_lock(&viewer->text_lock);
    if (viewer->damage[side] == NULL) {
        viewer->damage[side] = allocated(strdup(logctl_error()));
    }
    pthread_mutex_unlock(&viewer->text_lock);
}

static logctl_status attempt(const struct topic *topic, struct asking asking,
                             struct bytes *answer) {
    struct viewer *viewer = asking.viewer;
    logctl_status status = LOGCTL_OK;
    for (size_t i = 0; status >= 0 && i < viewer->run_count; i++) {
        status = side_refresh(&asking.sides[i], viewer->logs[i], i ? viewer->options.offset : 0);
    }
    const size_t size = answer->size;
    struct output output;
    output_open_memory(&output, answer);
    asking.output = &output;
    status = status < 0 ? status : topic->answer(&asking);
    output_close(&output, EXIT_OK);
    answer->size = status < 0 ? size : answer->size;
    return status;
}

static logctl_status answer_at_desk(struct viewer *viewer, const struct topic *topic,
                                    const struct question *question, struct bytes *answer) {
    const char *letter = question_text(question, "side");
    const size_t side = letter != NULL && strcmp(letter, "a") != 0;
    if (side >= viewer->run_count || (side == 1 && strcmp(letter, "b") != 0)) {
        cli_note("there is no side \"%s\"", letter);
        return LOGCTL_E_INVALID;
    }
    struct desk *desk = &viewer->desks[topic->desk == DESK_FRAMES_A ? side : (size_t)topic->desk];
    const struct asking asking = {viewer, question, desk->sides, &desk->sides[side], NULL};
    pthread_mutex_lock(&desk->lock);
    logctl_status status = LOGCTL_E_CHANGED;
    for (int i = 0; i < ATTEMPTS && status == LOGCTL_E_CHANGED; i++) {
        for (size_t each = 0; i > 0 && each < SIDES; each++) {
            side_close(&desk->sides[each]);
        }
        status = question_abandoned(question) ? LOGCTL_E_STOPPED : attempt(topic, asking, answer);
    }
    pthread_mutex_unlock(&desk->lock);
    if (status == LOGCTL_E_DAMAGED && topic->desk != DESK_COMPARISON) {
        note_damage(viewer, side);
    }
    return status;
}

logctl_status viewer_ask(struct viewer *viewer, const char *name, const struct question *question,
                         struct bytes *answer, char **reason) {
    for (size_t i = 0; i < sizeof topics / sizeof topics[0]; i++) {
        if (strcmp(topics[i].name, name) == 0) {
            cli_keep_notes(reason);
            logctl_status status = answer_at_desk(viewer, &topics[i], question, answer);
            cli_keep_notes(NULL);
            if (status < 0 && *reason == NULL) {
                *reason = allocated(strdup(logctl_error()));
            }
            return status;
        }
    }
    *reason = allocate_text("there is nothing called \"%s\" here", name);
    return LOGCTL_E_MISSING;
}

logctl_status viewer_answer(struct viewer *viewer, const char *topic,
                            const struct question *question, struct bytes *answer) {
    char *reason = NULL;
    logctl_status status = viewer_ask(viewer, topic, question, answer, &reason);
    if (status < 0) {
        struct output output;
        output_open_memory(&output, answer);
        json_after(&output, "{\"error\":", reason);
        output_char(&output, '}');
        output_close(&output, EXIT_OK);
    }
    free(reason);
    return status;
}
