/* The spread for programs: CSV and JSON. */
#include "number_text.h"
#include "quote.h"
#include "report.h"

#include <inttypes.h>

static void write_count(struct output *output, const char *before, uint64_t count) {
    output_text(output, before);
    output->end = u64_text(output_room(output, NUMBER_TEXT_BYTES), count);
}

/* Cells that differ with an error of 0 have no size to report, which must not read as equality. */
static void write_error(struct output *output, double error, bool differs, const char *none) {
    if (differs && error == 0) {
        output_text(output, none);
        return;
    }
    uint64_t bits;
    memcpy(&bits, &error, sizeof bits);
    output->end = scalar_text(output_room(output, NUMBER_TEXT_BYTES), LOGCTL_F64, bits);
}

static void write_csv_tick(struct output *output, const struct tick_spread *tick, bool first) {
    (void)first;
    write_count(output, "", tick->tick);
    write_count(output, ",", tick->rows);
    write_count(output, ",", tick->cells);
    output_char(output, ',');
    write_error(output, tick->max_error, tick->cells > 0, "");
    output_char(output, '\n');
}

const struct report_format report_csv = {"tick,rows,cells,max_error\n", write_csv_tick, NULL};

static void write_json_tick(struct output *output, const struct tick_spread *tick, bool first) {
    write_count(output, first ? "\n  {\"tick\": " : ",\n  {\"tick\": ", tick->tick);
    write_count(output, ", \"rows\": ", tick->rows);
    write_count(output, ", \"cells\": ", tick->cells);
    output_text(output, ", \"max_error\": ");
    write_error(output, tick->max_error, tick->cells > 0, "null");
    output_char(output, '}');
}

static void write_key(struct output *output, const struct key_spread *key) {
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
    write_error(output, key->max_error, true, "null");
    output_char(output, '}');
}

static void write_verdict(struct output *output, const struct spread *spread) {
    const logctl_comparison_info *compared = spread->compared;
    if (spread_differs(spread)) {
        bool cells = spread->tick_count > 0;
        output_format(output, "\"diverged\": true, \"reason\": \"%s\", \"tick\": %" PRIu64,
                      cells ? "cells" : "span",
                      cells ? spread->stretches[0].from : compared->span_tick);
    } else {
        output_text(output, "\"diverged\": false, \"reason\": null, \"tick\": null");
    }
    write_count(output, ", \"compared\": {\"from\": ", compared->first_tick);
    write_count(output, ", \"to\": ", compared->last_tick);
    write_count(output, "},\n \"differing_ticks\": ", spread->tick_count);
    if (spread->latest.converged) {
        write_count(output, ", \"converged_at\": ", spread->latest.converged_at);
    } else {
        output_text(output, ", \"converged_at\": null");
    }
}

static void write_json_summary(struct output *output, const struct spread *spread) {
    output_text(output, "],\n \"keys\": [");
    for (size_t i = 0; i < spread->key_count; i++) {
        output_text(output, i > 0 ? ",\n  " : "\n  ");
        write_key(output, &spread->keys[i]);
    }
    output_text(output, "],\n ");
    write_verdict(output, spread);
    output_text(output, "}\n");
}

const struct report_format report_json = {"{\"ticks\": [", write_json_tick, write_json_summary};
