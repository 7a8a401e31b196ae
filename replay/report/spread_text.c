/* The spread as text for people. */
#include "doubts.h"
#include "quote.h"
#include "report.h"
#include "rounding.h"
#include "show.h"
#include "text.h"
#include "verdict.h"

#include <inttypes.h>

enum { WIDEST_NAME = 48 };

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void write_globs(struct output *output, const char *option, const char *const *globs,
                        size_t count, string_writer write) {
    for (size_t i = 0; i < count; i++) {
        output_text(output, i == 0 ? option : ",");
        write(output, str_of(globs[i]));
    }
}

void report_write_scope(struct output *output, const struct report *report, string_writer write) {
    static const char *const kinds[] = {"abs", "rel", "ulp"};
    const logctl_comparison_info *compared = report->spread->compared;
    const logctl_compare_options *options = report->options;
    output_format(output, "Compared %" PRIu64 " tick%s, from %" PRIu64 " to %" PRIu64,
                  compared->tick_count, plural(compared->tick_count), compared->first_tick,
                  compared->last_tick);
    if (options->key_count + options->ignore_count + options->tolerance_count > 0 ||
        options->offset != 0 || report->rids->count > 0) {
        output_text(output, ", with");
    }
    write_globs(output, " --keys ", options->keys, options->key_count, write);
    write_globs(output, " --ignore ", options->ignore, options->ignore_count, write);
    write_globs(output, " --rids ", (const char *const *)report->rids->items, report->rids->count,
                write);
    for (size_t i = 0; i < options->tolerance_count; i++) {
        const logctl_tolerance *tolerance = &options->tolerances[i];
        output_format(output, " --%s ", kinds[tolerance->kind]);
        if (tolerance->keys != NULL) {
            write(output, str_of(tolerance->keys));
            output_char(output, '=');
        }
        output_format(output, "%.15g", tolerance->bound);
    }
    if (options->offset != 0) {
        output_format(output, " --offset %" PRId64, options->offset);
    }
    output_text(output, ".\n");
    rounding_write_text(output, compared, write);
    doubts_write_text(output, report->spread->a, report->spread->b, compared, write);
}

void report_write_verdict(struct output *output, const struct report *report, string_writer write) {
    const logctl_spread *spread = report->spread;
    if (spread->tick_count == 0) {
        output_text(output, spread->reason == LOGCTL_REASON_SPAN
                                ? "The runs differ in span, and in no cell.\n"
                            : spread->a->refusal || spread->b->refusal
                                ? "The runs are the same, in what was recorded.\n"
                                : "The runs are the same.\n");
        return;
    }
    output_format(output, "The runs first differ at tick %" PRIu64, spread->tick);
    verdict_write_phase(output, report->verdict, write);
    output_text(output, ", and ");
    if (spread->last_stretch.converged) {
        output_format(output, "are equal again from tick %" PRIu64 " on.\n",
                      spread->last_stretch.converged_at);
    } else {
        output_format(output, "%s.\n",
                      spread->stretch_count > 1 ? "converge only for a while" : "never converge");
    }
}

static void write_stretches(struct output *output, const logctl_spread *spread) {
    size_t kept = spread->stretches_listed;
    output_format(output, "They differ at %" PRIu64 " tick%s: ", spread->tick_count,
                  plural(spread->tick_count));
    for (size_t i = 0; i < kept; i++) {
        const logctl_stretch *stretch = &spread->stretches[i];
        output_format(output, "%s%" PRIu64, i > 0 ? ", " : "", stretch->from);
        if (stretch->to > stretch->from) {
            output_format(output, " to %" PRIu64, stretch->to);
        }
        if (stretch->converged && spread->stretch_count > 1) {
            output_format(output, " (equal at %" PRIu64 ")", stretch->converged_at);
        }
    }
    if (spread->stretch_count > kept) {
        output_format(output,
                      " and %" PRIu64 " more stretch%s up to tick %" PRIu64 "; --csv lists all",
                      spread->stretch_count - kept, spread->stretch_count - kept > 1 ? "es" : "",
                      spread->last_stretch.to);
    }
    output_text(output, ".\n");
}

static void write_start(struct output *output, const logctl_verdict *verdict, string_writer write) {
    const logctl_difference *cell = verdict->largest;
    const logctl_table_info *table = table_of_key(cell->key, verdict->a->log, verdict->b->log);
    verdict_write_blame(output, verdict, write);
    output_text(output, "Largest error at the start: ");
    if (verdict->largest_error > 0) {
        output_format(output, "%.3g, ", verdict->largest_error);
    }
    output_text(output, "in ");
    write(output, str_of(cell->key->name));
    output_text(output, ", ");
    write(output, str_of(in_grid(table, cell->rid) ? table->name : "rid "));
    write(output, rid_text(table, cell->rid));
    if (cell->label != NULL) {
        output_format(output, " (%s)", cell->label);
    }
    output_text(output, ".\n");
}

static void write_place(struct output *output, uint64_t tick, const logctl_key_info *key,
                        string_writer write) {
    output_format(output, " tick %" PRIu64 ", in ", tick);
    write(output, str_of(key->name));
    output_text(output, ".\n");
}

static void write_errors(struct output *output, const logctl_spread *spread, string_writer write) {
    if (spread->not_finite_key != NULL) {
        output_text(output, "Largest error: not finite (a NaN or an infinity), first at");
        write_place(output, spread->not_finite_tick, spread->not_finite_key, write);
    }
    if (spread->absent_key != NULL) {
        output_text(output, "One run lacks cells that the other has, first at");
        write_place(output, spread->absent_tick, spread->absent_key, write);
    }
    if (spread->max_error > 0) {
        bool is_partial = spread->not_finite_key || spread->absent_key || spread->hashed_count > 0;
        output_format(output, "Largest %s: %.3g, at",
                      is_partial ? "error that can be measured" : "error", spread->max_error);
        write_place(output, spread->max_error_tick, spread->max_error_key, write);
    }
}

void report_write_course(struct output *output, const struct report *report, string_writer write) {
    const logctl_spread *spread = report->spread;
    if (spread->tick_count > 0) {
        if (!verdict_write_pruned(output, report->verdict, report->options->offset)) {
            write_start(output, report->verdict, write);
        }
        verdict_write_cuts(output, report->verdict);
        write_stretches(output, spread);
    }
    if (spread->most_rows > 0) {
        output_format(output, "Most rows affected: %" PRIu64 ", first at tick %" PRIu64 ".\n",
                      spread->most_rows, spread->most_rows_tick);
    }
    write_errors(output, spread, write);
    if (spread->compared->spans_differ) {
        output_format(output,
                      "Only %s covers tick %" PRIu64
                      "; --overlap compares just the ticks that both cover.\n",
                      spread->compared->span_in_a ? "A" : "B", spread->compared->span_tick);
    }
}

static void write_onsets(struct output *output, const logctl_spread *spread) {
    size_t width = strlen("key");
    for (size_t i = 0; i < spread->key_count; i++) {
        size_t size = strlen(spread->keys[i]->key->name);
        width = size > width && size <= WIDEST_NAME ? size : width;
    }
    output_format(output, "\n%-*s %9s %9s %9s %10s %14s%s\n", (int)width, "key", "onset", "last",
                  "ticks", "most rows", "largest error",
                  spread_has_systems(spread) ? "  system" : "");
    for (size_t key = 0; key < spread->key_count; key++) {
        const logctl_key_spread *at = spread->keys[key];
        size_t written = plain_string(output, str_of(at->key->name));
        output_format(output, "%*s %9" PRIu64 " %9" PRIu64 " %9" PRIu64 " %10" PRIu64,
                      written < width ? (int)(width - written) : 0, "", at->onset, at->last_tick,
                      at->tick_count, at->most_cells);
        if (error_has_size(at->max_error, at->unsized)) {
            output_format(output, " %14.3g", at->max_error);
        } else {
            output_format(output, " %14s", unsized_text(at->unsized));
        }
        if (at->key->system != NULL) {
            output_text(output, "  ");
            plain_string(output, str_of(at->key->system));
        }
        output_char(output, '\n');
    }
}

static void write_summary(struct output *output, const struct report *report) {
    const logctl_spread *spread = report->spread;
    run_write_text(output, 'A', spread->a, write_plain);
    output_char(output, '\n');
    run_write_text(output, 'B', spread->b, write_plain);
    output_char(output, '\n');
    report_write_scope(output, report, write_plain);
    report_write_verdict(output, report, write_plain);
    report_write_course(output, report, write_plain);
    if (spread->key_count > 0) {
        write_onsets(output, spread);
    }
}

const struct report_format report_text = {.summary = write_summary};
