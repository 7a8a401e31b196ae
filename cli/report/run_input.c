#include "run_input.h"

#include "evidence.h"
#include "run_file.h"
#include "run_operand.h"
#include "run_reader.h"
#include "same_types.h"
#include "skim.h"

struct run_opening {
    struct run_inputs *inputs;
    struct run_side {
        struct cli_list files; /* none unless it is recorded */
        char *log;
        struct run_reader reader;
    } * sides;
    bool stops;     /* at the first divergence */
    uint64_t from;  /* none lies before this tick */
    bool is_proven; /* it lies at that tick */
};

/* Repeats a block, with `side` as each side that is recorded. */
#define EACH_RECORDED(opening)                                                                     \
    for (struct run_side *side = (opening)->sides;                                                 \
         side < (opening)->sides + (opening)->inputs->count; side++)                               \
        if (side->log != NULL)

bool run_input_is_log(const char *path) {
    logctl_log *log = NULL;
    const logctl_status status = logctl_open(path, &log);
    logctl_close(log);
    return status == LOGCTL_OK || status == LOGCTL_E_DAMAGED || status == LOGCTL_E_VERSION ||
           status == LOGCTL_E_INVALID || status == LOGCTL_E_RANGE; /* parts that do not join */
}

/* ---- Options -------------------------------------------------------------------------------- */

static char *join_items(const struct cli_list *list) {
    struct bytes text = {0};
    for (size_t i = 0; i < list->count; i++) {
        for (const char *at = list->items[i]; *at != '\0'; at++) {
            bytes_append(&text, "\\", *at == ',');
            bytes_append(&text, at, 1);
        }
        bytes_append(&text, i + 1 < list->count ? "," : "", 1);
    }
    return text.data;
}

static char **list_words(const struct append_request *reading) {
    struct append_request given = *reading;
    const struct cli_option options[] = {READING_OPTIONS(given), {0}};
    char **words = (char **)allocate(2 * (sizeof options / sizeof *options), sizeof *words);
    char **next = words;
    for (const struct cli_option *option = options; option->name != NULL; option++) {
        char *value = option->list                    ? join_items(option->list)
                      : option->text && *option->text ? allocate_text("%s", *option->text)
                                                      : NULL;
        if (value != NULL || (option->flag && *option->flag)) {
            *next++ = allocate_text("--%s", option->name);
            *next = value;
            next += value != NULL;
        }
    }
    return words;
}

static void free_words(char **words) {
    for (char **word = words; word != NULL && *word != NULL; word++) {
        free(*word);
    }
    free((void *)words);
}

bool run_input_has_options(const struct append_request *reading) {
    char **words = list_words(reading);
    const bool has_options = words[0] != NULL;
    free_words(words);
    return has_options;
}

/* ---- Recording ------------------------------------------------------------------------------ */

static bool prepare(struct run_opening *opening, size_t i, const char *path) {
    struct run_inputs *inputs = opening->inputs;
    struct run_side *side = &opening->sides[i];
    logctl_run *run = &inputs->runs[i];
    if (inputs->leaves_logs && logctl_open(path, &run->log) == LOGCTL_E_DAMAGED) {
        return true;
    }
    logctl_close(run->log);
    if (!operand_open(run, path, run_input_has_options(inputs->reading), &side->files)) {
        return false;
    }
    if (side->files.count == 0) {
        return run->log != NULL || !inputs->needs_cells ||
               cli_refuse("%s is a list of hashes, which only bisect compares", run->name);
    }
    side->log = inputs->scratch ? allocate_text("%s", inputs->scratch[i]) : scratch_path();
    if (side->log == NULL) {
        return false;
    }
    inputs->is_recorded[i] = true;
    inputs->words = inputs->words ? inputs->words : list_words(inputs->reading);
    struct append_request *request = &side->reader.request;
    if (!run_reader_prepare(&side->reader, side->files.items, inputs->reading, side->log)) {
        return run_reader_tell(&side->reader), false;
    }
    request->shares_options = inputs->count > 1;
    request->inputs->feed.lines.name =
        side->files.count == 1 ? run->name : request->inputs->feed.lines.name;
    return true;
}

/* Two runs in NetCDF are recorded only from just before their bytes first differ. */
static bool skim(struct run_opening *opening) {
    struct run_inputs *inputs = opening->inputs;
    const struct import_options *options = &inputs->reading->text;
    bool applies = options->given_offset == NULL;
    for (size_t i = 0; i < 2; i++) {
        const struct cli_list *files = &opening->sides[i].files;
        applies &= files->count > 0;
        for (size_t k = 0; k < files->count; k++) {
            applies &= netcdf_recognise(files->items[k]);
        }
    }
    if (!applies) {
        return true;
    }
    struct netcdf_run runs[2] = {0};
    struct skim found = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < 2; i++) {
        const struct cli_list *files = &opening->sides[i].files;
        ok = netcdf_run_open(&runs[i], files->items, files->count, options);
    }
    ok = ok && skim_netcdf(runs, inputs->comparing, &found);
    for (size_t i = 0; i < 2; i++) {
        struct run_reader *reader = &opening->sides[i].reader;
        reader->watch.first_tick = inputs->first_tick = found.first;
        reader->watch.only_samples = !found.differs;
        reader->first_pause = opening->from = found.tick;
        opening->stops &= found.differs;
        opening->is_proven = found.is_proven;
        netcdf_run_close(&runs[i]);
    }
    return ok;
}

static void share_types(const struct run_opening *opening) {
    const struct run_inputs *inputs = opening->inputs;
    EACH_RECORDED(opening) {
        const struct import_table *table = side->reader.request.schema.tables;
        for (; table != NULL && inputs->count > 1; table = table->next) {
            for (const struct import_column *column = table->columns; column;
                 column = column->next) {
                evidence_note(column);
            }
        }
    }
    EACH_RECORDED(opening) {
        struct import_schema *schema = &side->reader.request.schema;
        for (size_t i = 0; i < inputs->count && !side->reader.is_done; i++) {
            if (inputs->runs[i].log != NULL) {
                same_types_as_log(schema, logctl_log_codebook(inputs->runs[i].log));
            } else if (opening->sides[i].log != NULL) {
                same_types_as_input(schema, &opening->sides[i].reader.request.schema);
            }
        }
    }
}

/* Whether cells differ in the ticks that both runs have so far. Any failure is left for the
 * caller's own comparison to meet. */
static bool have_parted(struct run_opening *opening) {
    logctl_compare_options options = *opening->inputs->comparing;
    options.from = opening->from > options.from ? opening->from : options.from;
    options.overlap = true;
    options.limit = 1;
    options.sort = LOGCTL_SORT_KEY;
    logctl_run runs[2] = {opening->inputs->runs[0], opening->inputs->runs[1]};
    bool ok = true;
    uint64_t last = UINT64_MAX;
    for (size_t i = 0; i < 2; i++) {
        if (opening->sides[i].log != NULL) {
            ok = ok && logctl_open(opening->sides[i].log, &runs[i].log) == LOGCTL_OK;
            last = ok && logctl_info(runs[i].log)->last_tick < last
                       ? logctl_info(runs[i].log)->last_tick
                       : last;
        }
    }
    logctl_comparison *comparison = NULL;
    const logctl_divergence *divergence = NULL;
    const logctl_status status =
        ok && logctl_compare_open_runs(&runs[0], &runs[1], &options, &comparison) >= 0
            ? logctl_compare_next(comparison, &divergence)
            : LOGCTL_E_RANGE;
    opening->from = status == LOGCTL_END ? last : opening->from;
    logctl_compare_close(comparison);
    for (size_t i = 0; i < 2; i++) {
        logctl_close(opening->sides[i].log != NULL ? runs[i].log : NULL);
    }
    return status == LOGCTL_OK;
}

/* Of the readers that are not done, the one that is furthest behind; NULL if there is none. */
static struct run_reader *find_hindmost(const struct run_opening *opening) {
    struct run_reader *hindmost = NULL;
    EACH_RECORDED(opening) {
        if (!side->reader.is_done && (hindmost == NULL || side->reader.tick < hindmost->tick)) {
            hindmost = &side->reader;
        }
    }
    return hindmost;
}

/* An input that breaks off is no failure if the runs have parted before. */
static bool record(struct run_opening *opening) {
    bool ok = true;
    EACH_RECORDED(opening) {
        side->reader.pauses = opening->stops;
        if (ok) {
            run_reader_advance(&side->reader);
            ok = !side->reader.has_failed;
        }
    }
    const bool is_surveyed = ok;
    if (ok) {
        share_types(opening);
    }
    bool parted = false;
    EACH_RECORDED(opening) {
        if (is_surveyed && (ok || opening->stops)) {
            run_reader_advance(&side->reader);
            ok &= !side->reader.has_failed;
        }
    }
    for (struct run_reader *next; is_surveyed && opening->stops && !source_is_stopped();) {
        next = find_hindmost(opening);
        parted = (next != NULL || !ok) && ((ok && opening->is_proven) || have_parted(opening));
        if (parted || next == NULL) {
            break;
        }
        run_reader_advance(next);
        ok &= !next->has_failed;
    }
    ok = (ok || parted) && !source_is_stopped();
    EACH_RECORDED(opening) {
        const bool had_failed = side->reader.has_failed;
        run_reader_stop(&side->reader);
        if (had_failed || (ok && opening->inputs->scratch == NULL)) {
            run_reader_tell(&side->reader);
        }
        ok &= had_failed || !side->reader.has_failed;
    }
    return ok;
}

bool run_inputs_open(struct run_inputs *inputs, char *const *paths, size_t count) {
    inputs->count = count;
    inputs->runs = allocate(count, sizeof *inputs->runs);
    inputs->is_recorded = allocate(count, sizeof *inputs->is_recorded);
    struct run_opening opening = {inputs, .sides = allocate(count, sizeof *opening.sides)};
    const bool is_pair = count == 2 && inputs->comparing && inputs->comparing->offset == 0;
    opening.stops = is_pair && inputs->only_first;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = prepare(&opening, i, paths[i]);
    }
    if (inputs->words != NULL) {
        ok = ok && (!is_pair || skim(&opening)) && record(&opening);
    } else if (ok && inputs->scratch == NULL && run_input_has_options(inputs->reading)) {
        ok = cli_refuse("the options of append say how a file is read, but these runs are recorded "
                        "already; leave them out, or choose keys with --keys");
    }
    for (size_t i = 0; i < count; i++) {
        struct run_side *side = &opening.sides[i];
        if (side->log != NULL) {
            ok = ok && library_ok(logctl_open(side->log, &inputs->runs[i].log));
            run_reader_free(&side->reader);
        }
        operand_free(&side->files);
        free(side->log);
    }
    free(opening.sides);
    scratch_remove();
    return ok;
}

void run_inputs_close(struct run_inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        run_file_close(&inputs->runs[i]);
    }
    free(inputs->runs);
    free(inputs->is_recorded);
    free_words(inputs->words);
}

bool run_input_open(logctl_run *run, const char *path, const struct append_request *reading,
                    const char *scratch) {
    struct run_inputs inputs = {reading, .scratch = &scratch};
    char *operand = allocate_text("%s%s", strcmp(path, "-") == 0 ? "./" : "", path);
    const bool ok = run_inputs_open(&inputs, &operand, 1);
    *run = *inputs.runs;
    run->name = path;
    inputs.count = 0;
    run_inputs_close(&inputs);
    free(operand);
    return ok;
}
