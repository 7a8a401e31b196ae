/* A verdict's clues, and the command to run next. */
#include "report.h"

/* ---- Clues as text -------------------------------------------------------------------------- */

void lc_order_text(struct output *output, const logctl_verdict *verdict) {
    const logctl_row_order *order = verdict->order;
    if (order == NULL) {
        return;
    }
    plain_after(output, "Clue: the rows of ", order->table);
    lc_output_format(output, " were first in another order at tick %" PRIu64, order->tick);
    if (order->phase != NULL) {
        plain_after(output, ", after ", order->phase);
    }
    output_text(output, ". That may be the cause.\n");
}

static void write_relabelled(struct output *output, const logctl_verdict *verdict) {
    const logctl_relabelled_row *row = verdict->relabelled[0];
    lc_output_format(output, "Clue: %" PRIu64 " row%s the same values under %s: ",
                     verdict->relabelled_count, verdict->relabelled_count == 1 ? " has" : "s have",
                     verdict->relabelled_count == 1 ? "another rid" : "other rids");
    lc_show_row(output, row->table, row->a, true);
    output_text(output, " in A is ");
    lc_show_row(output, row->table, row->b, false);
    output_text(output, " in B. Ids may have been handed out in another order.\n");
}

/* In a sentence, %k is the key, %r the run or runs that show the pattern, %o the other, %c how many
 * of the key's cells differ, %n its table's rows and %t the ticks of a lag. */
static const char *sentence_of(const logctl_pattern *pattern) {
    switch (pattern->kind) {
    case LOGCTL_PATTERN_LAST_BITS:
        return pattern->count > 1
                   ? "only the last bits differ, as with other arithmetic (FMA, a maths library) "
                     "or a sum in another order"
                   : "only the last bits differ, as when a sum is taken in another order";
    case LOGCTL_PATTERN_POINTER:
        return "%k looks like a pointer in %r, as when an address is recorded or memory is read "
               "before it is set";
    case LOGCTL_PATTERN_FILL:
        return "%k looks like a fill pattern in %r, as when memory is read before it is set or "
               "after it is freed";
    case LOGCTL_PATTERN_CLOCK:
        return "%k looks like the time of day, as when a clock is read";
    case LOGCTL_PATTERN_EXCHANGED:
        return pattern->is_event ? "the events have the same values of %k in another order"
                                 : "%k has the same values in other rows, as when rows are "
                                   "visited or ties are broken in another order";
    case LOGCTL_PATTERN_BEHIND:
        return "in %k, %r is %t behind %o, as when a step is skipped, repeated or not rolled back";
    case LOGCTL_PATTERN_UNWRITTEN:
        return "%r has no value of %k wherever it differs, as if it was never written";
    case LOGCTL_PATTERN_ZERO:
        return "%k is 0 in %r wherever it differs, as if it was never written or not restored";
    case LOGCTL_PATTERN_UNCHANGED:
        return "%r left %k as it was where %o changed it, as when an update is skipped or lost";
    case LOGCTL_PATTERN_BALANCED:
        return "the errors in %k cancel among %c rows, as when a force or a transfer between them "
               "is missed or repeated";
    case LOGCTL_PATTERN_PLANES:
        return "%k differs only along a few lines or planes of the grid, as when a boundary or a "
               "halo is wrong";
    case LOGCTL_PATTERN_ONE_ROW:
        return "%k differs in one row of %n, so look for what only that row met";
    default:
        return "%k differs in %c rows of %n, so look for what they share, such as a parameter or "
               "a seed";
    }
}

static void write_pattern(struct output *output, const logctl_pattern *pattern) {
    output_text(output, "Clue: ");
    for (const char *at = sentence_of(pattern); *at != '\0'; at++) {
        if (*at != '%') {
            output_char(output, *at);
        } else if (*++at == 'k') {
            plain_after(output, "", pattern->key->name);
        } else if (*at == 'r' || *at == 'o') {
            output_text(output, pattern->in_a && pattern->in_b  ? "both runs"
                                : pattern->in_a == (*at == 'r') ? "A"
                                                                : "B");
        } else if (*at == 't') {
            lc_output_format(output, "%" PRIu64 " tick%s", pattern->ticks, plural(pattern->ticks));
        } else {
            lc_output_format(output, "%" PRIu64, *at == 'c' ? pattern->count : pattern->row_count);
        }
    }
    output_text(output, ".\n");
}

/* Whether a phase made another world of an equal one, and no clue says how. */
static bool is_unexplained(const logctl_verdict *verdict) {
    const logctl_comparison_info *compared = verdict->compared;
    return verdict->blame == LOGCTL_BLAME_PHASE && verdict->inputs != LOGCTL_INPUTS_DIFFER &&
           !compared->keys_chosen && compared->options->rid_count == 0 &&
           compared->options->tolerance_count == 0 && compared->rounded_count == 0 &&
           verdict->order == NULL && verdict->relabelled_count == 0 &&
           (verdict->pattern == NULL || verdict->pattern->kind == LOGCTL_PATTERN_ONE_ROW);
}

void lc_clues_text(struct output *output, const logctl_verdict *verdict) {
    if (verdict->relabelled_listed > 0) {
        write_relabelled(output, verdict);
    }
    if (verdict->pattern != NULL) {
        write_pattern(output, verdict->pattern);
    }
    if (is_unexplained(verdict)) {
        output_text(output, "Clue: the phase began from equal cells, so it may read what is not "
                            "recorded: a clock, a race or hidden state.\n");
    }
}

/* ---- The next command ----------------------------------------------------------------------- */

/* A command on both runs, with the options that lead it to the same divergence. */
static void write_command(struct output *output, const logctl_verdict *verdict, const char *verb,
                          int64_t more_offset) {
    logctl_compare_options options = *verdict->compared->options;
    options.offset = (int64_t)((uint64_t)options.offset + (uint64_t)more_offset);
    options.overlap |= more_offset != 0;
    lc_command_text(output, verb, verdict->a, verdict->b, &options);
}

static void write_history(struct output *output, const logctl_verdict *verdict) {
    const logctl_difference *cell = verdict->largest;
    const logctl_table_info *table = table_of(verdict, cell);
    uint64_t tick = verdict->tick;
    tick += cell->row_in_b ? (uint64_t)verdict->compared->options->offset : 0;
    char room[RID_TEXT_BYTES];
    lc_output_format(output, "Next, see what each phase did to that row in %s:\n  logctl history",
                     cell->row_in_b ? "B" : "A");
    lc_path_text(output, cell->row_in_b ? verdict->b : verdict->a);
    lc_word_text(output, " --table ", str_of(table->name), true);
    lc_word_text(output, " --rid ", lc_rid_text(table, cell->rid, false, room), true);
    lc_output_format(output, " --phases --from %" PRIu64 " --to %" PRIu64, tick, tick);
}

void lc_next_text(struct output *output, const logctl_verdict *verdict) {
    const logctl_pattern *pattern = verdict->pattern;
    logctl_pattern_kind kind = pattern ? pattern->kind : LOGCTL_PATTERN_NONE;
    if (verdict->order != NULL && output->reading == NULL &&
        !lc_lacks_cells(verdict, 0, verdict->order->tick - 1)) {
        output_text(output, "Next, see what changed in the tick of that clue:\n  logctl changes");
        lc_path_text(output, verdict->a);
        lc_output_format(output, " %" PRIu64 " %" PRIu64, verdict->order->tick - 1,
                         verdict->order->tick);
        lc_word_text(output, " --table ", str_of(verdict->order->table), true);
    } else if (kind == LOGCTL_PATTERN_BEHIND && verdict->compared->equal_count == 0) {
        output_text(output, "Next, see whether the runs only number their ticks differently");
        write_command(output, verdict, "bisect",
                      (int64_t)(pattern->in_b ? pattern->ticks : 0 - pattern->ticks));
    } else if (kind == LOGCTL_PATTERN_LAST_BITS) {
        output_text(output, "Next, see whether the error grows as round-off does");
        write_command(output, verdict, "diff", 0);
    } else if (output->reading == NULL && verdict->phase != NULL &&
               verdict->phase->divergence->row_count == 1 &&
               (table_of(verdict, verdict->largest)->flags & LOGCTL_EVENTS) == 0) {
        write_history(output, verdict);
    } else {
        output_text(output, "Next, see where the difference lies and how it spreads");
        write_command(output, verdict, "view", 0);
    }
    output_char(output, '\n');
}

/* ---- JSON ----------------------------------------------------------------------------------- */

static void write_pattern_json(struct json *json, const logctl_pattern *pattern) {
    static const char *const names[] = {
        [LOGCTL_PATTERN_LAST_BITS] = "last_bits", [LOGCTL_PATTERN_POINTER] = "pointer",
        [LOGCTL_PATTERN_FILL] = "fill",           [LOGCTL_PATTERN_CLOCK] = "clock",
        [LOGCTL_PATTERN_EXCHANGED] = "exchanged", [LOGCTL_PATTERN_BEHIND] = "behind",
        [LOGCTL_PATTERN_UNWRITTEN] = "unwritten", [LOGCTL_PATTERN_ZERO] = "zero",
        [LOGCTL_PATTERN_UNCHANGED] = "unchanged", [LOGCTL_PATTERN_PLANES] = "planes",
        [LOGCTL_PATTERN_ONE_ROW] = "one_row",     [LOGCTL_PATTERN_ALL_ROWS] = "all_rows",
        [LOGCTL_PATTERN_BALANCED] = "balanced"};
    if (json_object_if(json, "pattern", pattern != NULL)) {
        lc_json_text(json, "kind", names[pattern->kind]);
        lc_json_text(json, "key", pattern->key->name);
        lc_json_text(json, "run",
                     pattern->in_a == pattern->in_b ? NULL
                     : pattern->in_a                ? "a"
                                                    : "b");
        lc_json_uint_if(json, "ticks", pattern->ticks > 0, pattern->ticks);
        lc_json_close(json);
    }
}

void lc_clues_json(struct json *json, const logctl_verdict *verdict, size_t limit) {
    if (json_object_if(json, "order", verdict->order != NULL)) {
        lc_json_text(json, "table", verdict->order->table);
        json_uint(json, "tick", verdict->order->tick);
        lc_json_text(json, "phase", verdict->order->phase);
        lc_json_close(json);
    }
    json_array(json, "relabelled");
    for (size_t i = 0; i < verdict->relabelled_listed && i < limit; i++) {
        json_object(json, NULL);
        lc_json_text(json, "table", verdict->relabelled[i]->table->name);
        lc_json_value(json, "a", &verdict->relabelled[i]->a);
        lc_json_value(json, "b", &verdict->relabelled[i]->b);
        lc_json_close(json);
    }
    lc_json_close(json);
    json_uint(json, "relabelled_count", verdict->relabelled_count);
    write_pattern_json(json, verdict->pattern);
}
