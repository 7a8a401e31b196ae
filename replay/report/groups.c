/* The grouping of many runs, as text and as JSON. */
#include "compare.h"
#include "report.h"

/* Runs in numbered groups, and where their names go: to `json` unless that is NULL. */
struct roster {
    struct output *output;
    struct json *json;
    const logctl_run *const *runs;
    size_t run_count;
    const uint32_t *groups;
    uint32_t group_count;
};

/* Names the runs of one group or, if `inside` is false, those of all the other groups. */
static void write_runs(const struct roster *roster, uint32_t group, bool inside) {
    for (size_t run = 0, written = 0; run < roster->run_count; run++) {
        if (roster->groups[run] == LOGCTL_NO_GROUP || (roster->groups[run] == group) != inside) {
            continue;
        }
        if (roster->json != NULL) {
            lc_json_text(roster->json, NULL, run_name(roster->runs[run]));
        } else {
            plain_after(roster->output, written++ > 0 ? ", " : "", run_name(roster->runs[run]));
        }
    }
}

/* ---- Text ----------------------------------------------------------------------------------- */

static void write_groups_text(const struct roster *roster, const char *between) {
    for (uint32_t group = 0; group < roster->group_count; group++) {
        output_text(roster->output, group > 0 ? between : "");
        write_runs(roster, group, true);
    }
}

static void write_split_text(struct roster roster, const logctl_split *split) {
    struct output *output = roster.output;
    roster.groups = split->groups;
    roster.group_count = split->group_count;
    lc_output_format(output, "At tick %" PRIu64 ", ", split->tick);
    if (split->largest != LOGCTL_NO_GROUP) {
        write_runs(&roster, split->largest, false);
        output_text(output, " left ");
        write_runs(&roster, split->largest, true);
    } else {
        output_text(output, "these split with no majority: ");
        write_groups_text(&roster, " | ");
    }
    if (split->key != NULL || split->reason == LOGCTL_REASON_SPAN) {
        plain_after(output, " (in ", split->key ? split->key->name : "span");
        output_char(output, ')');
    }
    output_text(output, split->may_be_cut ? ". That tick may be cut short" : "");
    output_text(output, split->is_unconfirmed ? ". That tick may be a misprediction" : "");
    output_text(output, split->may_be_earlier
                            ? ". It may have been earlier, where there are only hashes.\n"
                            : ".\n");
}

static void write_text(const struct roster *roster, const logctl_grouping *grouping) {
    struct output *output = roster->output;
    if (grouping->rounded) {
        output_text(output, "Some keys were rounded, which can hide a difference or make one; "
                            "info shows their precision.\n");
    }
    for (size_t run = 0; run < roster->run_count; run++) {
        lc_refusal_text(output, run_name(roster->runs[run]), roster->runs[run]->log);
    }
    if (grouping->split_count == 0) {
        lc_output_format(output, "All %zu runs are the same%s.\n", grouping->run_count,
                         grouping->refused ? ", in what was recorded" : "");
        return;
    }
    for (size_t i = 0; i < grouping->split_count; i++) {
        write_split_text(*roster, grouping->splits[i]);
    }
    output_text(output, "Runs on one line agree throughout:\n  ");
    write_groups_text(roster, "\n  ");
    output_text(output, "\nBisect two of them to see the cells.\n");
}

/* ---- JSON ----------------------------------------------------------------------------------- */

static void write_groups_json(const struct roster *roster) {
    json_array(roster->json, "groups");
    for (uint32_t group = 0; group < roster->group_count; group++) {
        json_array(roster->json, NULL);
        write_runs(roster, group, true);
        lc_json_close(roster->json);
    }
    lc_json_close(roster->json);
}

static void write_split_json(struct roster roster, const logctl_split *split) {
    struct json *json = roster.json;
    roster.groups = split->groups;
    roster.group_count = split->group_count;
    json_object(json, NULL);
    json_uint(json, "tick", split->tick);
    lc_json_text(json, "reason", split->reason == LOGCTL_REASON_SPAN ? "span" : "cells");
    lc_json_text(json, "key", split->key ? split->key->name : NULL);
    json_flag(json, "may_be_cut", split->may_be_cut);
    json_flag(json, "unconfirmed", split->is_unconfirmed);
    json_flag(json, "may_be_earlier", split->may_be_earlier);
    if (lc_json_null_unless(json, "left", split->largest != LOGCTL_NO_GROUP)) {
        json_array(json, "left");
        write_runs(&roster, split->largest, false);
        lc_json_close(json);
    }
    write_groups_json(&roster);
    lc_json_close(json);
}

static void write_json(const struct roster *roster, const logctl_grouping *grouping) {
    static const logctl_split none;
    struct json *json = roster->json;
    const logctl_split *first = grouping->split_count > 0 ? grouping->splits[0] : &none;
    json_object(json, NULL);
    lc_reason_json(json, first->reason, first->tick);
    json_array(json, "splits");
    for (size_t i = 0; i < grouping->split_count; i++) {
        write_split_json(*roster, grouping->splits[i]);
    }
    lc_json_close(json);
    write_groups_json(roster);
    json_array(json, "refused");
    for (size_t run = 0; run < roster->run_count; run++) {
        lc_refusal_json(json, run_name(roster->runs[run]), roster->runs[run]->log);
    }
    lc_json_close(json);
    json_flag(json, "any_rounded", grouping->rounded);
    lc_json_close(json);
}

void lc_grouping_write(struct output *output, struct json *json, const logctl_grouping *grouping,
                       const logctl_run *const *runs) {
    const struct roster roster = {
        output, json, runs, grouping->run_count, grouping->groups, grouping->group_count};
    (json != NULL ? write_json : write_text)(&roster, grouping);
}
