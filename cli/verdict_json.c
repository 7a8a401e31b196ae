#include "quote.h"
#include "verdict.h"

#include <inttypes.h>

static void write_difference(struct output *output, const logctl_difference *difference) {
    output_text(output, "{\"key\": ");
    json_string(output, str_of(difference->key->name));
    output_text(output, ", \"rid\": ");
    json_value(output, &difference->rid);
    output_text(output, ", \"a\": ");
    json_value(output, &difference->a);
    output_text(output, ", \"b\": ");
    json_value(output, &difference->b);
    if (difference->has_ulp) {
        output_format(output, ", \"ulp\": %" PRIu64 "}", difference->ulp);
    } else {
        output_text(output, ", \"ulp\": null}");
    }
}

static void write_log(struct output *output, const char *name, const logctl_log_info *log) {
    output_format(output, ",\n \"%s\": {\"path\": ", name);
    json_string(output, str_of(log->path));
    output_format(output, ", \"from\": %" PRIu64 ", \"to\": %" PRIu64 "}", log->first_tick,
                  log->last_tick);
}

void verdict_write_json(struct output *output, const struct verdict *verdict) {
    const logctl_divergence *divergence = verdict->divergence;
    const logctl_comparison_info *compared = verdict->compared;
    if (verdict_differs(verdict)) {
        output_format(output, "{\"diverged\": true, \"reason\": \"%s\", \"tick\": %" PRIu64,
                      divergence ? "cells" : "span",
                      divergence ? divergence->tick : compared->span_tick);
    } else {
        output_text(output, "{\"diverged\": false, \"reason\": null, \"tick\": null");
    }
    output_format(output, ", \"compared\": {\"from\": %" PRIu64 ", \"to\": %" PRIu64 "}",
                  compared->first_tick, compared->last_tick);
    write_log(output, "a", verdict->a);
    write_log(output, "b", verdict->b);
    output_format(output, ",\n \"count\": %" PRIu64 ", \"differences\": [",
                  divergence ? divergence->count : 0);
    for (size_t i = 0; divergence != NULL && i < verdict->listed; i++) {
        output_text(output, i > 0 ? ",\n  " : "\n  ");
        write_difference(output, divergence->differences[i]);
    }
    output_text(output, "]}\n");
}
