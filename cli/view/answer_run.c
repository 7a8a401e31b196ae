/* What the runs are: their spans, their troubles, their tables, and the command's flags. */
#include "answers.h"

struct named_table table_named(const struct handles *handles, const char *name) {
    struct named_table named = {0};
    for (size_t side = 0; name != NULL && side < SIDES && handles->logs[side] != NULL; side++) {
        const logctl_codebook *codebook = logctl_log_codebook(handles->logs[side]);
        logctl_table table = 0;
        if (logctl_find_table(codebook, name, &table) == LOGCTL_OK) {
            named.sides[side] = logctl_table_at(codebook, table);
        }
    }
    return named;
}

bool next_key(const struct viewer *viewer, const struct handles *handles, logctl_pair *pair,
              struct named_table table, size_t *at, struct named_key *key) {
    const size_t in_a = table.sides[0] ? table.sides[0]->key_count : 0;
    while (*at < in_a + (table.sides[1] ? table.sides[1]->key_count : 0)) {
        const size_t owner = *at >= in_a;
        const logctl_key_info *info =
            logctl_key_at(logctl_log_codebook(handles->logs[owner]),
                          table.sides[owner]->keys[(*at)++ - owner * in_a]);
        *key = (struct named_key){0};
        for (size_t side = 0; side < SIDES && handles->logs[side] != NULL; side++) {
            const logctl_codebook *codebook = logctl_log_codebook(handles->logs[side]);
            if (logctl_find_key(codebook, info->name, &key->numbers[side]) == LOGCTL_OK) {
                key->sides[side] = logctl_key_at(codebook, key->numbers[side]);
            }
        }
        if (EITHER(*key) == info && (!viewer->hides_keys || logctl_pair_chooses(pair, info))) {
            return true;
        }
    }
    return false;
}

bool next_table(const struct viewer *viewer, const struct handles *handles, logctl_pair *pair,
                size_t *at, struct named_table *table) {
    const size_t in_a = logctl_table_count(logctl_log_codebook(handles->logs[0]));
    for (;;) {
        const size_t owner = *at >= in_a;
        const logctl_table_info *info =
            handles->logs[owner] == NULL
                ? NULL
                : logctl_table_at(logctl_log_codebook(handles->logs[owner]),
                                  (logctl_table)((*at)++ - owner * in_a));
        if (info == NULL) {
            return false;
        }
        *table = table_named(handles, info->name);
        if (EITHER(*table) == info &&
            next_key(viewer, handles, pair, *table, &(size_t){0}, &(struct named_key){0})) {
            return true;
        }
    }
}

/* The ticks that a run can be compared at. */
static struct span covered_span(const struct handles *handles, size_t side) {
    const logctl_log_info *info = handles->logs[1] ? logctl_info(handles->logs[side]) : NULL;
    return info == NULL || !info->has_trail
               ? handles->spans[side]
               : span_renumbered((struct span){info->first_hashed_tick, info->last_hashed_tick},
                                 handles->offsets[side]);
}

struct span whole_span(const struct asking *asking) {
    return span_common(asking->viewer->window, span_joined(covered_span(asking->handles, 0),
                                                           covered_span(asking->handles, 1)));
}

static void write_note(struct json *json, char *text) {
    lc_json_text(json, NULL, text);
    free(text);
}

static void write_notes(struct json *json, const struct run *run) {
    const logctl_log_info *info = logctl_info(run->log);
    json_array(json, "notes");
    if (info->writer == LOGCTL_WRITER_DIED) {
        write_note(json, allocate_text("The writer of %s died without closing it, so the run may "
                                       "have gone further than the log.",
                                       run->name));
    }
    if (run->is_gone || (info->is_stale && !run->is_salvaged && !run->is_recorded)) {
        write_note(json, allocate_text("%s has been removed, or is being replaced. This is the log "
                                       "that was there.",
                                       run->name));
    }
    if (run->damage != NULL || run->is_salvaged) {
        write_note(json,
                   allocate_text("%s is damaged: %s.%s", run->name,
                                 run->damage ? run->damage : "it does not open",
                                 run->is_salvaged ? " This is what salvage saves of it." : ""));
    }
    if (run->lost_count > 0) {
        write_note(json, allocate_text("Ticks %" PRIu64 " to %" PRIu64 " of %s are lost%s.",
                                       run->lost->from, run->lost->to, run->name,
                                       run->lost_count > 1 ? ", as are some later ones" : ""));
    }
    lc_json_close(json);
}

static void write_run(struct json *json, const struct run *run, const logctl_log *log) {
    const logctl_codebook *codebook = logctl_log_codebook(log);
    json_object(json, NULL);
    lc_json_text(json, "name", run->name);
    json_uint(json, "tick_count", logctl_info(log)->tick_count);
    json_flag(json, "live", logctl_info(log)->writer == LOGCTL_WRITER_LIVE);
    write_notes(json, run);
    json_array(json, "lost");
    for (size_t i = 0; i < run->lost_count; i++) {
        json_span(json, NULL, run->lost[i]);
    }
    lc_json_close(json);
    json_array(json, "meta");
    const char *name = NULL;
    for (uint32_t i = 0; (name = logctl_meta_name(codebook, i)) != NULL; i++) {
        json_array(json, NULL);
        lc_json_text(json, NULL, name);
        lc_json_text(json, NULL, logctl_meta(codebook, name));
        lc_json_close(json);
    }
    lc_json_close(json);
    lc_json_close(json);
}

static void write_key(struct json *json, struct named_key key) {
    assert(EITHER(key) != NULL);
    json_object(json, NULL);
    lc_json_text(json, "name", EITHER(key)->name);
    lc_json_text(json, "column", EITHER(key)->column);
    lc_json_text(json, "type", logctl_type_name(EITHER(key)->type));
    json_array(json, "labels");
    for (size_t side = 0; side < SIDES; side++) {
        json_object(json, NULL);
        /* Backwards, since JSON keeps the last of two labels for one value. */
        for (size_t i = key.sides[side] ? key.sides[side]->label_count : 0; i-- > 0;) {
            char room[NUMBER_TEXT_BYTES];
            lc_json_text(json, label_number(key.sides[side], i, room),
                         key.sides[side]->labels[i].name);
        }
        lc_json_close(json);
    }
    lc_json_close(json);
    lc_json_close(json);
}

static void write_table(struct asking *asking, struct named_table table) {
    struct json *json = &asking->json;
    json_object(json, NULL);
    lc_json_text(json, "name", EITHER(table)->name);
    json_flag(json, "event", EITHER(table)->flags & LOGCTL_EVENTS);
    json_flag(json, "string_rids", EITHER(table)->flags & LOGCTL_STRING_RIDS);
    json_flag(json, "hex_rids", show_hex_rids);
    json_array(json, "shapes");
    for (size_t side = 0; side < SIDES; side++) {
        json_array(json, NULL);
        for (uint32_t axis = 0; table.sides[side] && axis < table.sides[side]->rank; axis++) {
            json_uint(json, NULL, table.sides[side]->shape[axis]);
        }
        lc_json_close(json);
    }
    lc_json_close(json);
    json_array(json, "keys");
    struct named_key key;
    for (size_t at = 0;
         next_key(asking->viewer, asking->handles, asking->pair, table, &at, &key);) {
        write_key(json, key);
    }
    lc_json_close(json);
    lc_json_close(json);
}

logctl_status answer_run(struct asking *asking) {
    struct viewer *viewer = asking->viewer;
    struct json *json = &asking->json;
    const struct handles *handles = asking->handles;
    const logctl_log_info *info = logctl_info(handles->logs[0]);
    const char *dt = logctl_meta(logctl_log_codebook(handles->logs[0]), "dt");
    struct cli_number known = {0};
    json_uint(json, "revision", handles->revision);
    if (question_number(asking->question, "unless", &known) && known.given &&
        known.value == handles->revision) {
        return LOGCTL_OK;
    }
    json_span(json, "cells", cells_span(viewer, handles));
    json_span(json, "whole", whole_span(asking));
    json_span(json, "shared",
              span_common(whole_span(asking),
                          span_common(covered_span(handles, 0), covered_span(handles, 1))));
    json_uint(json, "step",
              info->tick_count > 1 ? (info->last_tick - info->first_tick) / (info->tick_count - 1)
                                   : 1);
    lc_json_real_if(json, "dt", dt != NULL, dt ? strtod(dt, NULL) : 0);
    json_array(json, "runs");
    pthread_mutex_lock(&viewer->runs.lock);
    for (size_t i = 0; i < viewer->runs.count; i++) {
        write_run(json, &viewer->runs.sides[i], handles->logs[i]);
    }
    pthread_mutex_unlock(&viewer->runs.lock);
    lc_json_close(json);
    json_array(json, "tables");
    struct named_table table;
    for (size_t at = 0; next_table(viewer, handles, asking->pair, &at, &table);) {
        write_table(asking, table);
    }
    lc_json_close(json);
    json_object(json, "flags");
    for (size_t i = 0; i < viewer->flags.count; i++) {
        const struct parameter *flag = &viewer->flags.parameters[i];
        if (flag->size > 0) {
            lc_json_text(json, flag->name, flag->value);
        } else {
            json_flag(json, flag->name, true);
        }
    }
    return LOGCTL_OK;
}
