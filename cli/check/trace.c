/* The program is started as in any trial, so that scripts and launchers work, and runs at full
 * speed until shortly before the guilty tick. There its writer waits, and gdb is attached to it. */
#include "trace.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* A race need not show in the same cell each time. */
enum { TRIES = 3 };

/* One traced run. */
struct attendance {
    struct traced_cell *trace;
    struct trace_side *side;
    char *folder, *script;
    uint64_t tick;
    size_t occurrence;
    struct attended {
        int gdb; /* 0 if it has none */
        bool is_done;
    } * writers;
    size_t writer_count, writer_capacity;
};

/* Gives the first bytes of a writer's events, or else the last. */
static void peek(const char *path, bool at_end, char *text, size_t size) {
    FILE *file = fopen(path, "rb");
    size_t count = 0;
    if (file != NULL) {
        count = !at_end || fseek(file, 1 - (long)size, SEEK_END) == 0
                    ? fread(text, 1, size - 1, file)
                    : 0;
        fclose(file);
    }
    text[count] = '\0';
}

static int start_gdb(struct attendance *run, const char *events) {
    char *variable = allocate_text("LOGCTL_EVENTS=%s", events);
    char *messages = allocate_text("%s/gdb.txt", run->folder);
    const struct system_launch launch = {
        .words = (char *[]){"gdb", "-nx", "-batch", "-iex", "set auto-load off", "-x", run->script,
                            NULL},
        .variables = (char *[]){variable, "DEBUGINFOD_URLS=", "PYTHONHOME=", "PYTHONPATH=", NULL},
        .output = messages,
        .errors = messages};
    const int gdb = system_helper_start(&launch);
    if (gdb == 0) {
        run->trace->obstacle = allocate_text("gdb cannot be run (%s); install it", strerror(errno));
    }
    free(variable);
    free(messages);
    return gdb;
}

static void admit_writers(struct attendance *run) {
    for (bool has_more = true; has_more && run->trace->obstacle == NULL;) {
        char *path = allocate_text("%s/%zu", run->folder, run->writer_count);
        char first[128];
        peek(path, false, first, sizeof first);
        has_more = strchr(first, '\n') != NULL;
        if (has_more) {
            const bool needs_gdb = strncmp(first, "attach", strlen("attach")) == 0;
            const struct attended writer = {.gdb = needs_gdb ? start_gdb(run, path) : 0};
            APPEND(run->writers, run->writer_count, run->writer_capacity, writer);
        }
        free(path);
    }
}

static void read_writer(struct attendance *run, const char *path) {
    if (run->side->recording == NULL && run->trace->obstacle == NULL) {
        trace_side_free(run->side);
        trace_side_read(run->side, path, run->tick, run->occurrence);
        if (run->side->failure != NULL) {
            run->trace->obstacle = allocate_text("gdb failed: %s", run->side->failure);
        }
    }
}

/* Returns whether the run has shown all that it can. */
static bool attend(void *context) {
    struct attendance *run = context;
    admit_writers(run);
    for (size_t i = 0; i < run->writer_count; i++) {
        struct attended *writer = &run->writers[i];
        char *path = allocate_text("%s/%zu", run->folder, i);
        char last[sizeof "\ndone\n"];
        const bool gdb_has_ended = writer->gdb != 0 && system_helper_has_ended(writer->gdb);
        peek(path, true, last, sizeof last);
        if (!writer->is_done && (gdb_has_ended || strcmp(last, "\ndone\n") == 0)) {
            writer->is_done = true;
            read_writer(run, path);
            if (run->side->recording == NULL && run->trace->obstacle == NULL &&
                run->side->event_count <= 2) { /* its first line, and the empty one after */
                run->trace->obstacle = allocate_text("gdb did not attach; it needs to have Python");
            }
        }
        free(path);
    }
    return run->side->recording != NULL || run->trace->obstacle != NULL;
}

static void append_hex(struct bytes *request, logctl_str text) {
    bytes_append(request, ",", 1);
    for (size_t i = 0; i < text.size; i++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", (unsigned char)text.data[i]);
        bytes_append(request, digits, 2);
    }
}

/* The watch begins a tick early, to see where the cell was last recorded from. A hint does not
 * make the request longer, since that would move the program's memory. */
static char *request_for(const struct attendance *run, const char *phase, const uint64_t *hint) {
    const logctl_verdict *verdict = run->trace->verdict;
    const logctl_difference *cell = run->trace->cell;
    const uint64_t step =
        verdict->compared->equal_count > 0 ? verdict->tick - verdict->compared->last_equal : 0;
    const bool is_named = cell->rid.type == LOGCTL_STR;
    char *numbers = allocate_text(
        "LOGCTL_TRACE=%ld,%" PRIu64 ",%" PRIu64 ",%zu,%020" PRIu64 ",%" PRIu64, (long)getpid(),
        step > 0 && step <= run->tick / 2 ? run->tick - 2 * step + 1 : 0, run->tick,
        hint != NULL ? logctl_type_size(cell->key->type) : 0, hint != NULL ? *hint : 0,
        is_named ? 0 : cell->rid.as.bits);
    struct bytes request = {0};
    bytes_append(&request, numbers, strlen(numbers));
    append_hex(&request, is_named ? cell->rid.as.str : str_of(""));
    append_hex(&request, str_of(cell->key->name));
    append_hex(&request, str_of(phase));
    append_hex(&request, str_of(run->folder));
    bytes_append(&request, "", 1);
    free(numbers);
    return request.data;
}

static bool prepare(const struct attendance *run) {
    FILE *file = system_create_folder(run->folder) ? fopen(run->script, "w") : NULL;
    const bool is_written = file != NULL && fputs(trace_gdb_script, file) >= 0;
    return (file != NULL && fclose(file) == 0 && is_written) ||
           cli_refuse("cannot write %s: %s", run->script, strerror(errno));
}

static void explain_silence(const struct check *check, struct attendance *run,
                            const struct trial *trial) {
    char *mark = allocate_text("%s/linked", run->folder);
    if (!trial_has_run(trial)) {
        char *failure = trial_failure(check, trial);
        run->trace->obstacle = allocate_text("when it is traced, the program %s", failure);
        free(failure);
    } else if (access(mark, F_OK) != 0) {
        run->trace->obstacle = allocate_text(
            "tracing needs a program on Linux that records through this release of the library");
    }
    free(mark);
}

static bool run_side(struct check *check, const struct cause *cause, struct traced_cell *trace,
                     size_t side, const uint64_t *hint) {
    const logctl_phase_divergence *phase = trace->verdict->phase;
    const bool has_phase = phase != NULL && phase->name_a != NULL && phase->name_b != NULL &&
                           strcmp(phase->name_a, phase->name_b) == 0;
    struct attendance run = {.trace = trace,
                             .side = &trace->sides[side],
                             .folder = allocate_text("%s/trace", check->folder),
                             .script = allocate_text("%s/trace/watch.py", check->folder),
                             .tick = trace->verdict->tick +
                                     (side == 1 ? (uint64_t)check->options.offset : 0),
                             .occurrence = has_phase ? phase->occurrence : 0};
    char *request = request_for(&run, has_phase ? phase->name : "", hint);
    const struct trial_extras extras = {(char *[]){request, NULL}, attend, &run};
    trace_side_free(run.side);
    const struct trial *trial =
        prepare(&run) ? trial_run(check, cause->sides[side]->setting, NULL, &extras) : NULL;
    for (size_t i = 0; trial != NULL && i <= run.writer_count; i++) { /* it may never close */
        char *path = allocate_text("%s/%zu", run.folder, i);
        read_writer(&run, path);
        free(path);
    }
    if (trial != NULL && trace->obstacle == NULL && run.side->recording == NULL) {
        explain_silence(check, &run, trial);
    }
    if (trial != NULL) {
        trial_discard(trial);
    }
    remove_folder(run.folder);
    free(request);
    free(run.folder);
    free(run.script);
    free(run.writers);
    return trial != NULL;
}

/* A row that is new or has moved is watched in a next run, from where the last one found it. The
 * wait for gdb gives other threads time to allocate, so the first such run may find it elsewhere.
 */
static bool trace_side(struct check *check, const struct cause *cause, struct traced_cell *trace,
                       size_t side) {
    const struct trace_side *found = &trace->sides[side];
    bool ok = trace->obstacle != NULL || run_side(check, cause, trace, side, NULL);
    uint64_t hint = 0;
    for (int try = 1;
         ok && try < TRIES && trace->obstacle == NULL && found->outcome == TRACE_UNWATCHED &&
         !found->has_own_tracer && found->recording->numbers[2] != hint;
         try++) {
        hint = found->recording->numbers[2];
        ok = run_side(check, cause, trace, side, &hint);
    }
    return ok;
}

static const char *why_untraceable(const struct cause *cause) {
    const logctl_verdict *verdict = cause->contrast.verdict;
    if (cause->sides[0]->number == 0 || cause->sides[1]->number == 0) {
        return "the golden run cannot be run again; use --against with the build that made it";
    }
    if (verdict == NULL || verdict->largest == NULL || cause->contrast.by_line) {
        return "no cell of a table differs";
    }
    const bool in_a = verdict->largest->a.present;
    const logctl_key_info *key = in_a ? verdict->largest->key_a : verdict->largest->key_b;
    const logctl_codebook *codebook = logctl_log_codebook((in_a ? verdict->a : verdict->b)->log);
    return logctl_table_at(codebook, key->table)->flags & LOGCTL_EVENTS
               ? "only events differ, and those are not traced"
               : NULL;
}

static bool are_alike(const struct trace_side sides[2]) {
    return sides[0].outcome == TRACE_WATCHED && sides[1].outcome == TRACE_WATCHED &&
           event_value(sides[0].recording) == event_value(sides[1].recording);
}

static bool trace_cause(struct check *check, struct cause *cause) {
    const char *why = why_untraceable(cause);
    struct traced_cell trace = {.verdict = cause->contrast.verdict,
                                .cell = why == NULL ? cause->contrast.verdict->largest : NULL,
                                .obstacle = why == NULL ? NULL : allocate_text("%s", why)};
    bool ok = trace_side(check, cause, &trace, 0);
    for (int try = 0; ok && try < TRIES && (try == 0 || are_alike(trace.sides)); try++) {
        ok = trace_side(check, cause, &trace, 1);
    }
    if (ok) {
        trace_conclude(&trace, &cause->line);
    }
    trace_side_free(&trace.sides[0]);
    trace_side_free(&trace.sides[1]);
    free(trace.obstacle);
    return ok;
}

bool check_trace(struct check *check) {
    bool ok = true;
    for (size_t i = 0; ok && i < check->cause_count; i++) {
        ok = trace_cause(check, &check->causes[i]);
    }
    return ok;
}
