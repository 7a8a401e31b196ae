/* The verdict as JSON. A field is always there, as null or [] where it does not apply, but for
 * those that show a label, bytes or a rid in another way, and a folder's part. */
#include "report.h"

static void write_bits_member(struct json *json, const char *name, const logctl_value *value) {
    const bool has_bits = value->present && value->type != LOGCTL_STR && value->type != LOGCTL_TAG;
    if (lc_json_null_unless(json, name, has_bits)) {
        output_char(lc_json_member(json, name), '"');
        write_bits(json->output, value);
        output_char(json->output, '"');
    }
}

static void write_difference(struct json *json, const char *name, const logctl_verdict *verdict,
                             const logctl_difference *cell) {
    if (json_object_if(json, name, cell != NULL)) {
        lc_json_text(json, "key", cell->key->name);
        lc_json_rid(json, table_of(verdict, cell), cell->rid);
        lc_coordinates_json(json, verdict, cell);
        lc_json_cell(json, "a", shown_key(cell, cell->key_a), &cell->a);
        lc_json_cell(json, "b", shown_key(cell, cell->key_b), &cell->b);
        lc_json_offset(json, cell->key, &cell->a, &cell->b);
        lc_json_uint_if(json, "ulp", cell->has_ulp, cell->ulp);
        write_bits_member(json, "a_bits", &cell->a);
        write_bits_member(json, "b_bits", &cell->b);
        lc_json_text(json, "label", cell->label);
        lc_json_text(json, "system", cell->key->system);
        lc_json_close(json);
    }
}

static void write_listing(struct json *json, const logctl_verdict *verdict,
                          const logctl_divergence *divergence, size_t limit) {
    json_array(json, "differences");
    for (size_t i = 0; i < divergence->listed && i < limit; i++) {
        write_difference(json, NULL, verdict, divergence->differences[i]);
    }
    lc_json_close(json);
}

static void write_run(struct json *json, const char *name, const logctl_run_info *run) {
    json_object(json, name);
    lc_json_text(json, "path", run->name);
    json_uint(json, "from", run->first_tick);
    json_uint(json, "to", run->last_tick);
    if (run->log != NULL && logctl_info(run->log)->part_count > 0) {
        lc_json_text(json, "part", run->part);
    }
    lc_json_close(json);
}

static void write_outcome(struct json *json, const logctl_verdict *verdict) {
    const logctl_comparison_info *compared = verdict->compared;
    lc_reason_json(json, verdict->reason, verdict->tick);
    lc_json_uint_if(json, "last_equal", compared->equal_count > 0, compared->last_equal);
    const bool has_time = verdict->reason != LOGCTL_REASON_NONE && verdict->dt > 0;
    const double time = (double)verdict->tick * verdict->dt;
    if (has_time && !json->typed) { /* so that 3 times 0.1 reads 0.3 */
        lc_output_rounded(lc_json_member(json, "time"), "", 0, 15, time);
    } else {
        lc_json_real_if(json, "time", has_time, time);
    }
    if (json_object_if(json, "hashes", verdict->divergence != NULL)) {
        lc_json_hash(json, "a", verdict->divergence->hash_a);
        lc_json_hash(json, "b", verdict->divergence->hash_b);
        lc_json_close(json);
    }
}

static void write_metadata(struct json *json, const logctl_verdict *verdict) {
    json_array(json, "metadata");
    for (size_t i = 0; i < verdict->meta_count; i++) {
        json_object(json, NULL);
        lc_json_text(json, "name", verdict->meta[i]->name);
        lc_json_text(json, "a", verdict->meta[i]->a);
        lc_json_text(json, "b", verdict->meta[i]->b);
        lc_json_close(json);
    }
    lc_json_close(json);
}

/* Only one of the two lists has any. A trail does not count cells. */
static void write_keys(struct json *json, const logctl_divergence *divergence,
                       const logctl_key_info *const *trail_keys, size_t trail_key_count) {
    json_array(json, "keys");
    for (size_t i = 0; i < divergence->key_count + trail_key_count; i++) {
        const logctl_key_divergence *cells = trail_key_count > 0 ? NULL : divergence->keys[i];
        const logctl_key_info *key = cells ? cells->key : trail_keys[i];
        json_object(json, NULL);
        lc_json_text(json, "key", key->name);
        lc_json_text(json, "system", key->system);
        lc_json_uint_if(json, "count", cells != NULL, cells ? cells->count : 0);
        lc_json_close(json);
    }
    lc_json_close(json);
}

static void write_cells(struct json *json, const logctl_verdict *verdict, size_t limit) {
    static const logctl_divergence none;
    const logctl_divergence *divergence = verdict->divergence ? verdict->divergence : &none;
    const bool counted = verdict->divergence == NULL || divergence->count > 0;
    lc_json_uint_if(json, "count", counted, divergence->count);
    lc_json_uint_if(json, "rows", counted, divergence->row_count);
    write_listing(json, verdict, divergence, limit);
    write_keys(json, divergence, verdict->trail_keys, verdict->trail_key_count);
    json_array(json, "events");
    limit = limit < divergence->listed ? limit : divergence->listed;
    for (size_t i = 0, written = 0; i < divergence->key_count; i++) {
        const logctl_key_divergence *key = divergence->keys[i];
        for (size_t k = 0; key->is_event && k < key->listed && written < limit; k++, written++) {
            write_difference(json, NULL, verdict, key->differences[k]);
        }
    }
    lc_json_close(json);
}

static void write_blame(struct json *json, const logctl_verdict *verdict, size_t limit) {
    static const char *const names[] = {
        [LOGCTL_BLAME_PHASE] = "phase",           [LOGCTL_BLAME_PHASES_DIFFER] = "phases_differ",
        [LOGCTL_BLAME_NO_PHASES] = "no_phases",   [LOGCTL_BLAME_ONE_SIDED] = "one_sided",
        [LOGCTL_BLAME_UNRECORDED] = "unrecorded", [LOGCTL_BLAME_EARLIER] = "earlier",
        [LOGCTL_BLAME_SCRATCH] = "scratch"};
    const logctl_phase_divergence *phase = verdict->phase;
    if (json_object_if(json, "phase", phase != NULL)) {
        lc_json_text(json, "name", phase->name);
        json_uint(json, "occurrence", phase->occurrence);
        lc_json_text(json, "previous", phase->previous);
        lc_json_text(json, "scratch_phase", phase->scratch_phase);
        lc_json_text(json, "scratch_key", phase->scratch_key ? phase->scratch_key->name : NULL);
        lc_json_uint_if(json, "count", phase->trail_key_count == 0, phase->divergence->count);
        write_keys(json, phase->divergence, phase->trail_keys, phase->trail_key_count);
        write_listing(json, verdict, phase->divergence, limit);
        lc_json_close(json);
    }
    write_difference(json, "largest", verdict, verdict->largest);
    lc_json_real_if(json, "largest_error", verdict->largest_error > 0, verdict->largest_error);
    lc_json_text(json, "system", verdict->system);
    lc_json_text(json, "blame", names[verdict->blame]);
}

static void write_inputs(struct json *json, const logctl_verdict *verdict) {
    if (json_object_if(json, "inputs", verdict->inputs != LOGCTL_INPUTS_UNKNOWN)) {
        const bool differ = verdict->inputs == LOGCTL_INPUTS_DIFFER;
        json_flag(json, "differ", differ);
        lc_json_uint_if(json, "tick", differ, verdict->input_tick);
        lc_json_close(json);
    }
}

static void write_past(struct json *json, const logctl_verdict *verdict) {
    const logctl_row_past *past = verdict->past;
    if (!json_object_if(json, "history", past != NULL)) {
        return;
    }
    lc_json_text(json, "run", past->run == verdict->a ? "a" : "b");
    lc_json_text(json, "table", past->table);
    lc_json_rid(json, table_of(verdict, past->cell), past->cell->rid);
    json_uint(json, "from", past->from);
    json_array(json, "changes");
    for (size_t i = 0; i < past->count; i++) {
        const logctl_change *change = past->changes[i];
        json_object(json, NULL);
        json_uint(json, "tick", change->tick);
        lc_json_text(json, "change", lc_change_name(change->kind));
        lc_json_change(json, logctl_key_at(logctl_log_codebook(past->run->log), change->key),
                       change);
        lc_json_close(json);
    }
    lc_json_close(json);
    lc_json_close(json);
}

void lc_verdict_json(struct json *json, const logctl_verdict *verdict, size_t limit) {
    json_object(json, NULL);
    write_outcome(json, verdict);
    write_run(json, "a", verdict->a);
    write_run(json, "b", verdict->b);
    lc_doubts_json(json, verdict->a, verdict->b, verdict->compared);
    write_metadata(json, verdict);
    lc_builds_json(json, verdict);
    write_cells(json, verdict, limit);
    write_blame(json, verdict, limit);
    lc_clues_json(json, verdict, limit);
    write_inputs(json, verdict);
    write_past(json, verdict);
    lc_json_close(json);
}
