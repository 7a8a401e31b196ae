/* Two trials are compared file by file: as tables where append can read both, and else by line. */
#include "check.h"
#include "import_format.h"
#include "run_file.h"
#include "run_input.h"

void contrast_close(struct contrast *contrast) {
    logctl_compare_close(contrast->comparison);
    run_file_close(&contrast->runs[0]);
    run_file_close(&contrast->runs[1]);
    free((void *)contrast->ignore);
    free(contrast->tolerances);
    *contrast = (struct contrast){0};
}

struct piece_pair {
    struct trial *trials[2];
    struct piece *pieces[2];
    bool is_log[2];
    bool is_partial[2];
};

/* The last tick of a partial table may lack rows, and its span says nothing. */
static bool compare(const struct piece_pair *pair, logctl_compare_options options,
                    struct contrast *contrast) {
    const bool is_partial = pair->is_partial[0] || pair->is_partial[1];
    options.overlap |= is_partial;
    const logctl_verdict *verdict = NULL;
    logctl_status status = logctl_compare_open_runs(&contrast->runs[0], &contrast->runs[1],
                                                    &options, &contrast->comparison);
    if (status >= 0) {
        status = logctl_compare_verdict(contrast->comparison, !contrast->by_line, &verdict);
    }
    if (status < 0 || verdict == NULL) {
        return (is_partial && status == LOGCTL_E_RANGE) || library_ok(status);
    }
    contrast->differ = verdict->reason != LOGCTL_REASON_NONE;
    for (size_t i = 0; i < 2; i++) {
        const uint64_t tick = verdict->tick + (i == 1 ? (uint64_t)options.offset : 0);
        contrast->differ &= !pair->is_partial[i] || pair->is_log[i] || contrast->by_line ||
                            tick < (i == 0 ? verdict->a : verdict->b)->last_tick;
    }
    contrast->verdict = verdict;
    return true;
}

static bool matches_a_key(const struct contrast *contrast, const char *glob) {
    bool matches = glob == NULL;
    for (size_t i = 0; i < 2; i++) {
        const logctl_log *log = contrast->runs[i].log;
        const logctl_codebook *codebook = log != NULL ? logctl_log_codebook(log) : NULL;
        matches |= codebook == NULL;
        for (logctl_key key = 0; !matches && key < logctl_key_count(codebook); key++) {
            matches = logctl_key_matches(logctl_key_at(codebook, key), glob);
        }
    }
    return matches;
}

/* For one file of several. What it has no key for is meant for another. */
static void drop_idle_globs(struct contrast *contrast, logctl_compare_options *options) {
    const logctl_compare_options all = *options;
    contrast->ignore = (const char **)allocate(all.ignore_count, sizeof *contrast->ignore);
    contrast->tolerances = allocate(all.tolerance_count, sizeof *contrast->tolerances);
    options->ignore = contrast->ignore;
    options->tolerances = contrast->tolerances;
    options->ignore_count = options->tolerance_count = 0;
    for (size_t i = 0; i < all.ignore_count; i++) {
        if (matches_a_key(contrast, all.ignore[i])) {
            contrast->ignore[options->ignore_count++] = all.ignore[i];
        }
    }
    for (size_t i = 0; i < all.tolerance_count; i++) {
        if (matches_a_key(contrast, all.tolerances[i].keys)) {
            contrast->tolerances[options->tolerance_count++] = all.tolerances[i];
        }
    }
}

static bool compare_tables(struct check *check, const struct piece_pair *pair,
                           struct contrast *contrast) {
    for (size_t i = 0; i < 2; i++) {
        if (pair->pieces[i]->is_no_table ||
            !piece_open_table(check, pair->trials[i], pair->pieces[i], &contrast->runs[i])) {
            pair->pieces[i]->is_no_table = !pair->is_partial[i];
            return false;
        }
    }
    check->options.rid_count = 0;
    if (compare_request_read_rids(&check->request, &check->options, contrast->runs[0].log,
                                  contrast->runs[1].log) != EXIT_OK) {
        return false;
    }
    logctl_compare_options options = check->options;
    if (pair->trials[0]->piece_count > 1) {
        drop_idle_globs(contrast, &options);
    }
    const bool ok = compare(pair, options, contrast);
    const logctl_verdict *verdict = contrast->verdict;
    check->has_refusal |= verdict != NULL && (verdict->a->refusal || verdict->b->refusal);
    return ok;
}

static bool compare_lines(const struct check *check, const struct piece_pair *pair,
                          struct contrast *contrast) {
    contrast->by_line = true;
    return piece_open_lines(check, pair->trials[0], pair->pieces[0], &contrast->runs[0]) &&
           piece_open_lines(check, pair->trials[1], pair->pieces[1], &contrast->runs[1]) &&
           compare(pair, (logctl_compare_options){.size = sizeof(logctl_compare_options)},
                   contrast);
}

/* Whether an option has a meaning only for tables. Lines are then no way out. */
static bool needs_tables(const struct check *check) {
    const logctl_compare_options *options = &check->options;
    return run_input_has_options(&check->reading) || options->key_count > 0 ||
           options->ignore_count > 0 || options->tolerance_count > 0 || options->from > 0 ||
           options->has_to || options->offset != 0 || check->request.rids.count > 0;
}

/* In CSV and JSON Lines every line is the program's result. A simulator's own format has dates and
 * timings around the table, and rows in the order of its ranks. */
static bool is_all_result(const struct piece *piece) {
    return piece->format != NULL && piece->format->has_triples;
}

static bool compare_pieces(struct check *check, struct piece_pair *pair,
                           struct contrast *contrast) {
    for (size_t i = 0; i < 2; i++) {
        pair->is_log[i] = run_input_is_log(pair->pieces[i]->path);
        pair->is_partial[i] = pair->trials[i]->end == TRIAL_PARTIAL;
    }
    const bool has_log = pair->is_log[0] || pair->is_log[1];
    const bool is_partial = pair->is_partial[0] || pair->is_partial[1];
    if (!has_log && pieces_are_alike(pair->pieces[0], pair->pieces[1], pair->is_partial[1])) {
        return true;
    }
    bool ok = false;
    if (has_log || (needs_tables(check) && pair->trials[0]->piece_count == 1)) {
        pair->pieces[0]->is_no_table = pair->pieces[1]->is_no_table = false;
        ok = compare_tables(check, pair, contrast);
    } else {
        struct bytes notes = {0};
        struct bytes *outer = cli_hold_notes(&notes);
        ok = compare_tables(check, pair, contrast);
        cli_hold_notes(outer);
        free(notes.data);
        const bool only_text_differs = ok && !contrast->differ && !is_partial;
        if (only_text_differs && !needs_tables(check) && is_all_result(pair->pieces[0]) &&
            is_all_result(pair->pieces[1])) {
            contrast_close(contrast);
            contrast->has_equal_tables = true;
            ok = compare_lines(check, pair, contrast);
        } else if (only_text_differs) {
            check->text_differs = true;
        } else if (!ok && check_interruption() == 0) {
            contrast_close(contrast);
            /* A table that is cut short may be unreadable until more of it has come. */
            const bool may_be_table = is_partial && !pair->pieces[0]->is_no_table &&
                                      !pair->pieces[1]->is_no_table && !pair->is_partial[0];
            ok = may_be_table || compare_lines(check, pair, contrast);
        }
    }
    contrast->piece = pair->pieces[0];
    return ok;
}

/* Two runs of one file each are compared whatever the files' names. */
static struct piece *counterpart(const struct trial *own, size_t index, const struct trial *other) {
    if (own->piece_count == 1 && other->piece_count == 1 && other->end != TRIAL_PARTIAL &&
        (own->number == 0 || other->number == 0 ||
         own->setting.is_against != other->setting.is_against)) {
        return other->pieces;
    }
    for (size_t i = 0; i < other->piece_count; i++) {
        struct piece *piece = &other->pieces[(index + i) % other->piece_count];
        if (strcmp(piece->name, own->pieces[index].name) == 0 ||
            (own->number == 0 && own->piece_count == 1 && *piece->name == '\0')) {
            return piece;
        }
    }
    return NULL;
}

static void find_lone_piece(const struct trial *own, const struct trial *other, bool in_a,
                            struct contrast *contrast) {
    const bool are_whole = own->end == TRIAL_DONE && other->end == TRIAL_DONE;
    for (size_t i = 0; are_whole && !contrast->differ && i < own->piece_count; i++) {
        if (counterpart(own, i, other) == NULL) {
            *contrast = (struct contrast){true, .piece = &own->pieces[i], .piece_in_a = in_a};
        }
    }
}

/* Of the files that differ, tables come first, and of those the one that differs earliest. */
static bool is_earlier(const struct contrast *next, const struct contrast *best) {
    return !best->differ ||
           (!next->by_line && (best->by_line || next->verdict->tick < best->verdict->tick));
}

static bool compare_piece(struct check *check, struct trial *a, struct trial *b, size_t index,
                          struct contrast *contrast) {
    struct piece_pair pair = {{a, b}, .pieces = {&a->pieces[index], counterpart(a, index, b)}};
    return pair.pieces[1] == NULL || compare_pieces(check, &pair, contrast);
}

bool contrast_open(struct check *check, struct trial *a, struct trial *b,
                   struct contrast *contrast) {
    *contrast = (struct contrast){0};
    if (!trial_has_run(a) || !trial_has_run(b)) {
        /* A trial that was stopped might have failed later on. */
        contrast->differ = trial_has_run(a) != trial_has_run(b);
        return true;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < a->piece_count; i++) {
        struct contrast next = {0};
        ok = compare_piece(check, a, b, i, &next);
        if (ok && next.differ && is_earlier(&next, contrast)) {
            contrast_close(contrast);
            *contrast = next;
        } else {
            contrast_close(&next);
        }
    }
    if (ok) {
        find_lone_piece(a, b, true, contrast);
        find_lone_piece(b, a, false, contrast);
    }
    return ok;
}
