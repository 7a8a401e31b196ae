/* What the runs are: their spans, their tables, and the flags that the page starts with. */
#include "answers.h"
#include "text.h"

#include <math.h>

static void write_meta(struct output *output, const logctl_codebook *codebook) {
    const char *text = logctl_meta(codebook, "dt");
    const union number dt = {.f64 = text != NULL ? strtod(text, NULL) : 0};
    output_text(output, ",\"dt\":");
    if (isfinite(dt.f64) && dt.f64 > 0) {
        output_scalar(output, LOGCTL_F64, dt.u64);
    } else {
        output_text(output, "null");
    }
    output_text(output, ",\"meta\":{");
    const char *name = NULL;
    for (uint32_t i = 0; (name = logctl_meta_name(codebook, i)) != NULL; i++) {
        json_after(output, comma(i), name);
        json_after(output, ":", logctl_meta(codebook, name));
    }
    output_char(output, '}');
}

static void write_run(const struct asking *asking, size_t index) {
    struct output *output = asking->output;
    struct viewer *viewer = asking->viewer;
    const struct desk_side *side = &asking->sides[index];
    const logctl_log_info *info = logctl_info(side->log);
    const struct range *range = &viewer->request->range;
    uint64_t first = side->first_tick > range->from.value ? side->first_tick : range->from.value;
    uint64_t last = side->last_tick < range_end(range) ? side->last_tick : range_end(range);
    json_after(output, index > 0 ? ",{\"name\":" : "{\"name\":", viewer->names[index]);
    if (side->empty || first > last) {
        output_text(output, ",\"first_tick\":null,\"last_tick\":null,\"tick_count\":0");
    } else {
        json_tick(output, ",\"first_tick\":", first);
        json_tick(output, ",\"last_tick\":", last);
        output_format(output, ",\"tick_count\":%" PRIu64, info->tick_count);
    }
    output_format(output, ",\"live\":%s", json_bool(info->writer == LOGCTL_WRITER_LIVE));
    write_meta(output, logctl_log_codebook(side->log));
    pthread_mutex_lock(&viewer->text_lock);
    json_text_or_null(output, ",\"damage\":", viewer->damage[index]);
    pthread_mutex_unlock(&viewer->text_lock);
    output_char(output, '}');
}

static void write_key(struct output *output, const logctl_key_info *key) {
    json_after(output, "{\"name\":", key->name);
    json_after(output, ",\"column\":", key->column);
    json_text_or_null(output, ",\"system\":", key->system);
    output_format(output, ",\"type\":\"%s\",\"cosmetic\":%s,\"binary\":%s,\"labels\":",
                  logctl_type_name(key->type), json_bool(key->is_cosmetic),
                  json_bool(key->is_binary));
    /* Backwards, since JSON keeps the last of two labels for one value. */
    for (size_t i = key->label_count; i-- > 0;) {
        output_text(output, i + 1 == key->label_count ? "{\"" : ",\"");
        output_scalar(output, key->type == LOGCTL_U64 ? LOGCTL_U64 : LOGCTL_I64,
                      (uint64_t)key->labels[i].value);
        json_after(output, "\":", key->labels[i].name);
    }
    output_text(output, key->label_count > 0 ? "}}" : "null}");
}

/* A's keys, and then those that only B has. */
static void write_keys(const struct asking *asking, const char *table_name) {
    const logctl_codebook *first = logctl_log_codebook(asking->sides[0].log);
    for (size_t side = 0, written = 0; side < SIDES; side++) {
        const logctl_table_info *table =
            side_table(&asking->sides[side], table_name, &(logctl_table){0});
        for (uint32_t i = 0; table != NULL && i < table->key_count; i++) {
            const logctl_key_info *key =
                logctl_key_at(logctl_log_codebook(asking->sides[side].log), table->keys[i]);
            if (side == 0 || logctl_find_key(first, key->name, &(logctl_key){0}) < 0) {
                output_text(asking->output, comma(written++));
                write_key(asking->output, key);
            }
        }
    }
}

static void write_table(const struct asking *asking, const logctl_table_info *table) {
    struct output *output = asking->output;
    json_after(output, "{\"name\":", table->name);
    output_format(output, ",\"event\":%s,\"string_rids\":%s,\"hex_rids\":%s,\"shape\":",
                  json_bool(table->flags & LOGCTL_EVENTS),
                  json_bool(table->flags & LOGCTL_STRING_RIDS), json_bool(show_hex_rids));
    for (uint32_t axis = 0; axis < table->rank; axis++) {
        output_format(output, "%c%" PRIu64, axis > 0 ? ',' : '[', table->shape[axis]);
    }
    output_text(output, table->rank > 0 ? "],\"keys\":[" : "null,\"keys\":[");
    write_keys(asking, table->name);
    output_text(output, "]}");
}

static void write_tables(const struct asking *asking) {
    for (size_t side = 0, written = 0; side < asking->viewer->run_count; side++) {
        const logctl_codebook *codebook = logctl_log_codebook(asking->sides[side].log);
        for (logctl_table i = 0; i < logctl_table_count(codebook); i++) {
            const logctl_table_info *table = logctl_table_at(codebook, i);
            if (side == 0 || !side_table(&asking->sides[0], table->name, &(logctl_table){0})) {
                output_text(asking->output, comma(written++));
                write_table(asking, table);
            }
        }
    }
}

static void write_options(struct output *output, const struct viewer *viewer) {
    static const char *const names[] = {"abs", "rel", "ulp", "ignore", "keys"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        output_format(output, "\"%s\":[", names[i]);
        const char *value = NULL;
        for (size_t at = 0, n = 0; (value = question_next(&viewer->adjustable, names[i], &at));) {
            json_after(output, comma(n++), value);
        }
        output_text(output, "],");
    }
    output_text(output, "\"rids\":[");
    for (size_t i = 0; i < viewer->options.rid_count; i++) {
        output_text(output, comma(i));
        json_value(output, &viewer->options.rids[i]);
    }
    output_format(output, "],\"offset\":\"%" PRId64 "\",\"cosmetic\":%s", viewer->options.offset,
                  json_bool(viewer->options.cosmetic));
}

logctl_status answer_run(const struct asking *asking) {
    output_text(asking->output, "{\"runs\":[");
    for (size_t i = 0; i < asking->viewer->run_count; i++) {
        write_run(asking, i);
    }
    output_text(asking->output, "],\"tables\":[");
    write_tables(asking);
    output_text(asking->output, "],\"options\":{");
    write_options(asking->output, asking->viewer);
    output_text(asking->output, "}}");
    return LOGCTL_OK;
}
