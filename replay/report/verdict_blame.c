/* The sentences that blame a system, which bisect and diff share. */
#include "quote.h"
#include "text.h"
#include "verdict.h"

static void write_name(struct output *output, const char *before, const char *name,
                       string_writer write) {
    output_text(output, before);
    write(output, str_of(name));
}

void verdict_write_phase(struct output *output, const logctl_verdict *verdict,
                         string_writer write) {
    if (verdict->phase != NULL && verdict->phase->name != NULL) {
        write_name(output, ", after ", verdict->phase->name, write);
    } else if (verdict->phase != NULL) {
        output_text(output, ", in the writes after its last phase");
    }
}

static void write_proof(struct output *output, const logctl_phase_divergence *phase,
                        string_writer write) {
    if (phase->name != NULL) {
        write_name(output, "The system to blame is ", phase->name, write);
    } else {
        output_text(output, "The code to blame is outside any phase");
    }
    if ((phase->name_a == NULL) != (phase->name_b == NULL)) {
        output_format(output, ", in a phase that only %s has", phase->name_a ? "A" : "B");
    }
    if (phase->previous != NULL) {
        write_name(output, ": the runs are equal after ", phase->previous, write);
    } else {
        output_text(output, ", the tick's first phase");
    }
    output_text(output, ".\n");
}

static void write_mismatch(struct output *output, const logctl_phase_divergence *phase,
                           string_writer write) {
    write_name(output, "Blaming ", phase->name, write);
    output_text(output, " is a guess, since the runs' phases do not match: ");
    if (phase->name_a != NULL && phase->name_b != NULL) {
        write_name(output, "where A ran ", phase->name_a, write);
        write_name(output, ", B ran ", phase->name_b, write);
    } else {
        output_format(output, "only %s ran it there", phase->name_a ? "A" : "B");
    }
    output_text(output, ".\n");
}

static void write_scratch(struct output *output, const logctl_phase_divergence *phase,
                          string_writer write) {
    write_name(output, "Blaming ", phase->name ? phase->name : "the code outside any phase", write);
    output_text(output, " is a guess: the difference that lasts begins there, but the runs\n");
    write_name(output, "already differ after ",
               phase->scratch_phase ? phase->scratch_phase : "the other's last phase", write);
    write_name(output, ", in ", phase->scratch_key->name, write);
    output_text(output, ". That heals within the tick, yet may be the cause.\n"
                        "If it cannot be, --ignore that key.\n");
}

void verdict_write_cuts(struct output *output, const logctl_verdict *verdict) {
    const logctl_cut *const cuts[] = {verdict->cut_a, verdict->cut_b};
    for (size_t side = 0; side < 2; side++) {
        if (cuts[side] != NULL) {
            output_format(output, "Tick %" PRIu64 " of %c may be cut short: its input ended %s.\n",
                          cuts[side]->tick, "AB"[side],
                          cuts[side] -> inside_line ? "inside a line"
                                                    : "there, so rows may be missing");
        }
        if ((side ? verdict->b : verdict->a)->is_unconfirmed) {
            output_format(output,
                          "In %c that tick may be a misprediction: it was stored while a rollback "
                          "could still reach it.\n",
                          "AB"[side]);
        }
    }
}

void verdict_write_blame(struct output *output, const logctl_verdict *verdict,
                         string_writer write) {
    static const char *const reasons[] = {
        [LOGCTL_BLAME_NO_PHASES] = "other systems may write them too. Record phases to be sure",
        [LOGCTL_BLAME_ONE_SIDED] = "only one run has phases in this tick",
        [LOGCTL_BLAME_UNRECORDED] = "only one run recorded this tick",
        [LOGCTL_BLAME_EARLIER] = ("the cause may be earlier, and in any system.\nThis tick is a "
                                  "log's first, follows a gap, or began with the runs unequal")};
    if (verdict->blame == LOGCTL_BLAME_SCRATCH) {
        write_scratch(output, verdict->phase, write);
    } else if (verdict->phase != NULL) {
        (verdict->blame == LOGCTL_BLAME_PHASE ? write_proof
                                              : write_mismatch)(output, verdict->phase, write);
    } else if (verdict->system != NULL) {
        write_name(output, "The earliest system whose keys differ is ", verdict->system, write);
        output_format(output, ".\nThat blame is a guess: %s.\n", reasons[verdict->blame]);
    } else if (verdict->blame != LOGCTL_BLAME_NO_PHASES) {
        output_format(output, "No phase can be blamed: %s.\n", reasons[verdict->blame]);
    }
}
