/* The spread for programs: CSV and JSON. */
#include "doubts.h"
#include "number_text.h"
#include "quote.h"
#include "report.h"
#include "rounding.h"
#include "text.h"
#include "verdict.h"

static void write_count(struct output *output, const char *before, uint64_t count) {
    output_text(output, before);
    output->end = u64_text(output_room(output, NUMBER_TEXT_BYTES), count);
}

/* An error without a size is written as `none`, since 0 would mean equal. */
static void write_error(struct output *output, double error, uint32_t unsized, bool differs,
                        const char *none) {
    if (differs && !error_has_size(error, unsized)) {
        output_text(output, none);
        return;
    }
    uint64_t bits;
    memcpy(&bits, &error, sizeof bits);
    output->end = scalar_text(output_room(output, NUMBER_TEXT_BYTES), LOGCTL_F64, bits);
}

/* A step at which the runs converge is written as zeros. */
static const logctl_divergence *step_counts(const logctl_spread *spread) {
    static const logctl_divergence zeros;
    return spread->step ? spread->step : &zeros;
}

/* Where only hashes differ, the counts are unknown. */
static void write_step(struct output *output, const logctl_spread *spread,
                       const char *const leads[3], const char *none) {
    const logctl_divergence *step = step_counts(spread);
    if (spread->step != NULL && step->count == 0) {
        output_format(output, "%s%s%s%s", leads[0], none, leads[1], none);
    } else {
        write_count(output, leads[0], step->row_count);
        write_count(output, leads[1], step->count);
    }
    output_text(output, leads[2]);
    write_error(output, step->max_error, step->unsized, spread->step != NULL, none);
}

static void write_csv_step(struct output *output, const logctl_spread *spread) {
    write_count(output, "", spread->step_tick);
    write_step(output, spread, (const char *const[]){",", ",", ","}, "");
    output_char(output, '\n');
}

const struct report_format report_csv = {"tick,rows,cells,max_error\n", write_csv_step, NULL};

static void write_json_step(struct output *output, const logctl_spread *spread) {
    static const char *const leads[] = {", \"rows\": ", ", \"cells\": ", ", \"max_error\": "};
    bool first = spread->step_tick == spread->tick;
    write_count(output, first ? "\n  {\"tick\": " : ",\n  {\"tick\": ", spread->step_tick);
    write_step(output, spread, leads, "null");
    output_char(output, '}');
}

static void write_key(struct output *output, const logctl_key_spread *key) {
    output_text(output, "{\"key\": ");
    json_string(output, str_of(key->key->name));
    output_text(output, ", \"system\": ");
    if (key->key->system != NULL) {
        json_string(output, str_of(key->key->system));
    } else {
        output_text(output, "null");
    }
    write_count(output, ", \"onset\": ", key->onset);
    write_count(output, ", \"last\": ", key->last_tick);
    write_count(output, ", \"ticks\": ", key->tick_count);
    write_count(output, ", \"most_rows\": ", key->most_cells);
    output_text(output, ", \"max_error\": ");
    write_error(output, key->max_error, key->unsized, true, "null");
    output_char(output, '}');
}

static void write_unsized(struct output *output, const char *lead, const logctl_spread *spread,
                          uint32_t flag) {
    output_text(output, lead);
    for (size_t i = 0, written = 0; i < spread->key_count; i++) {
        if (spread->keys[i]->unsized & flag) {
            json_after(output, written++ > 0 ? ", " : "", spread->keys[i]->key->name);
        }
    }
}

static void write_verdict(struct output *output, const logctl_spread *spread) {
    const logctl_comparison_info *compared = spread->compared;
    reason_write_json(output, spread->reason, spread->tick);
    write_count(output, ", \"compared\": {\"from\": ", compared->first_tick);
    write_count(output, ", \"to\": ", compared->last_tick);
    write_count(output, "},\n \"differing_ticks\": ", spread->tick_count);
    if (spread->last_stretch.converged) {
        write_count(output, ", \"converged_at\": ", spread->last_stretch.converged_at);
    } else {
        output_text(output, ", \"converged_at\": null");
    }
}

static void write_json_summary(struct output *output, const struct report *report) {
    const logctl_spread *spread = report->spread;
    output_text(output, "],\n \"keys\": [");
    for (size_t i = 0; i < spread->key_count; i++) {
        output_text(output, i > 0 ? ",\n  " : "\n  ");
        write_key(output, spread->keys[i]);
    }
    write_unsized(output, "],\n \"not_finite\": [", spread, LOGCTL_NOT_FINITE);
    write_unsized(output, "], \"absent\": [", spread, LOGCTL_ABSENT);
    output_text(output, "],\n ");
    write_verdict(output, spread);
    doubts_write_json(output, spread->a, spread->b, spread->compared);
    rounding_write_json(output, spread->compared);
    output_text(output, "}\n");
}

const struct report_format report_json = {"{\"ticks\": [", write_json_step, write_json_summary};
