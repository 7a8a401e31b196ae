/* Every field is always there, as null or [] where it does not apply. */
#include "quote.h"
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

static void write_difference(struct output *output, size_t index,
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
    write_text_field(output, ", \"label\": ", difference_label(difference));
    output_char(output, '}');
}

static void write_run(struct output *output, const char *name, const logctl_run *run) {
    output_format(output, ",\n \"%s\": {\"path\": ", name);
    json_string(output, str_of(run->name));
    output_format(output, ", \"from\": %" PRIu64 ", \"to\": %" PRIu64 "}", run_first_tick(run),
                  run_last_tick(run));
}

static void write_outcome(struct output *output, const struct verdict *verdict) {
    const logctl_divergence *divergence = verdict->divergence;
    const logctl_comparison_info *compared = verdict->compared;
    bool differs = verdict_differs(verdict);
    const char *reason = divergence ? "cells" : "span";
    uint64_t tick = divergence ? divergence->tick : compared->span_tick;
    output_format(output, "{\"diverged\": %s", json_bool(differs));
    write_text_field(output, ", \"reason\": ", differs ? reason : NULL);
    write_number_field(output, ", \"tick\": ", differs, tick);
    output_format(output, ", \"compared\": {\"from\": %" PRIu64 ", \"to\": %" PRIu64 "}",
                  compared->first_tick, compared->last_tick);
    write_number_field(output, ",\n \"last_equal\": ", compared->equal_count > 0,
                       compared->last_equal);
    output_format(output, differs && verdict->dt > 0 ? ", \"time\": %.15g" : ", \"time\": null",
                  (double)tick * verdict->dt);
    if (divergence != NULL) {
        output_format(output,
                      ", \"hashes\": {\"a\": \"%016" PRIx64 "\", \"b\": \"%016" PRIx64 "\"}",
                      divergence->hash_a, divergence->hash_b);
    } else {
        output_text(output, ", \"hashes\": null");
    }
}

static void write_metadata(struct output *output, const struct verdict *verdict) {
    output_text(output, ",\n \"metadata\": [");
    struct meta_difference meta = {0};
    for (size_t i = 0; verdict_next_meta(verdict, &meta); i++) {
        write_text_field(output, i > 0 ? ",\n  {\"name\": " : "\n  {\"name\": ", meta.name);
        write_text_field(output, ", \"a\": ", meta.a);
        write_text_field(output, ", \"b\": ", meta.b);
        output_char(output, '}');
    }
    output_char(output, ']');
}

static void write_cells(struct output *output, const logctl_divergence *divergence,
                        uint64_t limit) {
    output_text(output, ", \"differences\": [");
    for (size_t i = 0; i < divergence->listed && i < limit; i++) {
        write_difference(output, i, divergence->differences[i]);
    }
    output_text(output, "],\n \"keys\": [");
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
            write_difference(output, written++, key->differences[k]);
        }
    }
    write_text_field(output, "],\n \"system\": ",
                     divergence->key_count > 0 ? divergence->keys[0]->key->system : NULL);
}

static void write_inputs(struct output *output, const struct verdict *verdict) {
    if (verdict->inputs == INPUTS_UNKNOWN) {
        output_text(output, ", \"inputs\": null");
        return;
    }
    bool differ = verdict->inputs == INPUTS_DIFFER;
    output_format(output, ", \"inputs\": {\"differ\": %s", json_bool(differ));
    write_number_field(output, ", \"tick\": ", differ, verdict->input_tick);
    output_char(output, '}');
}

static void write_story(struct output *output, const struct verdict *verdict) {
    const struct story *story = &verdict->story;
    if (story->cell == NULL) {
        output_text(output, ",\n \"history\": null");
        return;
    }
    write_text_field(output, ",\n \"history\": {\"run\": ", story->run == verdict->a ? "a" : "b");
    write_text_field(output, ", \"table\": ", story->table);
    output_text(output, ", \"rid\": ");
    json_value(output, &story->cell->rid);
    output_format(output, ", \"from\": %" PRIu64 ", \"changes\": [", story->from);
    for (size_t i = 0; i < story->count; i++) {
        const logctl_change *change = &story->changes[i];
        const logctl_codebook *codebook = logctl_log_codebook(story->run->log);
        output_format(output, "%s\n  {\"tick\": %" PRIu64, i > 0 ? "," : "", change->tick);
        write_text_field(output, ", \"key\": ", logctl_key_at(codebook, change->key)->name);
        output_text(output, ", \"before\": ");
        json_value(output, &change->before);
        output_text(output, ", \"after\": ");
        json_value(output, &change->after);
        output_char(output, '}');
    }
    output_text(output, "]}");
}

void verdict_write_json(struct output *output, const struct verdict *verdict) {
    static const logctl_divergence none;
    const logctl_divergence *divergence = verdict->divergence ? verdict->divergence : &none;
    bool counted = verdict->divergence == NULL || verdict_has_cells(verdict);
    write_outcome(output, verdict);
    write_run(output, "a", verdict->a);
    write_run(output, "b", verdict->b);
    write_metadata(output, verdict);
    write_number_field(output, ",\n \"count\": ", counted, divergence->count);
    write_number_field(output, ", \"rows\": ", counted, divergence->row_count);
    write_cells(output, divergence, verdict->limit);
    write_inputs(output, verdict);
    write_story(output, verdict);
    output_text(output, "}\n");
}
