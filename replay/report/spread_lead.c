/* The lines that lead a spread's text: how the error grows, what that suggests, and what to run. */
#include "report.h"

/* The bisect that finds the jump, or without one, the first tick that differs. */
static void write_command(struct output *output, const logctl_spread *spread,
                          const logctl_jump *jump) {
    logctl_compare_options options = *spread->compared->options;
    if (jump != NULL) {
        options.keys = &jump->glob;
        options.key_count = 1;
        options.ignore_count = 0;
    }
    lc_command_text(output, "bisect", spread->a, spread->b, &options);
    if (jump != NULL) {
        const char *glob = options.tolerance_count > 0 ? jump->glob : NULL;
        lc_tolerance_text(output, &(logctl_tolerance){glob, LOGCTL_TOLERANCE_ABS, jump->tolerance},
                          true);
    }
    output_text(output, "\n");
}

static void write_corner(struct output *output, const char *before, const uint64_t *corner,
                         uint32_t rank) {
    output_text(output, before);
    for (uint32_t axis = 0; axis < rank; axis++) {
        lc_output_format(output, "%c%" PRIu64, axis == 0 ? '[' : ',', corner[axis]);
    }
    output_char(output, ']');
}

static void write_rows(struct output *output, const logctl_jump *jump) {
    lc_output_format(output, "in %" PRIu64 " row%s", jump->rows, plural(jump->rows));
    if (jump->rank > 0 && jump->rows > 1) {
        write_corner(output, ", within ", jump->box_from, jump->rank);
        write_corner(output, " to ", jump->box_to, jump->rank);
        return;
    }
    char room[RID_TEXT_BYTES];
    for (size_t i = 0; i < jump->listed; i++) {
        output_text(output, i > 0            ? ", "
                            : jump->rank > 0 ? ": "
                            : jump->rows > 1 ? ": rids "
                                             : ": rid ");
        if (jump->rids[i].type == LOGCTL_STR) {
            json_string(output, jump->rids[i].as.str);
        } else {
            plain_string(output, lc_rid_text(jump->table, jump->rids[i], output->hex_rids, room));
        }
    }
    if (jump->rows > jump->listed) {
        lc_output_format(output, " and %" PRIu64 " more", jump->rows - jump->listed);
    }
}

static void write_jump(struct output *output, const char *opening, const logctl_jump *jump) {
    lc_output_format(output, "%s tick %" PRIu64, opening, jump->tick);
    if (jump->phase != NULL) {
        plain_after(output, ", after ", jump->phase);
        lc_pass_text(output, jump->occurrence, jump->occurrences);
    }
    plain_after(output, ": ", jump->key->name);
    if (jump->unsized != 0) {
        output_text(output, jump->unsized & LOGCTL_NOT_FINITE ? " is not finite in one run"
                                                              : " is absent from one run");
    } else if (jump->after > 0) {
        lc_output_rounded(output, " differs by ", 0, 2, jump->after);
    } else {
        output_text(output, " differs");
    }
    if (jump->before > 0) {
        lc_output_rounded(output, " (before, by at most ", 0, 2, jump->before);
        output_char(output, ')');
    }
    output_text(output, ", ");
    write_rows(output, jump);
    output_text(output, ".\n");
}

static void write_leap(struct output *output, const logctl_spread *spread) {
    const logctl_jump *jump = spread->jump;
    write_jump(output, "The error leaps at", jump);
    output_text(
        output,
        !jump->recorded_in_both
            ? "Only one run recorded that tick, which may be all: try --common-ticks."
        : !jump->has_previous
            ? "That is more than round-off, at their first tick, so they seem to start apart."
        : jump->tick == spread->tick && spread->compared->options->tolerance_count == 0
            ? "No round-off leads up to that, so it looks like a bug, or another input."
            : "Round-off does not grow that fast, so it looks like a bug, or another input.");
    if (jump->has_previous && jump->tick - jump->previous_tick > 1) {
        lc_output_format(output, "\nIt happened after tick %" PRIu64 ", the last compared before.",
                         jump->previous_tick);
    }
}

static void write_doubt(struct output *output, const logctl_spread *spread) {
    const logctl_jump *jump = spread->jump;
    if (spread->growth == LOGCTL_GROWTH_THRESHOLD) {
        write_jump(output, "The error grows as round-off does until", jump);
        output_text(output, "By then round-off was large enough to tip a threshold, such as a "
                            "collision, so this need not be a bug.");
        return;
    }
    write_jump(output, "The error is already more than round-off at", jump);
    if (jump->has_previous) {
        lc_output_format(output,
                         "It may be a bug, or round-off that grew since tick %" PRIu64
                         ". Record the ticks between to tell.",
                         jump->previous_tick);
    } else {
        output_text(output, "No cells were compared before that, so how it grew is unknown.");
    }
}

/* A bug that is not much larger than a tolerance passes it just as round-off does. */
static void write_round_off(struct output *output, const logctl_spread *spread) {
    if (spread->compared->options->tolerance_count > 0) {
        lc_output_format(
            output,
            "The error passes the tolerances at tick %" PRIu64
            ", and never leaps far beyond them.\nRound-off would do that, but so would "
            "a small bug: diff without tolerances can tell.",
            spread->tick);
        return;
    }
    lc_output_format(output,
                     "The error looks like round-off: it is small at tick %" PRIu64
                     ", and never leaps.\nAnother order of summing, or another compiler or "
                     "CPU, would do that.",
                     spread->tick);
}

void lc_spread_lead_text(struct output *output, const logctl_spread *spread,
                         const logctl_verdict *first, bool has_next) {
    const logctl_jump *jump = spread->jump;
    if (spread->growth == LOGCTL_GROWTH_NONE) {
        return;
    }
    if (jump == NULL) {
        write_round_off(output, spread);
    } else {
        (spread->growth == LOGCTL_GROWTH_LEAP ? write_leap : write_doubt)(output, spread);
    }
    if (!has_next) {
        output_char(output, '\n');
        return;
    }
    output_text(output, jump == NULL ? " To see where it begins" : " To see the cells");
    bool is_first = jump != NULL && jump->tick == spread->tick &&
                    jump->phase == (first->phase ? first->phase->name : NULL) &&
                    jump->occurrence == (first->phase ? first->phase->occurrence : 0) &&
                    first->largest != NULL && first->largest->key == jump->key;
    write_command(output, spread, is_first ? NULL : jump);
}
