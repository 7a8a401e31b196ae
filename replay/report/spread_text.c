/* The spread as text for people. */
#include "report.h"

enum { WIDEST_NAME = 48 };

static void write_scope(struct output *output, const logctl_spread *spread) {
    const logctl_comparison_info *compared = spread->compared;
    const logctl_compare_options *options = compared->options;
    lc_compared_text(output, compared);
    if (options->key_count + options->ignore_count + options->tolerance_count > 0 ||
        options->offset != 0 || options->rid_count > 0) {
        output_text(output, ", with");
    }
    lc_options_text(output, options, false);
    output_text(output, ".\n");
    lc_rounding_text(output, compared);
    lc_doubts_text(output, spread->a, spread->b, compared);
}

static void write_outcome(struct output *output, const logctl_spread *spread,
                          const logctl_verdict *first) {
    if (spread->tick_count == 0) {
        output_text(output, spread->reason == LOGCTL_REASON_SPAN
                                ? "The runs differ in span, and in no cell.\n"
                            : spread->a->refusal || spread->b->refusal
                                ? "The runs are the same, in what was recorded.\n"
                                : "The runs are the same.\n");
        return;
    }
    lc_output_format(output, "The runs first differ at tick %" PRIu64, spread->tick);
    lc_phase_text(output, first);
    output_text(output, ", and ");
    if (spread->last_stretch.converged) {
        lc_output_format(output, "are equal again from tick %" PRIu64 " on.\n",
                         spread->last_stretch.converged_at);
    } else {
        lc_output_format(output, "%s.\n",
                         spread->stretch_count > 1 ? "converge only for a while"
                                                   : "never converge");
    }
}

static void write_stretches(struct output *output, const logctl_spread *spread) {
    size_t kept = spread->stretches_listed;
    lc_output_format(output, "They differ at %" PRIu64 " tick%s: ", spread->tick_count,
                     plural(spread->tick_count));
    for (size_t i = 0; i < kept; i++) {
        const logctl_stretch *stretch = &spread->stretches[i];
        lc_output_format(output, "%s%" PRIu64, i > 0 ? ", " : "", stretch->from);
        if (stretch->to > stretch->from) {
            lc_output_format(output, " to %" PRIu64, stretch->to);
        }
        if (stretch->converged && spread->stretch_count > 1) {
            lc_output_format(output, " (equal at %" PRIu64 ")", stretch->converged_at);
        }
    }
    if (spread->stretch_count > kept) {
        lc_output_format(output,
                         " and %" PRIu64 " more stretch%s up to tick %" PRIu64 "; --csv lists all",
                         spread->stretch_count - kept, spread->stretch_count - kept > 1 ? "es" : "",
                         spread->last_stretch.to);
    }
    output_text(output, ".\n");
}

static void write_start(struct output *output, const logctl_verdict *verdict) {
    const logctl_difference *cell = verdict->largest;
    lc_blame_text(output, verdict);
    output_text(output, verdict->largest_error > 0 ? "Largest error at the start: "
                                                   : "At the start they differ ");
    if (verdict->largest_error > 0) {
        lc_output_rounded(output, "", 0, 3, verdict->largest_error);
        output_text(output, ", ");
    }
    plain_after(output, "in ", cell->key->name);
    output_text(output, ", ");
    lc_show_row(output, table_of(verdict, cell), cell->rid, false);
    if (cell->label != NULL) {
        lc_output_format(output, " (%s)", cell->label);
    }
    output_text(output, ".\n");
}

static void write_place(struct output *output, uint64_t tick, const logctl_key_info *key) {
    lc_output_format(output, " tick %" PRIu64 ", in ", tick);
    plain_string(output, str_of(key->name));
    output_text(output, ".\n");
}

static void write_errors(struct output *output, const logctl_spread *spread) {
    if (spread->not_finite_key != NULL) {
        output_text(output, "Largest error: not finite (a NaN or an infinity), first at");
        write_place(output, spread->not_finite_tick, spread->not_finite_key);
    }
    if (spread->absent_key != NULL) {
        output_text(output, "One run lacks cells that the other has, first at");
        write_place(output, spread->absent_tick, spread->absent_key);
    }
    if (spread->max_error > 0) {
        bool is_partial = spread->not_finite_key || spread->absent_key || spread->hashed_count > 0;
        lc_output_rounded(
            output, is_partial ? "Largest error that can be measured: " : "Largest error: ", 0, 3,
            spread->max_error);
        output_text(output, ", at");
        write_place(output, spread->max_error_tick, spread->max_error_key);
    }
}

static void write_course(struct output *output, const logctl_spread *spread,
                         const logctl_verdict *first) {
    if (spread->tick_count > 0) {
        if (!lc_pruned_text(output, first) && first->largest != NULL) {
            write_start(output, first);
        }
        lc_cuts_text(output, first);
        write_stretches(output, spread);
    }
    if (spread->most_rows > 0) {
        lc_output_format(output, "Most rows affected: %" PRIu64 ", first at tick %" PRIu64 ".\n",
                         spread->most_rows, spread->most_rows_tick);
    }
    write_errors(output, spread);
    if (spread->compared->spans_differ) {
        lc_output_format(output,
                         "Only %s covers tick %" PRIu64
                         "; --overlap compares just the ticks that both cover.\n",
                         spread->compared->span_in_a ? "A" : "B", spread->compared->span_tick);
    }
}

static size_t names_width(const logctl_spread *spread) {
    size_t width = strlen("key");
    for (size_t i = 0; i < spread->key_count; i++) {
        size_t size = strlen(spread->keys[i]->key->name);
        width = size > width && size <= WIDEST_NAME ? size : width;
    }
    return width;
}

static void write_name(struct output *output, const logctl_key_spread *key, size_t width) {
    size_t written = plain_string(output, str_of(key->key->name));
    lc_output_format(output, "%*s", written < width ? (int)(width - written) : 0, "");
}

static void write_sizes(struct output *output, const logctl_spread *spread, size_t width) {
    for (size_t key = 0, written = 0; key < spread->key_count; key++) {
        const logctl_key_spread *at = spread->keys[key];
        if (!error_has_size(at->max_error, at->unsized)) {
            continue;
        }
        if (written++ == 0) {
            lc_output_format(output, "\n%-*s %19s %9s\n", (int)width, "key", "relative error",
                             "RMS error");
        }
        write_name(output, at, width);
        lc_output_rounded(output, " ", 19, 3, at->rel_error);
        lc_output_rounded(output, " ", 9, 3, at->rms_error);
        output_char(output, '\n');
    }
}

static void write_onsets(struct output *output, const logctl_spread *spread, size_t width) {
    bool has_systems = false;
    for (size_t i = 0; i < spread->key_count; i++) {
        has_systems |= spread->keys[i]->key->system != NULL;
    }
    lc_output_format(output, "\n%-*s %9s %9s %9s %10s %14s%s\n", (int)width, "key", "onset", "last",
                     "ticks", "most rows", "largest error", has_systems ? "  system" : "");
    for (size_t key = 0; key < spread->key_count; key++) {
        const logctl_key_spread *at = spread->keys[key];
        write_name(output, at, width);
        lc_output_format(output, " %9" PRIu64 " %9" PRIu64 " %9" PRIu64 " %10" PRIu64, at->onset,
                         at->last_tick, at->tick_count, at->most_cells);
        if (error_has_size(at->max_error, at->unsized)) {
            lc_output_rounded(output, " ", 14, 3, at->max_error);
        } else {
            lc_output_format(output, " %14s",
                             at->unsized & LOGCTL_NOT_FINITE ? "not finite"
                             : at->unsized & LOGCTL_ABSENT   ? "absent"
                                                             : "-");
        }
        if (at->key->system != NULL) {
            plain_after(output, "  ", at->key->system);
        }
        output_char(output, '\n');
    }
}

void lc_spread_text(struct output *output, const logctl_spread *spread,
                    const logctl_verdict *first) {
    lc_runs_text(output, spread->a, spread->b);
    write_scope(output, spread);
    write_outcome(output, spread, first);
    write_course(output, spread, first);
    if (spread->key_count > 0) {
        write_sizes(output, spread, names_width(spread));
        write_onsets(output, spread, names_width(spread));
    }
}
