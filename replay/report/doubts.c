#include "report.h"

enum { MOST_ROUNDED_KEYS = 8 };

/* ---- Text ----------------------------------------------------------------------------------- */

static void write_run(struct output *output, const char *before, const logctl_run_info *run) {
    static const char *const states[] = {[LOGCTL_WRITER_CLOSED] = "\n",
                                         [LOGCTL_WRITER_LIVE] = ", still being written\n",
                                         [LOGCTL_WRITER_DIED] = ", whose writer died\n"};
    plain_after(output, before, run->name);
    lc_output_format(output, ", ticks %" PRIu64 " to %" PRIu64, run->first_tick, run->last_tick);
    if (run->log == NULL) {
        output_text(output, ", hashes only\n");
        return;
    }
    const logctl_log_info *log = logctl_info(run->log);
    if (log->part_count > 0) {
        lc_output_format(output, ", in %zu part%s", log->part_count, plural(log->part_count));
    }
    if (log->has_trail && log->tick_count == 0) {
        output_text(output, ", the trail only");
    } else if (log->has_trail) {
        lc_output_format(output, ", hashes from %" PRIu64, log->first_hashed_tick);
        if (log->last_hashed_tick > log->last_tick) {
            lc_output_format(output, " to %" PRIu64, log->last_hashed_tick);
        }
    }
    output_text(output, log->is_stale && log->writer == LOGCTL_WRITER_LIVE
                            ? ", an old run that is being replaced\n"
                            : states[log->writer]);
}

void lc_runs_text(struct output *output, const logctl_run_info *a, const logctl_run_info *b) {
    write_run(output, "A: ", a);
    write_run(output, "B: ", b);
}

void lc_compared_text(struct output *output, const logctl_comparison_info *compared) {
    lc_output_format(output, "Compared %" PRIu64 " tick%s, from %" PRIu64 " to %" PRIu64,
                     compared->tick_count, plural(compared->tick_count), compared->first_tick,
                     compared->last_tick);
}

void lc_scope_text(struct output *output, const logctl_comparison_info *compared) {
    output_text(output, compared->keys_chosen ? " in the chosen keys" : "");
    output_text(output, compared->options->rid_count > 0 ? " for the chosen rows" : "");
    output_text(output, compared->options->tolerance_count > 0 ? ", within the tolerances" : "");
}

static void write_step(struct output *output, const char *before, double step) {
    output_text(output, before);
    if (step == 0) {
        output_text(output, "exact");
    } else {
        output_real(output, step);
    }
}

/* Lists the keys whose precision is alike in both logs, or else those whose precision is not. */
static void write_rounded(struct output *output, const logctl_comparison_info *compared, bool alike,
                          const char *heading) {
    for (size_t i = 0, written = 0; i < compared->rounded_count; i++) {
        const logctl_rounded_key *key = compared->rounded[i];
        if ((key->a == key->b) != alike) {
            continue;
        }
        output_text(output, written == 0 ? heading : "");
        if (written++ == MOST_ROUNDED_KEYS) {
            output_text(output, "  ... --json lists all\n");
            break;
        }
        plain_after(output, "  ", key->name);
        write_step(output, alike ? "  " : "  A: ", key->a);
        if (!alike) {
            write_step(output, "  B: ", key->b);
        }
        output_char(output, '\n');
    }
}

void lc_rounding_text(struct output *output, const logctl_comparison_info *compared) {
    write_rounded(
        output, compared, false,
        "The logs differ in precision, so even equal runs differ here; --abs allows for it:\n");
    write_rounded(output, compared, true,
                  "Both logs were rounded, which can hide a smaller difference:\n");
    if (compared->cosmetic_count > 0) {
        lc_output_format(output, "Cosmetic keys left out: %zu; --cosmetic compares them.\n",
                         compared->cosmetic_count);
    }
}

void lc_refusal_text(struct output *output, const char *name, const logctl_log *log) {
    if (log != NULL && logctl_info(log)->refusal != NULL) {
        plain_after(output, "", name);
        output_text(output, " may lack part of its run");
        if (!logctl_info(log)->is_uneven) {
            lc_output_format(output, ": a write was refused in tick %" PRIu64,
                             logctl_info(log)->refusal_tick);
        }
        plain_after(output, ": ", logctl_info(log)->refusal);
        output_char(output, '\n');
    }
}

static bool lost_tick(const logctl_run_info *run, uint64_t tick) {
    logctl_loss loss;
    return run->log != NULL && logctl_find_loss(logctl_log_codebook(run->log), tick, &loss) &&
           loss.first <= tick;
}

static void write_undecided(struct output *output, const logctl_run_info *a,
                            const logctl_run_info *b, const logctl_comparison_info *compared) {
    uint64_t tick = compared->first_undecided;
    bool in_a = lost_tick(a, tick);
    bool in_b = lost_tick(b, tick + (uint64_t)compared->options->offset);
    lc_output_format(output, "They may differ as early as tick %" PRIu64 ", ", tick);
    if (in_a || in_b) {
        lc_output_format(output, "which %s lost to damage",
                         in_a && in_b ? "both"
                         : in_a       ? "A"
                                      : "B");
    } else {
        output_text(output, "where there are only hashes, which cannot tell");
    }
    lc_output_format(output, ". Ticks that could not be compared: %" PRIu64 ".\n",
                     compared->undecided_count);
}

void lc_doubts_text(struct output *output, const logctl_run_info *a, const logctl_run_info *b,
                    const logctl_comparison_info *compared) {
    lc_refusal_text(output, "A", a->log);
    lc_refusal_text(output, "B", b->log);
    if (compared->undecided_count > 0) {
        write_undecided(output, a, b, compared);
    }
    if (compared->rids_not_found > 0) {
        lc_output_format(output, "Chosen rids that name no row in either run: %zu.\n",
                         compared->rids_not_found);
    }
}

/* ---- JSON ----------------------------------------------------------------------------------- */

void lc_reason_json(struct json *json, logctl_reason reason, uint64_t tick) {
    static const char *const names[] = {
        [LOGCTL_REASON_CELLS] = "cells", [LOGCTL_REASON_SPAN] = "span"};
    json_flag(json, "diverged", reason != LOGCTL_REASON_NONE);
    lc_json_text(json, "reason", names[reason]);
    lc_json_uint_if(json, "tick", reason != LOGCTL_REASON_NONE, tick);
}

void lc_refusal_json(struct json *json, const char *name, const logctl_log *log) {
    if (log != NULL && logctl_info(log)->refusal != NULL) {
        json_object(json, NULL);
        lc_json_text(json, "run", name);
        json_uint(json, "tick", logctl_info(log)->refusal_tick);
        lc_json_text(json, "message", logctl_info(log)->refusal);
        lc_json_close(json);
    }
}

static void write_sides(struct json *json, const char *name, bool a, bool b) {
    json_array(json, name);
    if (a) {
        lc_json_text(json, NULL, "a");
    }
    if (b) {
        lc_json_text(json, NULL, "b");
    }
    lc_json_close(json);
}

void lc_doubts_json(struct json *json, const logctl_run_info *a, const logctl_run_info *b,
                    const logctl_comparison_info *compared) {
    lc_json_range_if(json, "compared", true, compared->first_tick, compared->last_tick);
    write_sides(json, "may_be_cut", a->may_be_cut, b->may_be_cut);
    write_sides(json, "unconfirmed", a->is_unconfirmed, b->is_unconfirmed);
    json_array(json, "refused");
    lc_refusal_json(json, "a", a->log);
    lc_refusal_json(json, "b", b->log);
    lc_json_close(json);
    lc_json_uint_if(json, "undecided_from", compared->undecided_count > 0,
                    compared->first_undecided);
    json_uint(json, "rids_not_found", compared->rids_not_found);
    json_array(json, "rounded");
    for (size_t i = 0; i < compared->rounded_count; i++) {
        const logctl_rounded_key *key = compared->rounded[i];
        json_object(json, NULL);
        lc_json_text(json, "key", key->name);
        lc_json_real_if(json, "a", key->a != 0, key->a);
        lc_json_real_if(json, "b", key->b != 0, key->b);
        lc_json_close(json);
    }
    lc_json_close(json);
    json_uint(json, "cosmetic_left_out", compared->cosmetic_count);
}
