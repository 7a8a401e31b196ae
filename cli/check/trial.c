/* Every trial writes to the same path, so that nothing but the setting tells two of them apart.
 * Afterwards what it wrote is moved to its own folder. */
#include "check.h"
#include "run_input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    WAIT_MS = 20,
    LOOK_MS = 200,    /* between two looks at a running trial, */
    LOOK_SHARE = 10,  /* which take no more than one part in this many of the time */
    SETTLE_MS = 1000, /* a divergence that lasts this long is no misprediction */
    FIRST_LIMIT_S = 3600,
    LEAST_LIMIT_S = 60,
    LIMIT_FACTOR = 30,
    TAIL_BYTES = 2048,
    TAIL_LINES = 10,
    COPY_BYTES = 64 << 10,
};

int check_interruption(void) {
    return system_interruption() != 0 ? system_interruption() : source_is_stopped() ? 130 : 0;
}

/* ---- The command ---------------------------------------------------------------------------- */

struct plan {
    struct system_launch launch;
    struct word_list words, variables;
    bool has_path; /* or else the run is its standard output */
};

static void put_in_bytes(void *bytes, const char *text, size_t size) {
    bytes_append(bytes, text, size);
}

static void add_copies(struct word_list *list, const char *const *words) {
    for (; words != NULL && *words != NULL; words++) {
        word_list_add(list, allocate_text("%s", *words));
    }
}

static void plan_make(struct plan *plan, const struct check *check, struct setting setting,
                      const char *path, const struct trial_extras *extras) {
    static char *none[] = {NULL};
    char *const *command =
        setting.is_against ? (char *[]){(char *)check->against, NULL} : check->command;
    *plan = (struct plan){.has_path = words_mention(command, "{}")};
    struct bytes quoted = {0};
    if (setting.is_against) {
        add_copies(&plan->words, system_shell);
        system_show_word(path, put_in_bytes, &quoted);
        bytes_append(&quoted, "", 1);
    }
    for (char *const *word = command; *word != NULL; word++) {
        word_list_add(&plan->words, conditions_fill(&check->conditions, setting, *word,
                                                    quoted.data ? quoted.data : path));
    }
    free(quoted.data);
    conditions_apply(&check->conditions, setting, command, &plan->launch, &plan->variables);
    add_copies(&plan->variables, extras ? (const char *const *)extras->variables : NULL);
    plan->launch.words = plan->words.items;
    plan->launch.variables = plan->variables.count > 0 ? plan->variables.items : none;
    plan->launch.output = plan->has_path ? NULL : path;
    plan->launch.fresh = plan->has_path ? path : NULL;
    plan->launch.folder =
        words_mention(command, "{}/") || words_mention(command, "{}\\") ? path : NULL;
}

static void plan_free(struct plan *plan) {
    word_list_free(&plan->words);
    word_list_free(&plan->variables);
}

char *trial_command(const struct check *check, struct setting setting, const char *path) {
    struct plan plan;
    struct bytes text = {0};
    plan_make(&plan, check, setting, path, NULL);
    system_show_launch(&plan.launch, put_in_bytes, &text);
    bytes_append(&text, "", 1);
    plan_free(&plan);
    return text.data;
}

/* ---- Watching it run ------------------------------------------------------------------------ */

/* In seconds. Once the program's pace is known, a run that takes far longer is taken to hang. */
static uint64_t time_limit(const struct check *check, const struct trial *trial) {
    int64_t longest_ms = -1;
    for (const struct trial *other = trial->earlier; other != NULL; other = other->earlier) {
        if (other->end == TRIAL_DONE && other->number > 0 && other->took_ms > longest_ms &&
            other->setting.is_against == trial->setting.is_against) {
            longest_ms = other->took_ms;
        }
    }
    return check->timeout.given ? check->timeout.value
           : longest_ms < 0     ? FIRST_LIMIT_S
                                : LEAST_LIMIT_S + (uint64_t)longest_ms * LIMIT_FACTOR / 1000;
}

struct glimpse {
    int64_t since_ms; /* 0 if there is none */
    uint64_t tick, hash;
};

/* A log may still be rewound, so the same divergence must be seen for a while. */
static bool has_diverged(struct check *check, struct trial *reference, struct trial *trial,
                         struct glimpse *seen) {
    struct bytes notes = {0};
    struct bytes *outer = cli_hold_notes(&notes);
    struct contrast contrast = {0};
    struct glimpse now = {0};
    if (pieces_find(trial) && contrast_open(check, reference, trial, &contrast) &&
        contrast.differ && contrast.verdict != NULL && !contrast.verdict->b->is_unconfirmed) {
        now = (struct glimpse){cli_now_ms(), contrast.verdict->tick,
                               contrast.verdict->divergence->hash_b};
    }
    contrast_close(&contrast);
    cli_hold_notes(outer);
    free(notes.data);
    if (now.since_ms == 0 || seen->since_ms == 0 || now.tick != seen->tick ||
        now.hash != seen->hash) {
        *seen = now;
    }
    return now.since_ms - seen->since_ms >= SETTLE_MS;
}

static enum trial_end watch(struct check *check, struct trial *trial, struct trial *reference,
                            const struct trial_extras *extras) {
    const int64_t start_ms = cli_now_ms();
    const uint64_t limit = time_limit(check, trial);
    char *setting = conditions_describe(&check->conditions, trial->setting);
    struct glimpse seen = {0};
    enum trial_end end = TRIAL_PARTIAL;
    for (int64_t look_ms = start_ms + LOOK_MS; check_interruption() == 0;) {
        const bool has_ended = system_process_wait(WAIT_MS, &trial->ending);
        const int64_t now_ms = cli_now_ms();
        trial->took_ms = now_ms - start_ms;
        if (has_ended || (uint64_t)trial->took_ms / 1000 >= limit) {
            end = !has_ended ? TRIAL_HUNG : trial->ending.status != 0 ? TRIAL_FAILED : TRIAL_DONE;
            break;
        }
        cli_progress_line("run %u, %.50s, %" PRId64 " s", trial->number, setting,
                          trial->took_ms / 1000);
        if (extras != NULL && extras->attend(extras->context)) {
            break;
        }
        if (reference != NULL && now_ms >= look_ms) {
            if (has_diverged(check, reference, trial, &seen)) {
                break;
            }
            look_ms = cli_now_ms() + LOOK_MS + (cli_now_ms() - now_ms) * LOOK_SHARE;
        }
    }
    free(setting);
    return end;
}

static struct trial *trial_add(struct check *check, unsigned number) {
    struct trial *trial = allocate(1, sizeof *trial);
    *trial = (struct trial){.number = number,
                            .folder = allocate_text("%s/%u", check->folder, number),
                            .messages = allocate_text("%s/%u/messages.txt", check->folder, number),
                            .earlier = check->latest};
    check->latest = trial;
    return system_create_folder(trial->folder) ||
                   cli_refuse("cannot make %s: %s", trial->folder, strerror(errno))
               ? trial
               : NULL;
}

static bool start(struct check *check, struct trial *trial, const char *stage,
                  const struct trial_extras *extras) {
    struct plan plan;
    plan_make(&plan, check, trial->setting, trial->path, extras);
    trial->is_printed = !plan.has_path;
    plan.launch.errors = trial->messages;
    plan.launch.output = plan.has_path ? trial->messages : trial->path;
    bool ok = (system_create_folder(stage) &&
               (plan.launch.folder == NULL || system_create_folder(plan.launch.folder))) ||
              cli_refuse("cannot make %s: %s", stage, strerror(errno));
    if (ok && !system_process_start(&plan.launch)) {
        ok = cli_refuse("cannot run %s: %s%s", plan.words.items[0], strerror(errno),
                        strchr(plan.words.items[0], ' ')
                            ? "; give the command as separate words, or after sh -c"
                            : "");
    }
    plan_free(&plan);
    return ok;
}

static bool copy_file(const char *from, const char *to) {
    static char block[COPY_BYTES];
    FILE *source = fopen(from, "rb");
    FILE *copy = source != NULL ? fopen(to, "wb") : NULL;
    bool ok = copy != NULL;
    for (size_t size; ok && (size = fread(block, 1, sizeof block, source)) > 0;) {
        ok = fwrite(block, 1, size, copy) == size;
    }
    ok &= copy != NULL && fclose(copy) == 0 && !ferror(source);
    if (source != NULL) {
        fclose(source);
    }
    return ok || cli_refuse("cannot copy %s to %s: %s", from, to, strerror(errno));
}

/* The logs of a folder, which are one piece. */
struct folder_copy {
    const char *from, *to;
    bool has_link, ok;
};

/* Only looks for links while there is nowhere to copy to. */
static void copy_part(void *context, const char *name, bool is_folder) {
    struct folder_copy *copy = context;
    char *from = allocate_text("%s%s%s", copy->from,
                               copy->from[strlen(copy->from) - 1] == '/' ? "" : "/", name);
    if (!is_folder && copy->to == NULL) {
        copy->has_link |= system_is_linked(from) && run_input_is_log(from);
    } else if (!is_folder && run_input_is_log(from)) {
        char *to = allocate_text("%s/%s", copy->to, name);
        copy->ok = copy->ok && copy_file(from, to);
        free(to);
    }
    free(from);
}

/* A link leads to a file that the next run may write again, so a copy takes its place. */
static bool detach(const struct trial *trial, struct piece *piece) {
    char *link = piece->path;
    struct folder_copy copy = {.from = link};
    const bool is_folder = system_list_folder(link, copy_part, &copy);
    if (!(is_folder ? copy.has_link : system_is_linked(link))) {
        return true;
    }
    copy.to = piece->path =
        allocate_text("%s/%zu.copy", trial->folder, (size_t)(piece - trial->pieces) + 1);
    copy.ok = !is_folder ? copy_file(link, copy.to)
                         : system_create_folder(copy.to) ||
                               cli_refuse("cannot make %s: %s", copy.to, strerror(errno));
    if (is_folder) {
        system_list_folder(link, copy_part, &copy);
    }
    free(link);
    return copy.ok;
}

struct trial *trial_run(struct check *check, struct setting setting, struct trial *reference,
                        const struct trial_extras *extras) {
    struct trial *trial = check_interruption() ? NULL : trial_add(check, ++check->trial_count);
    if (trial == NULL) {
        return NULL;
    }
    char *stage = allocate_text("%s/out", check->folder);
    char *kept = allocate_text("%s/out", trial->folder);
    trial->setting = setting;
    trial->end = TRIAL_PARTIAL;
    trial->path = allocate_text("%s/run", stage);
    bool ok = start(check, trial, stage, extras);
    if (ok) {
        const bool can_stop = reference && trial_has_run(reference) && !check->reading.text.rewind;
        trial->end = watch(check, trial, can_stop ? reference : NULL, extras);
        system_process_end();
        ok =
            check_interruption() == 0 &&
            (!trial->ending.missed_input ||
             cli_refuse("the command reads standard input, but a pipe cannot be read once for each "
                        "run; save the input and give it with < FILE, or give < /dev/null")) &&
            (rename(stage, kept) == 0 || cli_refuse("cannot move %s: %s", stage, strerror(errno)));
    }
    remove_folder(stage);
    free(trial->path);
    trial->path = allocate_text("%s/run", kept);
    if (!pieces_find(trial) && trial->end == TRIAL_DONE) {
        trial->end = TRIAL_EMPTY;
    }
    for (size_t i = 0; ok && i < trial->piece_count; i++) {
        ok = detach(trial, &trial->pieces[i]);
    }
    free(stage);
    free(kept);
    return ok ? trial : NULL;
}

struct trial *trial_of_golden(struct check *check) {
    if (access(check->golden, R_OK) != 0) {
        cli_note("--golden: %s: %s", check->golden, strerror(errno));
        return NULL;
    }
    struct trial *trial = trial_add(check, 0);
    if (trial == NULL) {
        return NULL;
    }
    trial->path = allocate_text("%s", check->golden);
    return pieces_find(trial) || cli_refuse("--golden: %s is empty", check->golden) ? trial : NULL;
}

/* ---- Afterwards ----------------------------------------------------------------------------- */

char *trial_failure(const struct check *check, const struct trial *trial) {
    if (trial->end == TRIAL_HUNG) {
        return allocate_text("does not end within %" PRIu64 " s (--timeout sets that)",
                             time_limit(check, trial));
    }
    if (trial->end == TRIAL_EMPTY) {
        return allocate_text(!trial->is_printed
                                 ? "leaves no run at the path that stands for {}"
                                 : "prints nothing (if it writes a file, put {} for its name)");
    }
    return trial->ending.crash ? allocate_text("crashes (%s)", trial->ending.crash)
                               : allocate_text("exits with status %d", trial->ending.status);
}

static char *tail_of(const char *path) {
    char text[TAIL_BYTES];
    struct system_file about;
    const int fd = open(path, O_RDONLY);
    ptrdiff_t end = 0;
    if (fd >= 0) {
        end = system_describe(fd, &about)
                  ? system_read_at(fd, text, sizeof text,
                                   about.size > TAIL_BYTES ? about.size - TAIL_BYTES : 0)
                  : 0;
        close(fd);
    }
    while (end > 0 && (text[end - 1] == '\n' || text[end - 1] == '\r')) {
        end--;
    }
    ptrdiff_t at = end = end > 0 ? end : 0;
    for (int lines = 0; at > 0 && text[at - 1] != '\0'; at--) {
        if (text[at - 1] == '\n' && ++lines == TAIL_LINES) {
            break;
        }
    }
    return allocate_copy(text + at, (size_t)(end - at));
}

char *trial_last_output(const struct trial *trial) {
    char *messages = tail_of(trial->messages);
    if (*messages != '\0' || !trial->is_printed) {
        return messages;
    }
    free(messages);
    return tail_of(trial->path);
}

void trial_discard(const struct trial *trial) {
    remove_folder(trial->folder);
}

void trials_free(struct check *check) {
    for (struct trial *trial; (trial = check->latest) != NULL; free(trial)) {
        bool is_evidence = false;
        for (size_t i = 0; i < check->cause_count; i++) {
            is_evidence |= check->causes[i].sides[0] == trial || check->causes[i].sides[1] == trial;
        }
        if (!is_evidence) {
            trial_discard(trial);
        }
        check->latest = trial->earlier;
        pieces_free(trial);
        free(trial->folder);
        free(trial->path);
        free(trial->messages);
    }
}
