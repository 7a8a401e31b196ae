/* The spread for programs: CSV and JSON. */
#include "compare.h"
#include "report.h"

/* Where only hashes differ, the counts are unknown. An error without a size is unknown too, since 0
 * would mean equal. */
struct step_figures {
    uint64_t rows, cells;
    double max_error;
    bool has_counts, has_error;
};

/* A step at which the runs converge is all zeros. */
static struct step_figures figures_of(const logctl_divergence *step) {
    return step == NULL ? (struct step_figures){0, 0, 0, true, true}
                        : (struct step_figures){step->row_count, step->count, step->max_error,
                                                step->count > 0,
                                                error_has_size(step->max_error, step->unsized)};
}

static void write_field(struct output *output, bool known, logctl_type type, uint64_t bits) {
    output_char(output, ',');
    if (known) {
        output_scalar(output, type, bits);
    }
}

logctl_status lc_spread_csv(struct output *output, logctl_comparison *comparison) {
    const logctl_spread *spread = NULL;
    logctl_status status = lc_spread_step(comparison, &spread);
    output_text(output, status < 0 ? "" : "tick,rows,cells,max_error\n");
    for (; status == LOGCTL_OK && output->error == 0;
         status = lc_spread_step(comparison, &spread)) {
        const struct step_figures step = figures_of(spread->step);
        output_scalar(output, LOGCTL_U64, spread->step_tick);
        write_field(output, step.has_counts, LOGCTL_U64, step.rows);
        write_field(output, step.has_counts, LOGCTL_U64, step.cells);
        write_field(output, step.has_error, LOGCTL_F64, (union number){.f64 = step.max_error}.u64);
        output_char(output, '\n');
    }
    return status;
}

static void write_step(struct json *json, const logctl_spread *spread) {
    const struct step_figures step = figures_of(spread->step);
    json_object(json, NULL);
    json_uint(json, "tick", spread->step_tick);
    lc_json_uint_if(json, "rows", step.has_counts, step.rows);
    lc_json_uint_if(json, "cells", step.has_counts, step.cells);
    lc_json_real_if(json, "max_error", step.has_error, step.max_error);
    lc_json_close(json);
}

static void write_key(struct json *json, const logctl_key_spread *key) {
    json_object(json, NULL);
    lc_json_text(json, "key", key->key->name);
    lc_json_text(json, "system", key->key->system);
    json_uint(json, "onset", key->onset);
    json_uint(json, "last", key->last_tick);
    json_uint(json, "ticks", key->tick_count);
    json_uint(json, "most_rows", key->most_cells);
    bool has_size = error_has_size(key->max_error, key->unsized);
    lc_json_real_if(json, "max_error", has_size, key->max_error);
    lc_json_real_if(json, "rel_error", has_size, key->rel_error);
    lc_json_real_if(json, "rms_error", has_size, key->rms_error);
    lc_json_close(json);
}

static void write_corner(struct json *json, const char *name, const uint64_t *at, uint32_t rank) {
    json_array(json, name);
    for (uint32_t axis = 0; axis < rank; axis++) {
        json_uint(json, NULL, at[axis]);
    }
    lc_json_close(json);
}

static void write_jump(struct json *json, const char *name, const logctl_jump *jump) {
    if (!json_object_if(json, name, jump != NULL) || jump == NULL) {
        return;
    }
    json_uint(json, "tick", jump->tick);
    lc_json_text(json, "key", jump->key->name);
    lc_json_text(json, "phase", jump->phase);
    lc_json_uint_if(json, "occurrence", jump->phase != NULL, jump->occurrence);
    lc_json_real_if(json, "before", true, jump->before);
    lc_json_real_if(json, "after", error_has_size(jump->after, jump->unsized), jump->after);
    lc_json_real_if(json, "tolerance", true, jump->tolerance);
    lc_json_uint_if(json, "previous_tick", jump->has_previous, jump->previous_tick);
    json_uint(json, "rows", jump->rows);
    json_array(json, "rids");
    for (size_t i = 0; i < jump->listed; i++) {
        lc_json_value(json, NULL, &jump->rids[i]);
    }
    lc_json_close(json);
    if (json_object_if(json, "box", jump->rank > 0)) {
        write_corner(json, "from", jump->box_from, jump->rank);
        write_corner(json, "to", jump->box_to, jump->rank);
        lc_json_close(json);
    }
    lc_json_close(json);
}

static void write_growth(struct json *json, const logctl_spread *spread) {
    static const char *const names[] = {[LOGCTL_GROWTH_ROUND_OFF] = "round-off",
                                        [LOGCTL_GROWTH_LEAP] = "leap",
                                        [LOGCTL_GROWTH_THRESHOLD] = "threshold",
                                        [LOGCTL_GROWTH_UNKNOWN] = "unknown"};
    bool is_leap = spread->growth == LOGCTL_GROWTH_LEAP;
    lc_json_text(json, "growth", names[spread->growth]);
    write_jump(json, "jump", is_leap ? spread->jump : NULL);
    write_jump(json, "possible_jump", is_leap ? NULL : spread->jump);
}

static void write_unsized(struct json *json, const char *name, const logctl_spread *spread,
                          uint32_t flag) {
    json_array(json, name);
    for (size_t i = 0; i < spread->key_count; i++) {
        if (spread->keys[i]->unsized & flag) {
            lc_json_text(json, NULL, spread->keys[i]->key->name);
        }
    }
    lc_json_close(json);
}

static void write_summary(struct json *json, const logctl_spread *spread) {
    json_array(json, "keys");
    for (size_t i = 0; i < spread->key_count; i++) {
        write_key(json, spread->keys[i]);
    }
    lc_json_close(json);
    write_unsized(json, "not_finite", spread, LOGCTL_NOT_FINITE);
    write_unsized(json, "absent", spread, LOGCTL_ABSENT);
    lc_reason_json(json, spread->reason, spread->tick);
    json_uint(json, "differing_ticks", spread->tick_count);
    lc_json_uint_if(json, "converged_at", spread->last_stretch.converged,
                    spread->last_stretch.converged_at);
    write_growth(json, spread);
    lc_doubts_json(json, spread->a, spread->b, spread->compared);
}

logctl_status lc_spread_json(struct json *json, logctl_comparison *comparison) {
    const logctl_spread *spread = NULL;
    logctl_status status = lc_spread_step(comparison, &spread);
    if (status >= 0) {
        json_object(json, NULL);
        json_array(json, "ticks");
    }
    for (; status == LOGCTL_OK && json->output->error == 0;
         status = lc_spread_step(comparison, &spread)) {
        write_step(json, spread);
    }
    if (status >= 0) {
        lc_json_close(json);
        write_summary(json, spread);
        lc_json_close(json);
    }
    return status;
}
