/* The verdict as JSON. Every field but those of show.h is always there, as null or [] where it does
 * not apply. */
#include "doubts.h"
#include "rounding.h"
#include "show.h"
#include "text.h"
#include "verdict.h"

#include <inttypes.h>

static void write_text_field(struct output *output, const char *lead, const char *text) {
    output_text(output, lead);
    if (text != NULL) {
        json_string(output, str_of(text));
    } else {
        output_text(output, "null");
    }
}

static void write_number_field(struct output *output, const char *lead, bool known,
                               uint64_t number) {
    output_format(output, known ? "%s%" PRIu64 : "%snull", lead, number);
}

static void write_bits_field(struct output *output, const char *lead, const logctl_value *value) {
    output_text(output, lead);
    if (value->present && value->type != LOGCTL_STR && value->type != LOGCTL_TAG) {
        output_char(output, '"');
        write_bits(output, value);
        output_char(output, '"');
    } else {
        output_text(output, "null");
    }
}

static void write_difference(struct output *output, const logctl_verdict *verdict, size_t index,
                             const logctl_difference *difference) {
    write_text_field(output,
                     index > 0 ? ",\n  {\"key\": " : "\n  {\"key\": ", difference->key->name);
    output_text(output, ", \"rid\": ");
    json_value(output, &difference->rid);
    output_text(output, ", \"a\": ");
    json_value(output, &difference->a);
    output_text(output, ", \"b\": ");
    json_value(output, &difference->b);
    write_number_field(output, ", \"ulp\": ", difference->has_ulp, difference->ulp);
    write_bits_field(output, ", \"a_bits\": ", &difference->a);
    write_bits_field(output, ", \"b_bits\": ", &difference->b);
    write_text_field(output, ", \"label\": ", difference->label);
    show_rid_json(output, table_of_key(difference->key, verdict->a->log, verdict->b->log),
                  difference->rid);
    if (difference->key_a->label_count > 0 && difference->key_b->label_count > 0) {
        static const logctl_value absent;
        show_values_json(output, difference->key_a, "a", &difference->a, "b", &absent);
        show_values_json(output, difference->key_b, "a", &absent, "b", &difference->b);
    } else {
        show_values_json(output, difference->key, "a", &difference->a, "b", &difference->b);
    }
    output_char(output, '}');
}

static void write_run(struct output *output, const char *name, const logctl_run_info *run) {
    output_format(output, ",\n \"%s\": {\"path\": ", name);
    json_string(output, str_of(run->name));
    output_format(output, ", \"from\": %" PRIu64 ", \"to\": %" PRIu64 "}", run->first_tick,
                  run->last_tick);
}

void reason_write_json(struct output *output, logctl_reason reason, uint64_t tick) {
    static const char *const names[] = {[LOGCTL_REASON_NONE] = NULL,
                                        [LOGCTL_REASON_CELLS] = "cells",
                                        [LOGCTL_REASON_SPAN] = "span"};
    output_format(output, "\"diverged\": %s", json_bool(reason != LOGCTL_REASON_NONE));
    write_text_field(output, ", \"reason\": ", names[reason]);
    write_number_field(output, ", \"tick\": ", reason != LOGCTL_REASON_NONE, tick);
}

static void write_outcome(struct output *output, const logctl_verdict *verdict) {
    const logctl_divergence *divergence = verdict->divergence;
    const logctl_comparison_info *compared = verdict->compared;
    bool differs = verdict->reason != LOGCTL_REASON_NONE;
    output_char(output, '{');
    reason_write_json(output, verdict->reason, verdict->tick);
    output_format(output, ", \"compared\": {\"from\": %" PRIu64 ", \"to\": %" PRIu64 "}",
                  compared->first_tick, compared->last_tick);
    write_number_field(output, ",\n \"last_equal\": ", compared->equal_count > 0,
                       compared->last_equal);
    output_format(output, differs && verdict->dt > 0 ? ", \"time\": %.15g" : ", \"time\": null",
                  (double)verdict->tick * verdict->dt);
    if (divergence != NULL) {
        output_format(output,
                      ", \"hashes\": {\"a\": \"%016" PRIx64 "\", \"b\": \"%016" PRIx64 "\"}",
                      divergence->hash_a, divergence->hash_b);
    } else {
        output_text(output, ", \"hashes\": null");
    }
}

static void write_metadata(struct output *output, const logctl_verdict *verdict) {
    output_text(output, ",\n \"metadata\": [");
    for (size_t i = 0; i < verdict->meta_count; i++) {
        const logctl_meta_difference *meta = verdict->meta[i];
        write_text_field(output, i > 0 ? ",\n  {\"name\": " : "\n  {\"name\": ", meta->name);
        write_text_field(output, ", \"a\": ", meta->a);
        write_text_field(output, ", \"b\": ", meta->b);
        output_char(output, '}');
    }
    output_char(output, ']');
}

static void write_listing(struct output *output, const logctl_verdict *verdict,
                          const logctl_divergence *divergence, uint64_t limit) {
    output_text(output, ", \"differences\": [");
    for (size_t i = 0; i < divergence->listed && i < limit; i++) {
        write_difference(output, verdict, i, divergence->differences[i]);
    }
    output_char(output, ']');
}

static void write_cells(struct output *output, const logctl_verdict *verdict,
                        const logctl_divergence *divergence, uint64_t limit) {
    write_listing(output, verdict, divergence, limit);
    output_text(output, ",\n \"keys\": [");
    for (size_t i = 0; i < divergence->key_count; i++) {
        const logctl_key_divergence *key = divergence->keys[i];
        write_text_field(output, i > 0 ? ",\n  {\"key\": " : "\n  {\"key\": ", key->key->name);
        write_text_field(output, ", \"system\": ", key->key->system);
        output_format(output, ", \"count\": %" PRIu64 "}", key->count);
    }
    output_text(output, "],\n \"events\": [");
    for (size_t i = 0, written = 0; i < divergence->key_count; i++) {
        const logctl_key_divergence *key = divergence->keys[i];
        for (size_t k = 0; key->is_event && k < key->listed && written < limit; k++) {
            write_difference(output, verdict, written++, key->differences[k]);
        }
    }
    output_char(output, ']');
}

static void write_blame(struct output *output, const logctl_verdict *verdict, uint64_t limit) {
    static const char *const names[] = {[LOGCTL_BLAME_NONE] = NULL,
                                        [LOGCTL_BLAME_PHASE] = "phase",
                                        [LOGCTL_BLAME_PHASES_DIFFER] = "phases_differ",
                                        [LOGCTL_BLAME_NO_PHASES] = "no_phases",
                                        [LOGCTL_BLAME_ONE_SIDED] = "one_sided",
                                        [LOGCTL_BLAME_UNRECORDED] = "unrecorded",
                                        [LOGCTL_BLAME_EARLIER] = "earlier",
                                        [LOGCTL_BLAME_SCRATCH] = "scratch"};
    if (verdict->phase != NULL) {
        write_text_field(output, ",\n \"phase\": {\"name\": ", verdict->phase->name);
        write_number_field(output, ", \"count\": ", true, verdict->phase->divergence->count);
        write_listing(output, verdict, verdict->phase->divergence, limit);
        const logctl_key_info *scratch = verdict->phase->scratch_key;
        write_text_field(output, ",\n  \"scratch_phase\": ", verdict->phase->scratch_phase);
        write_text_field(output, ", \"scratch_key\": ", scratch ? scratch->name : NULL);
        output_char(output, '}');
    } else {
        output_text(output, ",\n \"phase\": null");
    }
    output_text(output, ",\n \"largest\":");
    if (verdict->largest != NULL) {
        write_difference(output, verdict, 0, verdict->largest);
    } else {
        output_text(output, " null");
    }
    write_text_field(output, ",\n \"system\": ", verdict->system);
    write_text_field(output, ", \"blame\": ", names[verdict->blame]);
}

static void write_inputs(struct output *output, const logctl_verdict *verdict) {
    if (verdict->inputs == LOGCTL_INPUTS_UNKNOWN) {
        output_text(output, ", \"inputs\": null");
        return;
    }
    bool differ = verdict->inputs == LOGCTL_INPUTS_DIFFER;
    output_format(output, ", \"inputs\": {\"differ\": %s", json_bool(differ));
    write_number_field(output, ", \"tick\": ", differ, verdict->input_tick);
    output_char(output, '}');
}

static void write_past(struct output *output, const logctl_verdict *verdict) {
    const logctl_row_past *past = verdict->past;
    if (past == NULL) {
        output_text(output, ",\n \"history\": null");
        return;
    }
    write_text_field(output, ",\n \"history\": {\"run\": ", past->run == verdict->a ? "a" : "b");
    write_text_field(output, ", \"table\": ", past->table);
    output_text(output, ", \"rid\": ");
    json_value(output, &past->cell->rid);
    show_rid_json(output, table_of_key(past->cell->key, verdict->a->log, verdict->b->log),
                  past->cell->rid);
    output_format(output, ", \"from\": %" PRIu64 ", \"changes\": [", past->from);
    for (size_t i = 0; i < past->count; i++) {
        const logctl_change *change = past->changes[i];
        const logctl_codebook *codebook = logctl_log_codebook(past->run->log);
        output_format(output, "%s\n  {\"tick\": %" PRIu64, i > 0 ? "," : "", change->tick);
        write_text_field(output, ", \"key\": ", logctl_key_at(codebook, change->key)->name);
        output_text(output, ", \"before\": ");
        json_value(output, &change->before);
        output_text(output, ", \"after\": ");
        json_value(output, &change->after);
        show_values_json(output, logctl_key_at(codebook, change->key), "before", &change->before,
                         "after", &change->after);
        output_char(output, '}');
    }
    output_text(output, "]}");
}

void verdict_write_json(struct output *output, const logctl_verdict *verdict, uint64_t limit) {
    static const logctl_divergence none;
    const logctl_divergence *divergence = verdict->divergence ? verdict->divergence : &none;
    bool counted = verdict->divergence == NULL || divergence->count > 0;
    write_outcome(output, verdict);
    write_run(output, "a", verdict->a);
    write_run(output, "b", verdict->b);
    doubts_write_json(output, verdict->a, verdict->b, verdict->compared);
    write_metadata(output, verdict);
    rounding_write_json(output, verdict->compared);
    write_number_field(output, ",\n \"count\": ", counted, divergence->count);
    write_number_field(output, ", \"rows\": ", counted, divergence->row_count);
    write_cells(output, verdict, divergence, limit);
    write_blame(output, verdict, limit);
    write_inputs(output, verdict);
    write_past(output, verdict);
    output_text(output, "}\n");
}
