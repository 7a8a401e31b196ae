/* What a check found, as text and as JSON. */
#include "trace.h"

#include <inttypes.h>

enum { SHOWN_BYTES = 160, BYTES_BEFORE = 60 };

static const char side_names[2] = {'A', 'B'};

/* Writes a text that is to be freed. */
static void put_owned(struct output *output, const char *before, char *text) {
    plain_after(output, before, text);
    free(text);
}

static bool is_named(const struct cause *cause, const char *name) {
    return cause->name != NULL && strcmp(cause->name, name) == 0;
}

/* NULL for the golden run. */
static char *side_command(const struct check *check, const struct cause *cause, size_t side) {
    if (cause->sides[side]->number == 0) {
        return NULL;
    }
    char *path = allocate_text("%s/%c%zu", check->folder, side == 0 ? 'a' : 'b',
                               (size_t)(cause - check->causes) + 1);
    char *command = trial_command(check, cause->sides[side]->setting, path);
    free(path);
    return command;
}

/* Has no line break at its end, and is to be freed. */
static char *verdict_report(const struct check *check, const logctl_verdict *verdict,
                            logctl_report_format format, bool terminal) {
    struct bytes text = {0};
    struct output output;
    output_open_memory(&output, &text);
    logctl_report_options options = output_report(&output, format);
    options.terminal = terminal;
    options.typed = check->typed;
    options.has_limit = check->request.limit.given;
    options.limit = check->request.limit.value;
    library_ok(logctl_report_verdict(verdict, &options, NULL));
    output_close(&output, EXIT_OK);
    text.size -= text.size > 0 && text.data[text.size - 1] == '\n';
    bytes_append(&text, "", 1);
    return text.data;
}

/* ---- Text ----------------------------------------------------------------------------------- */

static void write_conditions(struct output *output, const struct check *check,
                             const struct cause *cause) {
    const char *before = "The run depends on ";
    for (unsigned i = 0; i < check->conditions.count; i++) {
        const struct run_condition *condition = &check->conditions.at[i];
        if (cause->conditions & ONLY(i)) {
            plain_after(output, before, condition->subject);
            if (i < BUILT_IN_CONDITIONS) {
                output_format(output, " (%s)", condition->name);
            } else {
                plain_after(output, " (", condition->values[0]);
                plain_after(output, " or ", condition->values[1]);
                output_char(output, ')');
            }
            before = " together with ";
        }
    }
    output_text(output, ".\n");
}

static bool needs_all_cores(const struct cause *cause) {
    return (cause->sides[1]->setting.varied & ONLY(CORES)) != 0;
}

static void write_headline(struct output *output, const struct check *check,
                           const struct cause *cause) {
    if (cause->name == NULL) {
        write_conditions(output, check, cause);
    } else if (is_named(cause, "repeat")) {
        output_format(output, "The run%s differs from one time to the next%s (repeat).\n",
                      cause->sides[1]->setting.is_against ? " of --against" : "",
                      needs_all_cores(cause) ? ", on all cores" : "");
    } else {
        output_text(output, is_named(cause, "golden") ? "The run differs from the golden one.\n"
                                                      : "The two commands give different runs.\n");
    }
}

static void write_line(struct output *output, char side, logctl_str line, size_t common) {
    const size_t from =
        line.size > SHOWN_BYTES && common > BYTES_BEFORE ? common - BYTES_BEFORE : 0;
    line.size -= line.size > from && line.data[line.size - 1] == '\n';
    const size_t size = line.size - from < SHOWN_BYTES ? line.size - from : SHOWN_BYTES;
    output_format(output, "  %c: %s", side, from > 0 ? "..." : "");
    plain_string(output, (logctl_str){line.data + from, size});
    output_text(output, from + size < line.size ? "...\n" : "\n");
}

static void write_lines(struct output *output, const logctl_verdict *verdict) {
    if (verdict->largest == NULL) {
        output_format(output, ", which only %c has.\n", side_names[!verdict->compared->span_in_a]);
        return;
    }
    const logctl_str a = verdict->largest->a.as.str;
    const logctl_str b = verdict->largest->b.as.str;
    output_text(output, ":\n");
    write_line(output, 'A', a, lc_common_bytes(a, b));
    write_line(output, 'B', b, lc_common_bytes(a, b));
}

static void write_cell(struct output *output, const logctl_verdict *verdict) {
    const logctl_difference *cell = verdict->largest;
    if (verdict->reason == LOGCTL_REASON_SPAN) {
        output_format(output, ", which only %c has", side_names[!verdict->compared->span_in_a]);
    }
    if (verdict->blame == LOGCTL_BLAME_PHASE && verdict->system != NULL) {
        plain_after(output, ", after ", verdict->system);
    }
    if (cell != NULL) {
        plain_after(output, ": ", cell->key->name);
        output_text(output, " of ");
        const logctl_codebook *codebook =
            logctl_log_codebook((cell->a.present ? verdict->a : verdict->b)->log);
        const logctl_key_info *key = cell->a.present ? cell->key_a : cell->key_b;
        lc_show_row(output, logctl_table_at(codebook, key->table), cell->rid, false);
    }
    output_text(output, ".\n");
}

static void write_failure(struct output *output, const struct check *check,
                          const struct cause *cause) {
    const size_t side = trial_has_run(cause->sides[0]);
    output_format(output, "%c works, but %c ", side_names[!side], side_names[side]);
    put_owned(output, "", trial_failure(check, cause->sides[side]));
    char *last = trial_last_output(cause->sides[side]);
    output_text(output, *last != '\0' ? ". Its last output:\n" : ".\n");
    for (char *rest = *last != '\0' ? last : NULL; rest != NULL;) {
        plain_after(output, "  ", cut_at(&rest, '\n'));
        output_char(output, '\n');
    }
    free(last);
}

static void write_place(struct output *output, const struct check *check,
                        const struct cause *cause) {
    const struct contrast *contrast = &cause->contrast;
    if (contrast->piece == NULL) {
        write_failure(output, check, cause);
    } else if (contrast->verdict == NULL) {
        output_format(output, "Only %c has the file ", side_names[!contrast->piece_in_a]);
        plain_after(output, "", *contrast->piece->name ? contrast->piece->name : "{}");
        output_text(output, ".\n");
    } else {
        output_format(output, "It first differs at %s %" PRIu64,
                      contrast->by_line ? "line" : "tick", contrast->verdict->tick);
        if (cause->sides[0]->piece_count > 1) {
            plain_after(output, " of ", contrast->piece->name);
        }
        (contrast->by_line ? write_lines : write_cell)(output, contrast->verdict);
    }
}

static void write_repeat_advice(struct output *output, const struct check *check,
                                const struct cause *cause) {
    const struct setting first = cause->sides[0]->setting;
    const struct setting second = cause->sides[1]->setting;
    output_text(output, needs_all_cores(cause)
                            ? "Look for a race between threads, or a deadline.\n"
                            : "Look for a clock, a generator that is not seeded, or a race between "
                              "threads.\n");
    if (first.varied != second.varied) {
        output_text(output, "It does not happen each time, so the commands below may need many "
                            "tries.\n");
    }
    if (second.loose == ~0U) {
        output_text(output, "Nothing was pinned; a check without --golden may name the cause.\n");
    } else if (check->conditions.means.cannot_fix_addresses != NULL) {
        output_text(output, "Addresses cannot be fixed here, so it may also be the order of "
                            "pointers.\n");
    }
    if (cause->contrast.by_line) {
        output_text(output, "If that line may differ, as a timing does, leave it out with "
                            "--ignore-lines TEXT.\n");
    }
}

static void write_advice(struct output *output, const struct check *check,
                         const struct cause *cause) {
    for (unsigned i = 0; i < BUILT_IN_CONDITIONS; i++) {
        if (cause->conditions & ONLY(i)) {
            output_format(output, "%s\n", check->conditions.at[i].advice);
        }
    }
    if (cause->has_echoes) {
        output_text(output, "Other conditions change the same thing, perhaps by moving addresses; "
                            "check again once this is mended.\n");
    }
    if (cause->conditions >= ONLY(BUILT_IN_CONDITIONS)) {
        output_text(output, "Look for what the value changes, such as the order of a sum.\n");
    }
    if (is_named(cause, "repeat")) {
        write_repeat_advice(output, check, cause);
    } else if (is_named(cause, "against")) {
        output_text(output,
                    "If one of them restarts or rolls back, look for state behind this that "
                    "is not saved.\n");
    }
    if (cause->contrast.has_equal_tables) {
        output_text(output, "The table's cells are equal. To compare only those, and not comments, "
                            "spelling or the order of rows, pass --format wide (or triples).\n");
    }
}

/* Its first line says where the runs differ, which has been said; but a trail's names the keys. */
static void write_verdict(struct output *output, const struct check *check,
                          const logctl_verdict *verdict) {
    char *text = verdict_report(check, verdict, LOGCTL_REPORT_TEXT, output->terminal);
    char *rest = text;
    if (verdict->largest != NULL || verdict->trail_key_count == 0) {
        cut_at(&rest, '\n');
    }
    output_text(output, "\nIn detail:\n");
    while (rest != NULL) {
        const char *line = cut_at(&rest, '\n');
        if (*line != '\0') {
            output_text(output, "  ");
            output_text(output, line);
            output_char(output, '\n');
        }
    }
    free(text);
}

/* The answer comes first and by itself: the cause, the place and, after a trace, the line. */
static void write_cause(struct output *output, const struct check *check,
                        const struct cause *cause) {
    write_headline(output, check, cause);
    write_place(output, check, cause);
    char *trace = allocate_text("%s", cause->line.text != NULL ? cause->line.text : "");
    char *stores = *trace != '\0' ? trace : NULL;
    if (stores != NULL) {
        output_text(output, cut_at(&stores, '\n'));
        output_char(output, '\n');
    }
    if (!is_named(cause, "golden") || cause->contrast.has_equal_tables) {
        output_char(output, '\n');
        write_advice(output, check, cause);
    }
    if (stores != NULL && *stores != '\0') {
        output_text(output, "\nThe trace:\n");
        output_text(output, stores);
    }
    free(trace);
    if (cause->contrast.verdict != NULL && !cause->contrast.by_line) {
        write_verdict(output, check, cause->contrast.verdict);
    }
    output_text(output, "\nTo run it again:\n");
    for (size_t side = 0; side < 2; side++) {
        char *command = side_command(check, cause, side);
        if (command != NULL) {
            output_format(output, "  # %c", side_names[side]);
            put_owned(output, ": ",
                      conditions_describe(&check->conditions, cause->sides[side]->setting));
            output_text(output, "\n  ");
            output_text(output, command);
            output_char(output, '\n');
        }
        free(command);
    }
    output_char(output, '\n');
}

static bool varies(const struct check *check) {
    return check->golden == NULL && check->against == NULL;
}

static void write_text(struct output *output, const struct check *check) {
    for (size_t i = 0; i < check->cause_count; i++) {
        write_cause(output, check, &check->causes[i]);
    }
    if (check->cause_count > 0) {
        output_format(output, "The check took %u runs. Those that differ are kept in ",
                      check->trial_count);
        plain_after(output, "", check->folder);
        output_text(output, ".\n");
    } else if (!varies(check)) {
        output_text(output, check->golden ? "The run is the same as the golden one.\n"
                                          : "The two commands give the same run.\n");
    } else {
        output_format(output, "The program gave the same result in %u runs", check->trial_count);
        if (check->conditions.variable != 0) {
            put_owned(output, ", with ",
                      conditions_names(&check->conditions, check->conditions.variable));
            output_text(output, " varied");
        }
        output_text(output, ".\n");
    }
    if (check->cause_count == 0 && check->text_differs) {
        output_text(output,
                    "Only the table in its output was compared. The text differs elsewhere, "
                    "as in a comment or the order of rows.\n");
    }
    if (check->cause_count == 0 && check->has_refusal) {
        output_text(output, "A write was refused, or parts are uneven, so the log may lack part of "
                            "the run; logctl info on such a log says why.\n");
    }
    for (unsigned i = 0; varies(check) && i < check->conditions.count; i++) {
        const struct run_condition *condition = &check->conditions.at[i];
        if (condition->not_varied != NULL) {
            plain_after(output, "Not checked: ", condition->name);
            output_format(output, ", because %s.\n", condition->not_varied);
        }
    }
}

/* ---- JSON ----------------------------------------------------------------------------------- */

static void json_owned(struct json *json, const char *name, char *text) {
    lc_json_text(json, name, text);
    free(text);
}

static void json_names(struct json *json, const char *name, const struct check *check,
                       unsigned set) {
    json_array(json, name);
    for (unsigned i = 0; i < check->conditions.count; i++) {
        if (set & ONLY(i)) {
            lc_json_text(json, NULL, check->conditions.at[i].name);
        }
    }
    lc_json_close(json);
}

static void json_cause(struct json *json, const struct check *check, const struct cause *cause,
                       const char *name, unsigned others) {
    const logctl_verdict *verdict = cause->contrast.verdict;
    json_object(json, NULL);
    lc_json_text(json, "name", name);
    json_names(json, "together_with", check, others);
    const struct trial *failed = cause->sides[trial_has_run(cause->sides[0])];
    json_owned(json, "failure", trial_has_run(failed) ? NULL : trial_failure(check, failed));
    json_array(json, "commands");
    json_owned(json, NULL, side_command(check, cause, 0));
    json_owned(json, NULL, side_command(check, cause, 1));
    lc_json_close(json);
    if (check->trace) {
        guilty_line_json(json, &cause->line);
    }
    if (lc_json_null_unless(json, "verdict", verdict != NULL)) {
        char *report = verdict_report(check, verdict, LOGCTL_REPORT_JSON, json->output->terminal);
        output_text(lc_json_member(json, "verdict"), report);
        free(report);
        if (check->typed) {
            json_owned(json, "verdict_text",
                       verdict_report(check, verdict, LOGCTL_REPORT_TEXT, false));
        }
    }
    lc_json_close(json);
}

static void write_json(struct output *output, const struct check *check) {
    struct json json = {.output = output};
    json_object(&json, NULL);
    json_flag(&json, "diverged", check->cause_count > 0);
    json_uint(&json, "runs", check->trial_count);
    json_names(&json, "varied", check, varies(check) ? check->conditions.variable : 0);
    json_array(&json, "not_varied");
    for (unsigned i = 0; varies(check) && i < check->conditions.count; i++) {
        if (check->conditions.at[i].not_varied != NULL) {
            json_object(&json, NULL);
            lc_json_text(&json, "name", check->conditions.at[i].name);
            lc_json_text(&json, "reason", check->conditions.at[i].not_varied);
            lc_json_close(&json);
        }
    }
    lc_json_close(&json);
    json_flag(&json, "text_differs", check->cause_count == 0 && check->text_differs);
    json_flag(&json, "refused", check->has_refusal);
    lc_json_text(&json, "folder", check->cause_count > 0 ? check->folder : NULL);
    json_array(&json, "causes");
    for (const struct cause *cause = check->causes; cause < check->causes + check->cause_count;
         cause++) {
        if (cause->name != NULL) {
            json_cause(&json, check, cause, cause->name, 0);
        }
        for (unsigned i = 0; i < check->conditions.count; i++) {
            if (cause->conditions & ONLY(i)) {
                json_cause(&json, check, cause, check->conditions.at[i].name,
                           cause->conditions & ~ONLY(i));
            }
        }
    }
    lc_json_close(&json);
    if (check->typed) {
        struct bytes text = {0};
        struct output memory;
        output_open_memory(&memory, &text);
        write_text(&memory, check);
        output_close(&memory, EXIT_OK);
        json_string(lc_json_member(&json, "text"), (logctl_str){text.data, text.size});
        free(text.data);
    }
    json_end(&json);
}

int check_report(const struct check *check) {
    struct output output;
    if (output_open(&output, NULL) != EXIT_OK) {
        return EXIT_ERROR;
    }
    (check->json || check->typed ? write_json : write_text)(&output, check);
    return output_close(&output, check->cause_count > 0 ? EXIT_DIFFERENT : EXIT_OK);
}
