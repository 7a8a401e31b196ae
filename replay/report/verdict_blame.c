/* The sentences on blame and on the first tick that differs, which a verdict and a spread share. */
#include "report.h"

void lc_pass_text(struct output *output, size_t occurrence, size_t occurrences) {
    if (occurrences > 1) {
        lc_output_format(output, " (pass %zu of %zu)", occurrence, occurrences);
    }
}

void lc_phase_text(struct output *output, const logctl_verdict *verdict) {
    if (verdict->phase != NULL && verdict->phase->name != NULL) {
        plain_after(output, ", after ", verdict->phase->name);
        lc_pass_text(output, verdict->phase->occurrence, verdict->phase->occurrences);
    } else if (verdict->phase != NULL) {
        output_text(output, ", in the writes after its last phase");
    }
}

static void write_proof(struct output *output, const logctl_verdict *verdict) {
    const logctl_phase_divergence *phase = verdict->phase;
    if (phase->name != NULL) {
        plain_after(output, "The system to blame is ", phase->name);
    } else {
        output_text(output, "The code to blame is outside any phase");
    }
    if ((phase->name_a == NULL) != (phase->name_b == NULL)) {
        lc_output_format(output, ", in a phase that only %s has", phase->name_a ? "A" : "B");
    }
    if (phase->previous != NULL) {
        plain_after(output, ": the runs are equal after ", phase->previous);
        if (phase->name != NULL && phase->occurrence > 1 &&
            strcmp(phase->previous, phase->name) == 0) {
            lc_output_format(output, " (pass %zu)", phase->occurrence - 1);
        }
        lc_scope_text(output, verdict->compared);
    } else {
        output_text(output, ", the tick's first phase");
    }
    output_text(output, ".\n");
}

static void write_mismatch(struct output *output, const logctl_phase_divergence *phase) {
    plain_after(output, "Blaming ", phase->name);
    output_text(output, " is a guess, since the runs' phases do not match: ");
    if (phase->name_a != NULL && phase->name_b != NULL) {
        plain_after(output, "where A ran ", phase->name_a);
        plain_after(output, ", B ran ", phase->name_b);
    } else {
        lc_output_format(output, "only %s ran it there", phase->name_a ? "A" : "B");
    }
    output_text(output, ".\n");
}

static void write_scratch(struct output *output, const logctl_phase_divergence *phase) {
    plain_after(output, "Blaming ", phase->name ? phase->name : "the code outside any phase");
    output_text(output, " is a guess: the difference that lasts begins there, but the runs\n");
    plain_after(output, "already differ after ",
                phase->scratch_phase ? phase->scratch_phase : "the other's last phase");
    plain_after(output, ", in ", phase->scratch_key->name);
    output_text(output, ". That heals within the tick, yet may be the cause.\n"
                        "If it cannot be, --ignore that key.\n");
}

void lc_cuts_text(struct output *output, const logctl_verdict *verdict) {
    const logctl_cut *const cuts[] = {verdict->cut_a, verdict->cut_b};
    for (size_t side = 0; side < 2; side++) {
        if (cuts[side] != NULL) {
            lc_output_format(
                output, "Tick %" PRIu64 " of %c may be cut short: its input ended %s.\n",
                cuts[side]->tick, "AB"[side],
                cuts[side] -> inside_line ? "inside a line" : "there, so rows may be missing");
        }
        if ((side ? verdict->b : verdict->a)->is_unconfirmed) {
            lc_output_format(
                output,
                "In %c that tick may be a misprediction: it was stored while a rollback "
                "could still reach it.\n",
                "AB"[side]);
        }
    }
}

void lc_blame_text(struct output *output, const logctl_verdict *verdict) {
    static const char *const reasons[] = {
        [LOGCTL_BLAME_NO_PHASES] = "other systems may write them too. Record phases to be sure",
        [LOGCTL_BLAME_ONE_SIDED] = "only one run has phases in this tick",
        [LOGCTL_BLAME_UNRECORDED] = "only one run recorded this tick",
        [LOGCTL_BLAME_EARLIER] = ("the cause may be earlier, and in any system.\nThis tick is a "
                                  "log's first, follows a gap, or began with the runs unequal")};
    if (verdict->blame == LOGCTL_BLAME_SCRATCH) {
        write_scratch(output, verdict->phase);
    } else if (verdict->blame == LOGCTL_BLAME_PHASE) {
        write_proof(output, verdict);
    } else if (verdict->phase != NULL) {
        write_mismatch(output, verdict->phase);
    } else if (verdict->system != NULL) {
        plain_after(output, "The earliest system whose keys differ is ", verdict->system);
        lc_output_format(output, ".\nThat blame is a guess: %s.\n", reasons[verdict->blame]);
    } else if (verdict->blame != LOGCTL_BLAME_NO_PHASES) {
        lc_output_format(output, "No phase can be blamed: %s.\n", reasons[verdict->blame]);
    }
}

static uint64_t shift_of(const logctl_verdict *verdict, size_t side) {
    return side ? (uint64_t)verdict->compared->options->offset : 0;
}

bool lc_lacks_cells(const logctl_verdict *verdict, size_t side, uint64_t tick) {
    const logctl_log *log = (side ? verdict->b : verdict->a)->log;
    const logctl_log_info *info = log ? logctl_info(log) : NULL;
    tick += shift_of(verdict, side);
    return info != NULL &&
           (info->tick_count == 0 || tick < info->first_tick || tick > info->last_tick);
}

bool lc_pruned_text(struct output *output, const logctl_verdict *verdict) {
    const logctl_run_info *runs[] = {verdict->a, verdict->b};
    uint64_t from = 0;
    bool is_gone = false;
    for (size_t side = 0; side < 2; side++) {
        const uint64_t first = runs[side]->first_tick - shift_of(verdict, side);
        if (!lc_lacks_cells(verdict, side, verdict->tick)) {
            continue;
        }
        is_gone = true;
        lc_output_format(output, "The cells of that tick are gone from %c", "AB"[side]);
        if (verdict->tick < first) {
            lc_output_format(output, ", which has only hashes before tick %" PRIu64,
                             runs[side]->first_tick);
            from = first > from ? first : from;
        }
        output_text(output, ".\n");
    }
    if (from > 0 && !lc_lacks_cells(verdict, 0, from) && !lc_lacks_cells(verdict, 1, from)) {
        lc_output_format(output, "--from %" PRIu64 " shows the cells that still differ.\n", from);
    }
    return is_gone;
}

void lc_rerun_text(struct output *output, const logctl_verdict *verdict) {
    const bool lacks[] = {lc_lacks_cells(verdict, 0, verdict->tick),
                          lc_lacks_cells(verdict, 1, verdict->tick)};
    const bool are_alike = lacks[0] && lacks[1] && shift_of(verdict, 1) == 0;
    for (size_t side = 0; side < (are_alike ? 1U : 2U); side++) {
        if (lacks[side]) {
            lc_output_format(output,
                             "Next, replay %s into a new log, keeping the cells of that tick, and "
                             "bisect again with --overlap:\n  LOGCTL_KEEP_UNTIL=%" PRIu64
                             " YOUR_REPLAY\n",
                             are_alike ? "each run"
                             : side    ? "B"
                                       : "A",
                             verdict->tick + shift_of(verdict, side));
        }
    }
}
