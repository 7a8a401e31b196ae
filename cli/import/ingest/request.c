#include "request.h"
#include "clock.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { TIGHT_LIMIT_BYTES = 256 << 20 };

static bool parse_mode(struct append_request *request) {
    enum mode *mode = &request->text.mode;
    while (request->mode && *mode < MODE_TRIPLES && !option_is(request->mode, mode_name(*mode))) {
        ++*mode;
    }
    return *mode < MODE_TRIPLES ||
           cli_refuse("--mode takes frame, delta or event, not \"%s\"", request->mode);
}

static bool parse_types(struct append_request *request) {
    struct import_schema *schema = &request->schema;
    schema->types = allocate(request->types.count, sizeof *schema->types);
    for (size_t i = 0; i < request->types.count; i++) {
        char *item = request->types.items[i];
        char *equals = strrchr(item, '=');
        struct type_option *option = &schema->types[schema->type_count++];
        if (!equals || logctl_type_parse(equals + 1, &option->type) != LOGCTL_OK) {
            return cli_refuse(
                "--type takes KEY=TYPE, not \"%s\"; the types are bool, i8 to i64, u8 to "
                "u64, f32, f64, str and tag",
                item);
        }
        *equals = '\0';
        option->name = item;
    }
    return true;
}

static bool parse_precisions(struct append_request *request) {
    request->precisions = allocate(request->precision.count, sizeof *request->precisions);
    for (size_t i = 0; i < request->precision.count; i++) {
        char *item = request->precision.items[i];
        char *equals = strrchr(item, '=');
        double step = equals && equals != item ? clock_parse_step(equals + 1) : 0;
        if (!equals || step == 0) {
            return cli_refuse("--precision takes GLOB=STEP with a positive STEP, such as "
                              "'pos*=0.001' or 'x=1/64', not \"%s\"",
                              item);
        }
        *equals = '\0';
        request->precisions[i] = (logctl_precision){item, step};
    }
    return true;
}

/* N or 2^N. 0 if it is neither. */
static uint64_t parse_scale(const char *text) {
    const bool is_power = strncmp(text, "2^", 2) == 0;
    text += is_power ? 2 : 0;
    if (*text == '\0' || text[strspn(text, "0123456789")] != '\0') {
        return 0;
    }
    const uint64_t number = strtoull(text, NULL, 10);
    if (is_power) {
        return number < 64 ? UINT64_C(1) << number : 0;
    }
    return number <= UINT64_C(1) << 63 ? number : 0;
}

static bool parse_meanings(struct append_request *request) {
    struct import_schema *schema = &request->schema;
    schema->meanings =
        allocate(request->references.count + request->fixed.count, sizeof *schema->meanings);
    for (size_t i = 0; i < request->fixed.count; i++) {
        char *item = request->fixed.items[i];
        char *equals = strrchr(item, '=');
        const uint64_t scale = equals ? parse_scale(equals + 1) : 0;
        if (scale == 0) {
            return cli_refuse("--fixed takes GLOB=SCALE, where SCALE is the integer that means 1, "
                              "such as 'pos*=2^16' or 'gold=100', not \"%s\"",
                              item);
        }
        *equals = '\0';
        schema->meanings[schema->meaning_count++] = (struct meaning_option){item, .scale = scale};
    }
    for (size_t i = 0; i < request->references.count; i++) {
        char *item = request->references.items[i];
        char *equals = strrchr(item, '=');
        if (equals) {
            *equals = '\0';
        }
        schema->meanings[schema->meaning_count++] =
            (struct meaning_option){item, .table = equals ? equals + 1 : NULL};
    }
    return true;
}

static bool parse_ticks_and_rids(struct append_request *request) {
    struct import_options *text = &request->text;
    if (text->tick_by_line && text->tick_column) {
        return cli_refuse("pass --tick-column or --tick-by-line, not both");
    }
    return !text->no_rid || !text->rid_column ||
           cli_refuse("pass --rid-column or --no-rid, not both");
}

static bool parse_values(struct append_request *request) {
    if (request->text.dt && clock_parse_step(request->text.dt) == 0) {
        return cli_refuse("--dt takes a positive number or a fraction such as 1/60, not \"%s\"",
                          request->text.dt);
    }
    if (request->keep_ticks.given && request->keep_ticks.value == 0) {
        return cli_refuse("--keep-ticks must be at least 1");
    }
    if (request->text.rewind && request->text.sort) {
        return cli_refuse("--rewind follows the order of the input, so it cannot go with --sort");
    }
    if (request->overwrite && request->resume) {
        return cli_refuse("--overwrite starts a new log, so it cannot go with --resume");
    }
    const char *keeping = request->keep_until.given ? "keep-until"
                          : request->in_memory      ? "in-memory"
                          : request->keep_hashes    ? "keep-hashes"
                                                    : NULL;
    if (keeping != NULL && !request->keep_ticks.given) {
        return cli_refuse("--%s goes with --keep-ticks; without that, every tick is kept", keeping);
    }
    const struct cli_number *flush = &request->flush_ms;
    if (flush->given && (flush->value == 0 || flush->value > UINT32_MAX)) {
        return cli_refuse("--flush-ms takes a number from 1 to %" PRIu32, UINT32_MAX);
    }
    for (size_t i = 0; i < request->text.metadata.count; i++) {
        if (!strchr(request->text.metadata.items[i], '=')) {
            return cli_refuse("--meta takes NAME=VALUE, not \"%s\"",
                              request->text.metadata.items[i]);
        }
    }
    return parse_ticks_and_rids(request) && parse_mode(request) && parse_types(request) &&
           parse_precisions(request) && parse_meanings(request);
}

/* An operand is FILE, TABLE=FILE or -. One that is the name of a file is never TABLE=FILE. The file
 * is not opened yet, because opening a named pipe would wait for its writer. */
static bool add_input(struct append_request *request, char *operand) {
    struct append_input *input = &request->inputs[request->input_count++];
    input->feed = (struct feed){&request->text, &request->schema, .table_name = request->table};
    char *equals = strchr(operand, '=');
    if (equals && access(operand, F_OK) != 0 && !memchr(operand, '/', (size_t)(equals - operand))) {
        *equals = '\0';
        input->feed.table_name = operand;
        operand = equals + 1;
    }
    input->path = strcmp(operand, "-") != 0 ? operand : NULL;
    input->feed.lines.name = input->path ? input->path : "stdin";
    for (const struct append_input *other = request->inputs; other < input; other++) {
        if (!other->path && !input->path) {
            return cli_refuse("only one input can be standard input");
        }
    }
    struct system_file about;
    if (input->path && (!system_describe_path(operand, &about) ||
                        (about.kind != FILE_PIPE && access(operand, R_OK) != 0))) {
        return cli_refuse("%s: %s", operand, strerror(errno));
    }
    request->reads_files &=
        (input->path || system_describe(STDIN_FILENO, &about)) && about.kind == FILE_REGULAR;
    return !input->path || about.kind != FILE_FOLDER ||
           cli_refuse("%s: %s", operand, strerror(EISDIR));
}

bool request_prepare(struct append_request *request) {
    size_t count = 0;
    while (request->operands[count]) {
        count++;
    }
    request->inputs = allocate(count + 1, sizeof *request->inputs);
    request->reads_files = true;
    bool ok = parse_values(request);
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_input(request, request->operands[i]);
    }
    if (ok && count == 0) {
        return system_is_terminal(STDIN_FILENO)
                   ? cli_refuse("nothing to append: name a file, or pipe a simulator in")
                   : add_input(request, (char[]){"-"});
    }
    return ok;
}

logctl_writer_options request_writer_options(const struct append_request *request) {
    /* The ticks of an open segment are lost if there is no memory to store it. So under a tight
     * limit, segments and buffers are small. */
    const uint64_t limit = system_address_limit();
    const bool is_tight = limit > 0 && limit < TIGHT_LIMIT_BYTES;
    return (logctl_writer_options){.size = sizeof(logctl_writer_options),
                                   .buffer_bytes = is_tight ? (size_t)(limit / 128) : 0,
                                   .segment_values = is_tight ? limit / 512 : 0,
                                   .flush_ms = (uint32_t)request->flush_ms.value,
                                   .keep_ticks = request->keep_ticks.value,
                                   .rollback_ticks = request->text.rewind ? REWIND_TICKS : 0,
                                   .keep_hashes = request->keep_hashes,
                                   .overwrite = request->overwrite,
                                   .resume = request->resume,
                                   .in_memory = request->in_memory,
                                   .has_keep_until = request->keep_until.given,
                                   .keep_until = request->keep_until.value};
}

void request_free(struct append_request *request) {
    for (size_t i = 0; i < request->input_count; i++) {
        input_close(&request->inputs[i]);
    }
    schema_free(&request->schema);
    free(request->schema.types);
    free(request->inputs);
    free(request->text.columns.items);
    free(request->text.nulls.items);
    free(request->types.items);
    free(request->schema.cosmetic.items);
    free(request->precision.items);
    free(request->precisions);
    free(request->references.items);
    free(request->fixed.items);
    free(request->schema.meanings);
    free(request->text.metadata.items);
}
