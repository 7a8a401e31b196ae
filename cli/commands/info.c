/* Describes a log from its codebook and its records' directories; nothing is replayed. */
#include "cli.h"
#include "facts.h"
#include "show.h"
#include "text.h"

#include <inttypes.h>

static const char *const writer_states[] = {
    [LOGCTL_WRITER_CLOSED] = "closed",
    [LOGCTL_WRITER_LIVE] = "live",
    [LOGCTL_WRITER_DIED] = "died",
};

static void write_shape(struct output *output, const char *before, const uint64_t *shape,
                        uint32_t rank) {
    for (uint32_t axis = 0; axis < rank; axis++) {
        output_format(output, "%s%s%" PRIu64, axis == 0 ? before : "", axis == 0 ? "[" : ",",
                      shape[axis]);
    }
    output_text(output, rank > 0 ? "]" : "");
}

/* Moves *cut to the next mark among the log's ticks, after the `count` that it has given. */
static bool next_cut(const logctl_log_info *info, const logctl_codebook *codebook, size_t count,
                     logctl_cut *cut) {
    return info->tick_count > 0 && (count == 0 || cut->tick < info->last_tick) &&
           logctl_find_cut(codebook, count == 0 ? info->first_tick : cut->tick + 1, cut) &&
           cut->tick <= info->last_tick;
}

/* Moves *build to the next known one, cut to the log's ticks, after the `count` that it has given.
 */
static bool next_build(const logctl_log_info *info, const logctl_codebook *codebook, size_t count,
                       logctl_build *build) {
    while (info->tick_count > 0 && (count == 0 || build->last < info->last_tick)) {
        const uint64_t first = count++ == 0 ? info->first_tick : build->last + 1;
        logctl_find_build(codebook, first, build);
        build->first = first;
        build->last = build->last < info->last_tick ? build->last : info->last_tick;
        if (build->facts.size > 0) {
            return true;
        }
    }
    return false;
}

/* ---- Text ----------------------------------------------------------------------------------- */

static void write_padded(struct output *output, const char *text, size_t width) {
    size_t written = plain_after(output, "  ", text);
    output_format(output, "%*s", (int)(written < width ? width - written : 0) + 2, "");
}

static size_t wider(size_t width, const char *text) {
    return strlen(text) > width ? strlen(text) : width;
}

static void write_metadata(struct output *output, const logctl_codebook *codebook) {
    size_t width = 0;
    uint32_t count = 0;
    for (; logctl_meta_name(codebook, count) != NULL; count++) {
        width = wider(width, logctl_meta_name(codebook, count));
    }
    output_text(output, count > 0 ? "\nmetadata\n" : "");
    for (uint32_t i = 0; i < count; i++) {
        const char *name = logctl_meta_name(codebook, i);
        write_padded(output, name, width);
        plain_string(output, str_of(logctl_meta(codebook, name)));
        output_char(output, '\n');
    }
}

static void write_builds(struct output *output, const logctl_log_info *info,
                         const logctl_codebook *codebook) {
    logctl_build build;
    for (size_t i = 0; next_build(info, codebook, i, &build); i++) {
        output_format(output, "\nbuild, from %" PRIu64 " to %" PRIu64 "\n", build.first,
                      build.last);
        struct fact fact;
        size_t width = 0;
        for (logctl_str left = build.facts; next_fact(&left, &fact);) {
            width = wider(width, fact.name);
        }
        while (next_fact(&build.facts, &fact)) {
            write_padded(output, fact.name, width);
            plain_string(output, fact.value);
            output_char(output, '\n');
        }
    }
}

static bool same_text(const char *a, const char *b) {
    return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

static bool described_alike(const logctl_key_info *a, const logctl_key_info *b) {
    bool alike = a->precision == b->precision && same_text(a->system, b->system) &&
                 a->is_binary == b->is_binary && a->is_half == b->is_half && a->scale == b->scale &&
                 a->is_reference == b->is_reference && same_text(a->refers_to, b->refers_to) &&
                 a->label_count == b->label_count;
    for (size_t i = 0; alike && i < a->label_count; i++) {
        alike = a->labels[i].value == b->labels[i].value &&
                same_text(a->labels[i].name, b->labels[i].name);
    }
    return alike;
}

/* The number of keys from keys[0] on that share a line, as the components of a vector; else 0. */
static size_t vector_line(const logctl_codebook *codebook, const logctl_key *keys, size_t count) {
    const size_t components = whole_vector(codebook, keys, count);
    for (size_t i = 1; i < components; i++) {
        if (!described_alike(logctl_key_at(codebook, keys[0]), logctl_key_at(codebook, keys[i]))) {
            return 0;
        }
    }
    return components;
}

static void write_phases(struct output *output, const logctl_codebook *codebook) {
    for (uint32_t i = 0; logctl_phase_name(codebook, i) != NULL; i++) {
        plain_after(output, i == 0 ? "\nphases\n  " : "  ", logctl_phase_name(codebook, i));
        output_char(output, '\n');
    }
}

static void write_table(struct output *output, const logctl_codebook *codebook,
                        const logctl_sizes *sizes, logctl_table number) {
    const logctl_table_info *table = logctl_table_at(codebook, number);
    plain_after(output, table->flags & LOGCTL_EVENTS ? "\nevent table " : "\ntable ", table->name);
    output_text(output, table->flags & LOGCTL_STRING_RIDS ? " (string rids)" : "");
    write_shape(output, ", grid ", table->shape, table->rank);
    output_format(output, ", %" PRIu64 " bytes for its rows\n", sizes->table_bytes[number]);
    size_t width = 0;
    for (uint32_t i = 0; i < table->key_count; i++) {
        width = wider(width, logctl_key_at(codebook, table->keys[i])->column);
    }
    for (size_t i = 0; i < table->key_count;) {
        const logctl_key_info *key = logctl_key_at(codebook, table->keys[i]);
        const size_t components = vector_line(codebook, table->keys + i, table->key_count - i);
        uint64_t bytes = 0;
        for (const size_t end = i + (components > 0 ? components : 1); i < end; i++) {
            bytes += sizes->key_bytes[table->keys[i]];
        }
        write_padded(output, components > 0 ? vector_column(key) : key->column, width);
        output_format(output, "%-4s  %10" PRIu64 " bytes", logctl_type_name(key->type), bytes);
        write_shape(output, "  vector ", key->shape, components > 0 ? key->rank : 0);
        output_text(output, key->is_binary ? "  binary" : key->is_half ? "  16-bit floats" : "");
        for (size_t label = 0; label < key->label_count; label++) {
            output_text(output, label == 0 ? "  labels " : ", ");
            char digits[NUMBER_TEXT_BYTES];
            output_text(output, label_number(key, label, digits));
            plain_after(output, " ", key->labels[label].name);
        }
        if (key->is_reference) {
            plain_after(output, "  refers to ", key->refers_to ? key->refers_to : "rows");
        }
        if (key->scale != 0) {
            output_format(output, "  fixed-point, %" PRIu64 " is 1", key->scale);
        }
        if (key->precision != 0) {
            output_text(output, "  rounded to ");
            output_real(output, key->precision);
        }
        output_text(output, key->is_cosmetic ? "  cosmetic" : "");
        if (key->system != NULL) {
            output_format(output, "  system %" PRIu32 ", ", key->system_order);
            plain_string(output, str_of(key->system));
        }
        output_char(output, '\n');
    }
}

static bool next_loss(const logctl_log_info *info, const logctl_codebook *codebook,
                      logctl_loss *loss) {
    return logctl_find_loss(codebook, loss->last + 1, loss) && loss->last < info->last_hashed_tick;
}

static void write_cuts(struct output *output, const logctl_log_info *info,
                       const logctl_codebook *codebook) {
    logctl_cut cut;
    size_t ends = 0;
    uint64_t last_end = 0;
    for (size_t i = 0; next_cut(info, codebook, i, &cut); i++) {
        if (cut.inside_line) {
            output_format(output,
                          "input   ended inside a line, so tick %" PRIu64 " may be cut short\n",
                          cut.tick);
        } else {
            ends++;
            last_end = cut.tick;
        }
    }
    if (ends > 0) {
        output_format(output, "input   ended at a line's end in tick %" PRIu64, last_end);
        output_format(output, ends > 1 ? " and %zu more\n" : "\n", ends - 1);
    }
}

static void write_text(struct output *output, const logctl_log_info *info,
                       const logctl_codebook *codebook, const logctl_sizes *sizes) {
    plain_after(output, "log     ", info->path);
    if (info->part_count > 0) {
        output_format(output, "\nparts   %zu", info->part_count);
        plain_after(output, ", from ", info->parts[0]);
        plain_after(output, " to ", info->parts[info->part_count - 1]);
    }
    output_format(output, "\nticks   %" PRIu64, info->tick_count);
    if (info->tick_count > 0) {
        output_format(output, ", from %" PRIu64 " to %" PRIu64, info->first_tick, info->last_tick);
    }
    if (info->has_trail) {
        output_format(output, "; hashes from %" PRIu64, info->first_hashed_tick);
    }
    if (info->has_trail && (info->tick_count == 0 || info->last_hashed_tick > info->last_tick)) {
        output_format(output, " to %" PRIu64, info->last_hashed_tick);
    }
    output_format(output, "\nsize    %" PRIu64 " bytes\nformat  %" PRIu32 "\nwriter  %s%s\n",
                  info->file_bytes, info->format_version, writer_states[info->writer],
                  info->writer == LOGCTL_WRITER_DIED ? " (the recorded ticks are whole)" : "");
    write_cuts(output, info, codebook);
    for (logctl_loss loss = {.last = info->first_hashed_tick}; next_loss(info, codebook, &loss);) {
        output_format(output, "lost    ticks %" PRIu64 " to %" PRIu64 "\n", loss.first, loss.last);
    }
    if (info->first_unconfirmed <= info->last_unconfirmed) {
        output_format(output,
                      "doubt   ticks %" PRIu64 " to %" PRIu64
                      " were unconfirmed, and may be mispredictions\n",
                      info->first_unconfirmed, info->last_unconfirmed);
    }
    if (info->is_uneven) {
        plain_after(output, "doubt   ", info->refusal);
        output_char(output, '\n');
    } else if (info->refusal != NULL) {
        output_format(output, "refused a write in tick %" PRIu64, info->refusal_tick);
        plain_after(output, ": ", info->refusal);
        output_char(output, '\n');
    }
    write_metadata(output, codebook);
    write_builds(output, info, codebook);
    write_phases(output, codebook);
    for (logctl_table table = 0; table < logctl_table_count(codebook); table++) {
        write_table(output, codebook, sizes, table);
    }
}

/* ---- JSON ----------------------------------------------------------------------------------- */

static void write_json_shape(struct json *json, const uint64_t *shape, uint32_t rank) {
    if (rank > 0) {
        write_shape(lc_json_member(json, "shape"), "", shape, rank);
    }
}

static void write_json_attributes(struct json *json, const logctl_key_info *key) {
    if (key->vector != NULL) {
        lc_json_text(json, "vector", key->vector);
        json_uint(json, "component", key->component);
        write_json_shape(json, key->shape, key->rank);
    }
    if (key->is_binary || key->is_half) {
        json_flag(json, key->is_binary ? "binary" : "half", true);
    }
    if (key->is_reference) {
        json_flag(json, "reference", true);
        lc_json_text(json, "refers_to", key->refers_to);
    }
    if (key->scale != 0) {
        json_uint(json, "scale", key->scale);
    }
    if (key->label_count > 0) {
        json_object(json, "labels");
        for (size_t label = 0; label < key->label_count; label++) {
            char number[NUMBER_TEXT_BYTES];
            lc_json_text(json, label_number(key, label, number), key->labels[label].name);
        }
        lc_json_close(json);
    }
}

static void write_json_key(struct json *json, const logctl_key_info *key, uint64_t bytes) {
    json_object(json, NULL);
    lc_json_text(json, "name", key->name);
    lc_json_text(json, "column", key->column);
    write_json_attributes(json, key);
    lc_json_text(json, "type", logctl_type_name(key->type));
    json_uint(json, "bytes", bytes);
    lc_json_real_if(json, "precision", key->precision != 0, key->precision);
    json_flag(json, "cosmetic", key->is_cosmetic);
    lc_json_text(json, "system", key->system);
    lc_json_uint_if(json, "system_order", key->system != NULL, key->system_order);
    lc_json_close(json);
}

static void write_json_table(struct json *json, const logctl_codebook *codebook,
                             const logctl_sizes *sizes, logctl_table number) {
    const logctl_table_info *table = logctl_table_at(codebook, number);
    json_object(json, NULL);
    lc_json_text(json, "name", table->name);
    write_json_shape(json, table->shape, table->rank);
    json_flag(json, "events", table->flags & LOGCTL_EVENTS);
    json_flag(json, "string_rids", table->flags & LOGCTL_STRING_RIDS);
    json_uint(json, "bytes", sizes->table_bytes[number]);
    json_array(json, "keys");
    for (uint32_t i = 0; i < table->key_count; i++) {
        write_json_key(json, logctl_key_at(codebook, table->keys[i]),
                       sizes->key_bytes[table->keys[i]]);
    }
    lc_json_close(json);
    lc_json_close(json);
}

static void write_json_doubts(struct json *json, const logctl_log_info *info,
                              const logctl_codebook *codebook) {
    json_array(json, "may_be_cut");
    logctl_cut cut;
    for (size_t i = 0; next_cut(info, codebook, i, &cut); i++) {
        json_object(json, NULL);
        json_uint(json, "tick", cut.tick);
        json_flag(json, "inside_line", cut.inside_line);
        lc_json_close(json);
    }
    lc_json_close(json);
    json_array(json, "lost");
    for (logctl_loss loss = {.last = info->first_hashed_tick}; next_loss(info, codebook, &loss);) {
        lc_json_range_if(json, NULL, true, loss.first, loss.last);
    }
    lc_json_close(json);
    lc_json_range_if(json, "unconfirmed", info->first_unconfirmed <= info->last_unconfirmed,
                     info->first_unconfirmed, info->last_unconfirmed);
    if (json_object_if(json, "refused", info->refusal != NULL)) {
        json_uint(json, "tick", info->refusal_tick);
        lc_json_text(json, "message", info->refusal);
        lc_json_close(json);
    }
}

static void write_json_builds(struct json *json, const logctl_log_info *info,
                              const logctl_codebook *codebook) {
    json_array(json, "builds");
    logctl_build build;
    for (size_t i = 0; next_build(info, codebook, i, &build); i++) {
        json_object(json, NULL);
        json_uint(json, "from", build.first);
        json_uint(json, "to", build.last);
        json_object(json, "facts");
        for (struct fact fact; next_fact(&build.facts, &fact);) {
            json_string(lc_json_member(json, fact.name), fact.value);
        }
        lc_json_close(json);
        lc_json_close(json);
    }
    lc_json_close(json);
}

static void write_json(struct output *output, const logctl_log_info *info,
                       const logctl_codebook *codebook, const logctl_sizes *sizes) {
    struct json *json = &(struct json){.output = output};
    json_object(json, NULL);
    lc_json_text(json, "path", info->path);
    json_uint(json, "format_version", info->format_version);
    json_uint(json, "bytes", info->file_bytes);
    lc_json_text(json, "writer", writer_states[info->writer]);
    json_uint(json, "ticks", info->tick_count);
    lc_json_uint_if(json, "first_tick", info->tick_count > 0, info->first_tick);
    lc_json_uint_if(json, "last_tick", info->tick_count > 0, info->last_tick);
    const bool has_hashes = info->tick_count > 0 || info->has_trail;
    lc_json_uint_if(json, "first_hashed_tick", has_hashes, info->first_hashed_tick);
    lc_json_uint_if(json, "last_hashed_tick", has_hashes, info->last_hashed_tick);
    json_array(json, "parts");
    for (size_t i = 0; i < info->part_count; i++) {
        lc_json_text(json, NULL, info->parts[i]);
    }
    lc_json_close(json);
    write_json_doubts(json, info, codebook);
    json_object(json, "metadata");
    for (uint32_t i = 0; logctl_meta_name(codebook, i) != NULL; i++) {
        const char *name = logctl_meta_name(codebook, i);
        lc_json_text(json, name, logctl_meta(codebook, name));
    }
    lc_json_close(json);
    write_json_builds(json, info, codebook);
    json_array(json, "phases");
    for (uint32_t i = 0; logctl_phase_name(codebook, i) != NULL; i++) {
        lc_json_text(json, NULL, logctl_phase_name(codebook, i));
    }
    lc_json_close(json);
    json_array(json, "tables");
    for (logctl_table table = 0; table < logctl_table_count(codebook); table++) {
        write_json_table(json, codebook, sizes, table);
    }
    json_end(json);
}

int info_command(int argc, char **argv) {
    bool json = false;
    const struct cli_option options[] = {
        {"json", NULL, "write JSON instead", .flag = &json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Describe a log: its ticks, size, writer, metadata, builds, phases,\n"
                       "tables and keys.",
        .examples = "logctl info run.log",
        .options = options,
    };
    cli_parse(&usage, argc, &argv);

    logctl_log *log = NULL;
    if (logctl_open(argv[1], &log) < 0) {
        return cli_fail_library();
    }
    struct output output;
    const logctl_sizes *sizes = NULL;
    int code = logctl_measure(log, &sizes) < 0 ? cli_fail_library() : output_open(&output, NULL);
    if (code == EXIT_OK) {
        (json ? write_json : write_text)(&output, logctl_info(log), logctl_log_codebook(log),
                                         sizes);
        code = output_close(&output, EXIT_OK);
    }
    logctl_close(log);
    return code;
}
