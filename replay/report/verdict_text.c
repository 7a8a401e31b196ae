/* The verdict as text for people: the conclusion, a blank line, and the evidence. */
#include "report.h"

/* These limits keep the text on one screen. The JSON leaves nothing out. */
enum { LINE_COLUMNS = 90, META_BYTES = 36, MOST_NAMES = 20, MOST_EVENTS = 3 };

static void write_time(struct output *output, const logctl_verdict *verdict, uint64_t tick) {
    if (verdict->dt > 0) {
        lc_output_rounded(output, " (time ", 0, 12, (double)tick * verdict->dt);
        output_char(output, ')');
    }
}

static void write_meta_value(struct output *output, const char *text) {
    if (text == NULL) {
        output_text(output, "unset");
        return;
    }
    size_t size = strlen(text) < META_BYTES ? strlen(text) : META_BYTES;
    while (size > 0 && (text[size] & 0xc0) == 0x80) {
        size--;
    }
    plain_string(output, (logctl_str){text, size});
    output_text(output, text[size] != '\0' ? "..." : "");
}

static void write_metadata(struct output *output, const logctl_verdict *verdict) {
    for (size_t i = 0; i < verdict->meta_count; i++) {
        const logctl_meta_difference *meta = verdict->meta[i];
        if (i == MOST_NAMES) {
            output_text(output, "  ... --json lists all\n");
            break;
        }
        plain_after(output, i == 0 ? "Metadata that differs:\n  " : "  ", meta->name);
        output_text(output, "  A: ");
        write_meta_value(output, meta->a);
        output_text(output, "  B: ");
        write_meta_value(output, meta->b);
        output_char(output, '\n');
    }
}

/* Values of two types can differ and look alike, so then each names its type. */
static void write_value(struct output *output, const logctl_key_info *key,
                        const logctl_value *value, const logctl_value *other) {
    lc_show_value(output, key, value, other);
    if (value->present && other->present && value->type != other->type) {
        lc_output_format(output, " (%s)", logctl_type_name(value->type));
    }
}

static bool is_float(const logctl_value *value) {
    return value->present && (value->type == LOGCTL_F32 || value->type == LOGCTL_F64);
}

static void write_shape(struct output *output, const char *before, const logctl_run_info *run,
                        const logctl_key_info *key) {
    const logctl_table_info *table = logctl_table_at(logctl_log_codebook(run->log), key->table);
    for (uint32_t axis = 0; axis < table->rank; axis++) {
        lc_output_format(output, "%s%" PRIu64, axis == 0 ? before : " x ", table->shape[axis]);
    }
    for (uint32_t axis = 0; axis < key->rank; axis++) {
        lc_output_format(output, "%s%" PRIu64,
                         axis > 0          ? " x "
                         : table->rank > 0 ? " of "
                                           : before,
                         key->shape[axis]);
    }
}

/* The shapes, the scales, or the numbers behind the labels. */
static void write_clash(struct output *output, const logctl_verdict *verdict,
                        const logctl_difference *difference) {
    if (strcmp(difference->label, "shapes differ") == 0) {
        write_shape(output, ": ", verdict->a, difference->key_a);
        write_shape(output, " and ", verdict->b, difference->key_b);
    } else if (strcmp(difference->label, "scales differ") == 0) {
        lc_output_format(output, ": %" PRIu64 " and %" PRIu64, difference->key_a->scale,
                         difference->key_b->scale);
    } else if (strcmp(difference->label, "labels differ") == 0) {
        output_text(output, ": numbers ");
        output_scalar(output, difference->a.type, difference->a.as.bits);
        output_text(output, " and ");
        output_scalar(output, difference->b.type, difference->b.as.bits);
    }
}

static void write_difference(struct output *output, const logctl_verdict *verdict,
                             const logctl_difference *difference) {
    plain_after(output, "  ", difference->key->name);
    output_text(output, "  ");
    lc_show_row(output, table_of(verdict, difference), difference->rid, false);
    lc_coordinates_text(output, verdict, difference);
    output_text(output, "  A: ");
    write_value(output, shown_key(difference, difference->key_a), &difference->a, &difference->b);
    output_text(output, "  B: ");
    write_value(output, shown_key(difference, difference->key_b), &difference->b, &difference->a);
    lc_show_offset(output, difference->key, &difference->a, &difference->b);
    if (difference->label != NULL) {
        lc_output_format(output, "  (%s", difference->label);
        write_clash(output, verdict, difference);
        output_char(output, ')');
    } else if (difference->has_ulp) {
        lc_output_format(output, "  (%" PRIu64 " ulp)", difference->ulp);
    }
    if (is_float(&difference->a) && is_float(&difference->b)) {
        output_text(output, "  ");
        write_bits(output, &difference->a);
        output_char(output, ' ');
        write_bits(output, &difference->b);
    }
    output_char(output, '\n');
}

/* Writes how many cells differ in each key, or in each key of an event table, and wraps lines. */
static void write_counts(struct output *output, const logctl_divergence *divergence,
                         const char *heading, bool events_only) {
    size_t column = 0;
    for (size_t i = 0, written = 0; i < divergence->key_count; i++) {
        const logctl_key_divergence *key = divergence->keys[i];
        if (events_only && !key->is_event) {
            continue;
        }
        output_text(output, written == 0 ? heading : ",");
        column += written == 0 ? strlen(heading) : 1;
        if (written++ == MOST_NAMES) {
            output_text(output, " ... --json lists all");
            break;
        }
        if (column + strlen(key->key->name) > LINE_COLUMNS) {
            output_text(output, "\n ");
            column = 1;
        }
        output_char(output, ' ');
        column += plain_string(output, str_of(key->key->name)) + strlen("  123");
        lc_output_format(output, " %" PRIu64, key->count);
    }
    output_text(output, column > 0 ? "\n" : "");
}

/* The cells after the phase that is blamed, or else at the end of the tick. */
static const logctl_divergence *verdict_cells(const logctl_verdict *verdict) {
    return verdict->phase ? verdict->phase->divergence : verdict->divergence;
}

/* Whether a cell is among the first `listed`. One cell may be lent at several addresses. */
static bool is_listed(const logctl_divergence *divergence, size_t listed,
                      const logctl_difference *cell) {
    for (size_t i = 0; i < listed; i++) {
        const logctl_difference *other = divergence->differences[i];
        if (other->key == cell->key && same_rid(other->rid, cell->rid)) {
            return true;
        }
    }
    return false;
}

/* Shows some of the event cells that did not fit among the first `listed`. */
static void write_events(struct output *output, const logctl_verdict *verdict, size_t listed,
                         size_t limit) {
    const logctl_divergence *divergence = verdict_cells(verdict);
    write_counts(output, divergence, "Events that differ:", true);
    uint64_t room = limit < MOST_EVENTS ? limit : MOST_EVENTS;
    for (size_t i = 0; i < divergence->key_count && divergence->count > listed; i++) {
        const logctl_key_divergence *key = divergence->keys[i];
        for (size_t k = 0; k < key->listed; k++) {
            if (key->is_event && room > 0 && !is_listed(divergence, listed, key->differences[k])) {
                write_difference(output, verdict, key->differences[k]);
                room--;
            }
        }
    }
}

static void write_past(struct output *output, const logctl_verdict *verdict,
                       const logctl_row_past *past) {
    static const char *const notes[] = {[LOGCTL_CHANGE_CELL] = "",
                                        [LOGCTL_CHANGE_BORN] = "  (born)",
                                        [LOGCTL_CHANGE_DELETED] = "  (deleted)",
                                        [LOGCTL_CHANGE_CARRIED] = "  (carried in)"};
    output_text(output, past->count > 0 ? "Last changes to " : "No earlier change to ");
    lc_show_row(output, table_of(verdict, past->cell), past->cell->rid, true);
    lc_output_format(output, " in %s, looking back to tick %" PRIu64 "%s\n",
                     past->run == verdict->a ? "A" : "B", past->from, past->count > 0 ? ":" : ".");
    for (size_t i = 0; i < past->count; i++) {
        const logctl_change *change = past->changes[i];
        const logctl_codebook *codebook = logctl_log_codebook(past->run->log);
        lc_output_format(output, "  tick %" PRIu64 "  ", change->tick);
        plain_string(output, str_of(logctl_key_at(codebook, change->key)->column));
        output_text(output, "  ");
        lc_show_change(output, logctl_key_at(codebook, change->key), change);
        lc_output_format(output, "%s\n", notes[change->kind]);
    }
}

static void write_extent(struct output *output, const char *before,
                         const logctl_divergence *divergence) {
    lc_output_format(output, "%s in %" PRIu64 " cell%s of %" PRIu64 " row%s.\n", before,
                     divergence->count, plural(divergence->count), divergence->row_count,
                     plural(divergence->row_count));
}

static void write_largest(struct output *output, const logctl_verdict *verdict) {
    const logctl_difference *cell = verdict->largest;
    const bool is_reference = cell->key_a->is_reference || cell->key_b->is_reference;
    output_text(output, is_reference ? "A reference that differs" : "The largest error");
    if (verdict->largest_error > 0) {
        lc_output_rounded(output, " is ", 0, 3, verdict->largest_error);
    }
    output_text(output, ":\n");
    write_difference(output, verdict, verdict->largest);
}

/* What differs, the likeliest cause, and what to do about it. */
static void write_causes(struct output *output, const logctl_verdict *verdict) {
    if (verdict->inputs == LOGCTL_INPUTS_DIFFER) {
        lc_output_format(output,
                         "The inputs already differ at tick %" PRIu64
                         ": the runs were not given the same input.\n",
                         verdict->input_tick);
    }
    lc_order_text(output, verdict);
    lc_blame_text(output, verdict);
}

static void write_parts(struct output *output, const logctl_verdict *verdict) {
    const char *a = verdict->a->part;
    const char *b = verdict->b->part;
    if (a != NULL) {
        plain_after(output, "A has that row in its part ", a);
    }
    if (b != NULL) {
        plain_after(output, a != NULL ? ", and B in " : "B has that row in its part ", b);
    }
    output_text(output, a != NULL || b != NULL ? ".\n" : "");
}

static void write_findings(struct output *output, const logctl_verdict *verdict, size_t limit) {
    const logctl_divergence *divergence = verdict_cells(verdict);
    write_extent(output, ",", divergence);
    if (limit > 0 && divergence->count > 1) {
        write_largest(output, verdict);
    } else if (limit > 0) {
        write_difference(output, verdict, verdict->largest);
    }
    if (limit > 0) {
        write_parts(output, verdict);
    }
    write_causes(output, verdict);
    lc_clues_text(output, verdict);
    lc_builds_text(output, verdict);
}

static void write_cells(struct output *output, const logctl_verdict *verdict, size_t limit) {
    const logctl_divergence *divergence = verdict_cells(verdict);
    size_t listed = limit < divergence->listed ? limit : divergence->listed;
    if (divergence->count > 1 || listed == 0) {
        output_text(output, "Cells that differ:\n");
        for (size_t i = 0; i < listed; i++) {
            write_difference(output, verdict, divergence->differences[i]);
        }
        if (divergence->count > listed) {
            lc_output_format(output, "  ... %" PRIu64 " not listed; --limit N lists more\n",
                             divergence->count - listed);
        }
        write_counts(output, divergence, "Cells per key:", false);
    }
    write_events(output, verdict, listed, limit);
    if (verdict->divergence->count != divergence->count) {
        write_extent(output, "By the end of the tick they differ", verdict->divergence);
    }
    if (verdict->inputs == LOGCTL_INPUTS_SAME) {
        output_text(output, "The inputs are the same in all the ticks compared.\n");
    }
    if (verdict->past != NULL) {
        write_past(output, verdict, verdict->past);
    }
}

static void write_trail_keys(struct output *output, const logctl_verdict *verdict) {
    const logctl_phase_divergence *phase = verdict->phase;
    const size_t count = phase ? phase->trail_key_count : verdict->trail_key_count;
    for (size_t i = 0; i < count && i < MOST_NAMES; i++) {
        plain_after(output, i == 0 ? ", in " : ", ",
                    (phase ? phase->trail_keys : verdict->trail_keys)[i]->name);
    }
    output_text(output, count > MOST_NAMES ? " ... --json lists all.\n" : ".\n");
}

static void write_hashes(struct output *output, const logctl_verdict *verdict) {
    const logctl_divergence *divergence = verdict->divergence;
    bool ask_b = verdict->b->log == NULL;
    uint64_t shift = ask_b ? (uint64_t)verdict->compared->options->offset : 0;
    uint64_t from =
        verdict->compared->equal_count > 0 ? verdict->compared->last_equal : divergence->tick;
    if (verdict->trail_key_count > 0) {
        write_trail_keys(output, verdict);
        write_causes(output, verdict);
    } else {
        lc_output_format(output, ".\n  hash  A: %016" PRIx64 "  B: %016" PRIx64 "\n",
                         divergence->hash_a, divergence->hash_b);
    }
    if (lc_pruned_text(output, verdict)) {
        return;
    }
    lc_output_format(output,
                     "To see the cells, bisect with --overlap against this slice of %s's log:\n"
                     "  logctl slice LOG --from %" PRIu64 " --to %" PRIu64 " -o slice.log\n",
                     ask_b ? "B" : "A", from + shift, divergence->tick + shift);
}

static void write_conclusion(struct output *output, const logctl_verdict *verdict, size_t limit) {
    const logctl_comparison_info *compared = verdict->compared;
    if (verdict->divergence != NULL) {
        lc_output_format(output, "The runs first differ at tick %" PRIu64, verdict->tick);
        lc_phase_text(output, verdict);
        write_time(output, verdict, verdict->tick);
        if (verdict->divergence->count > 0) {
            write_findings(output, verdict, limit);
        } else {
            write_hashes(output, verdict);
            lc_builds_text(output, verdict);
        }
        lc_cuts_text(output, verdict);
    } else if (verdict->reason == LOGCTL_REASON_SPAN) {
        lc_output_format(
            output,
            "The runs differ in span: no cell differs, but only %s covers tick %" PRIu64
            ".\n--overlap compares just the ticks that both cover.\n",
            compared->span_in_a ? "A" : "B", compared->span_tick);
    } else {
        output_text(output, "The runs are the same");
        lc_scope_text(output, compared);
        output_text(output, verdict->a->refusal || verdict->b->refusal ? ", in what was recorded.\n"
                                                                       : ".\n");
    }
    lc_doubts_text(output, verdict->a, verdict->b, compared);
    lc_rounding_text(output, compared);
}

void lc_verdict_text(struct output *output, const logctl_verdict *verdict, size_t limit,
                     bool with_next) {
    const logctl_comparison_info *compared = verdict->compared;
    write_conclusion(output, verdict, limit);
    if (with_next && verdict->largest != NULL) {
        lc_next_text(output, verdict);
    }
    output_char(output, '\n');
    lc_runs_text(output, verdict->a, verdict->b);
    write_metadata(output, verdict);
    lc_compared_text(output, compared);
    if (compared->options->offset != 0) {
        lc_output_format(output, ", each of A's ticks T with B's T%+" PRId64,
                         compared->options->offset);
    }
    output_text(output, ".\n");
    if (verdict->divergence != NULL && compared->equal_count > 0) {
        lc_output_format(output, "They are last equal at tick %" PRIu64, compared->last_equal);
        write_time(output, verdict, compared->last_equal);
        lc_scope_text(output, compared);
        output_text(output, ".\n");
    }
    if (verdict->largest != NULL) {
        write_cells(output, verdict, limit);
    } else if (with_next && verdict->divergence != NULL) {
        lc_rerun_text(output, verdict);
    }
}
