/* The grouping of many runs, as text and as JSON. */
#include "doubts.h"
#include "quote.h"
#include "text.h"
#include "verdict.h"

/* Runs in numbered groups, and where their names go. */
struct roster {
    struct output *output;
    bool json;
    const logctl_run *runs;
    size_t run_count;
    const uint32_t *groups;
    uint32_t group_count;
};

/* Names the runs of one group or, if `inside` is false, those of all the other groups. */
static void write_runs(const struct roster *roster, uint32_t group, bool inside) {
    const char *separator = "";
    output_text(roster->output, roster->json ? "[" : "");
    for (size_t run = 0; run < roster->run_count; run++) {
        if (roster->groups[run] != LOGCTL_NO_GROUP && (roster->groups[run] == group) == inside) {
            output_text(roster->output, separator);
            separator = ", ";
            if (roster->json) {
                json_string(roster->output, str_of(roster->runs[run].name));
            } else {
                plain_string(roster->output, str_of(roster->runs[run].name));
            }
        }
    }
    output_text(roster->output, roster->json ? "]" : "");
}

static void write_groups(const struct roster *roster, const char *between) {
    for (uint32_t group = 0; group < roster->group_count; group++) {
        output_text(roster->output, group > 0 ? between : "");
        write_runs(roster, group, true);
    }
}

static void write_split_text(struct roster roster, const logctl_split *split) {
    struct output *output = roster.output;
    roster.groups = split->groups;
    roster.group_count = split->group_count;
    output_format(output, "At tick %" PRIu64 ", ", split->tick);
    if (split->largest != LOGCTL_NO_GROUP) {
        write_runs(&roster, split->largest, false);
        output_text(output, " left ");
        write_runs(&roster, split->largest, true);
    } else {
        output_text(output, "these split with no majority: ");
        write_groups(&roster, " | ");
    }
    if (split->key != NULL || split->reason == LOGCTL_REASON_SPAN) {
        output_text(output, " (in ");
        plain_string(output, str_of(split->key ? split->key->name : "span"));
        output_char(output, ')');
    }
    output_text(output, split->may_be_cut ? ". That tick may be cut short" : "");
    output_text(output, split->is_unconfirmed ? ". That tick may be a misprediction" : "");
    output_text(output, split->may_be_earlier
                            ? ". It may have been earlier, where there are only hashes.\n"
                            : ".\n");
}

static void write_refusals(const struct roster *roster) {
    for (size_t run = 0, written = 0; run < roster->run_count; run++) {
        const char *name = roster->runs[run].name;
        const logctl_log_info *log =
            roster->runs[run].log ? logctl_info(roster->runs[run].log) : NULL;
        if (log == NULL || log->refusal == NULL) {
            continue;
        }
        if (roster->json) {
            output_text(roster->output, written++ > 0 ? ", " : "");
            refusal_write_json(roster->output, name, log->refusal_tick, log->refusal);
        } else {
            refusal_write_text(roster->output, name, log->refusal_tick, log->refusal, write_plain);
        }
    }
}

void grouping_write_text(struct output *output, const logctl_grouping *grouping,
                         const logctl_run *runs) {
    struct roster roster = {
        output, false, runs, grouping->run_count, grouping->groups, grouping->group_count};
    if (grouping->rounded) {
        output_text(output, "Some keys were rounded, which can hide a difference or make one; "
                            "info shows their precision.\n");
    }
    write_refusals(&roster);
    if (grouping->split_count == 0) {
        output_format(output, "All %zu runs are the same%s.\n", grouping->run_count,
                      grouping->refused ? ", in what was recorded" : "");
        return;
    }
    for (size_t i = 0; i < grouping->split_count; i++) {
        write_split_text(roster, grouping->splits[i]);
    }
    output_text(output, "Runs on one line agree throughout:\n  ");
    write_groups(&roster, "\n  ");
    output_text(output, "\nBisect two of them to see the cells.\n");
}

static void write_split_json(struct roster roster, const logctl_split *split) {
    struct output *output = roster.output;
    roster.groups = split->groups;
    roster.group_count = split->group_count;
    output_format(output, "{\"tick\": %" PRIu64 ", \"reason\": \"%s\", \"key\": ", split->tick,
                  split->reason == LOGCTL_REASON_SPAN ? "span" : "cells");
    if (split->key != NULL) {
        json_string(output, str_of(split->key->name));
    } else {
        output_text(output, "null");
    }
    output_format(output,
                  ", \"may_be_cut\": %s, \"unconfirmed\": %s, \"may_be_earlier\": %s, \"left\": ",
                  json_bool(split->may_be_cut), json_bool(split->is_unconfirmed),
                  json_bool(split->may_be_earlier));
    if (split->largest != LOGCTL_NO_GROUP) {
        write_runs(&roster, split->largest, false);
    } else {
        output_text(output, "null");
    }
    output_text(output, ", \"groups\": [");
    write_groups(&roster, ", ");
    output_text(output, "]}");
}

void grouping_write_json(struct output *output, const logctl_grouping *grouping,
                         const logctl_run *runs) {
    static const logctl_split none;
    struct roster roster = {
        output, true, runs, grouping->run_count, grouping->groups, grouping->group_count};
    const logctl_split *first = grouping->split_count > 0 ? grouping->splits[0] : &none;
    output_char(output, '{');
    reason_write_json(output, first->reason, first->tick);
    output_text(output, ", \"splits\": [");
    for (size_t i = 0; i < grouping->split_count; i++) {
        output_text(output, i > 0 ? ",\n  " : "\n  ");
        write_split_json(roster, grouping->splits[i]);
    }
    output_text(output, "],\n \"groups\": [");
    write_groups(&roster, ", ");
    output_text(output, "], \"refused\": [");
    write_refusals(&roster);
    output_format(output, "], \"any_rounded\": %s}\n", json_bool(grouping->rounded));
}
