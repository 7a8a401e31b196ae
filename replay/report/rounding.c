#include "rounding.h"

#include "quote.h"
#include "text.h"

enum { MOST_KEYS = 8 };

static void write_step(struct output *output, const char *before, double step, const char *exact) {
    output_text(output, before);
    if (step == 0) {
        output_text(output, exact);
    } else {
        output_scalar(output, LOGCTL_F64, (union number){.f64 = step}.u64);
    }
}

/* Lists the keys whose precision is alike in both logs, or else those whose precision is not. */
static void write_keys(struct output *output, const logctl_comparison_info *compared, bool alike,
                       const char *heading, void (*write)(struct output *, logctl_str)) {
    for (size_t i = 0, written = 0; i < compared->rounded_count; i++) {
        const logctl_rounded_key *key = compared->rounded[i];
        if ((key->a == key->b) != alike) {
            continue;
        }
        output_text(output, written == 0 ? heading : "");
        if (written++ == MOST_KEYS) {
            output_text(output, "  ... --json lists all\n");
            break;
        }
        output_text(output, "  ");
        write(output, str_of(key->name));
        write_step(output, alike ? "  " : "  A: ", key->a, "exact");
        if (!alike) {
            write_step(output, "  B: ", key->b, "exact");
        }
        output_char(output, '\n');
    }
}

void rounding_write_text(struct output *output, const logctl_comparison_info *compared,
                         void (*write)(struct output *output, logctl_str text)) {
    write_keys(
        output, compared, false,
        "The logs differ in precision, so even equal runs differ here; --abs allows for it:\n",
        write);
    write_keys(output, compared, true,
               "Both logs were rounded, which can hide a smaller difference:\n", write);
    if (compared->cosmetic_count > 0) {
        output_format(output, "Cosmetic keys left out: %zu; --cosmetic compares them.\n",
                      compared->cosmetic_count);
    }
}

void rounding_write_json(struct output *output, const logctl_comparison_info *compared) {
    output_text(output, ",\n \"rounded\": [");
    for (size_t i = 0; i < compared->rounded_count; i++) {
        const logctl_rounded_key *key = compared->rounded[i];
        json_after(output, i > 0 ? ",\n  {\"key\": " : "\n  {\"key\": ", key->name);
        write_step(output, ", \"a\": ", key->a, "null");
        write_step(output, ", \"b\": ", key->b, "null");
        output_char(output, '}');
    }
    output_format(output, "], \"cosmetic_left_out\": %zu", compared->cosmetic_count);
}
