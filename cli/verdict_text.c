#include "quote.h"
#include "verdict.h"

#include <inttypes.h>

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void write_log(struct output *output, const char *name, const logctl_log_info *log) {
    output_format(output, "%s: ", name);
    plain_string(output, str_of(log->path));
    output_format(output, ", ticks %" PRIu64 " to %" PRIu64 "\n", log->first_tick, log->last_tick);
}

/* Values of two types can differ and look alike, so then each names its type. */
static void write_value(struct output *output, const logctl_value *value,
                        const logctl_value *other) {
    plain_value(output, value);
    if (value->present && other->present && value->type != other->type) {
        output_format(output, " (%s)", logctl_type_name(value->type));
    }
}

static void write_difference(struct output *output, const logctl_difference *difference) {
    output_text(output, "  ");
    plain_string(output, str_of(difference->key->name));
    output_text(output, "  rid ");
    plain_value(output, &difference->rid);
    output_text(output, "  A: ");
    write_value(output, &difference->a, &difference->b);
    output_text(output, "  B: ");
    write_value(output, &difference->b, &difference->a);
    if (difference->has_ulp) {
        output_format(output, "  (%" PRIu64 " ulp)", difference->ulp);
    }
    output_char(output, '\n');
}

static void write_divergence(struct output *output, const struct verdict *verdict) {
    const logctl_divergence *divergence = verdict->divergence;
    output_format(output, "The runs first differ at tick %" PRIu64 ", in %" PRIu64 " cell%s.\n",
                  divergence->tick, divergence->count, plural(divergence->count));
    for (size_t i = 0; i < verdict->listed; i++) {
        write_difference(output, divergence->differences[i]);
    }
    if (divergence->count > verdict->listed) {
        output_format(output, "  ... %" PRIu64 " not listed; --limit N lists more\n",
                      divergence->count - verdict->listed);
    }
}

void verdict_write_text(struct output *output, const struct verdict *verdict) {
    const logctl_comparison_info *compared = verdict->compared;
    write_log(output, "A", verdict->a);
    write_log(output, "B", verdict->b);
    output_format(output, "Compared %" PRIu64 " tick%s, from %" PRIu64 " to %" PRIu64 ".\n",
                  compared->tick_count, plural(compared->tick_count), compared->first_tick,
                  compared->last_tick);
    if (verdict->divergence != NULL) {
        write_divergence(output, verdict);
    } else if (compared->spans_differ) {
        bool in_a = verdict->a->first_tick <= compared->span_tick &&
                    compared->span_tick <= verdict->a->last_tick;
        output_format(output,
                      "The runs differ in span: no cell differs, but only %s covers tick %" PRIu64
                      ".\n--overlap compares just the ticks that both cover.\n",
                      in_a ? "A" : "B", compared->span_tick);
    } else {
        output_text(output, "The runs are the same.\n");
    }
}
