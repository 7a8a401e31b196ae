#include "series.h"

#include <inttypes.h>

struct series_file {
    const char *path;
    size_t place; /* among the inputs */
    char *kind;   /* the same for the files of one series */
    uint64_t first_tick;
};

/* Reads the first row, as an input with a schema of its own. A file that has a mistake before that
 * joins no series, and the mistake is reported when it is read. */
static bool look_at(const struct append_input *input, struct series_file *file) {
    struct system_file about;
    if (!input->path || !system_describe_path(input->path, &about) || about.kind != FILE_REGULAR) {
        return false;
    }
    struct import_schema schema = *input->feed.schema;
    struct append_input trial = *input;
    trial.feed.schema = &schema;
    trial.feed.lines.voice = VOICE_NONE;
    const bool joins = input_recognise(&trial) && trial.format && trial.format->in_series &&
                       input_begin(&trial) && input_read(&trial) == READ_OK;
    if (joins) {
        file->path = input->path;
        file->kind = allocate_text("%s %s", trial.format->name, schema.tables->name);
        file->first_tick = trial.feed.row.tick;
    }
    input_close(&trial);
    schema_free(&schema);
    return joins;
}

static int compare_files(const void *left, const void *right) {
    const struct series_file *a = left;
    const struct series_file *b = right;
    const int by_kind = strcmp(a->kind, b->kind);
    if (by_kind != 0) {
        return by_kind;
    }
    if (a->first_tick != b->first_tick) {
        return a->first_tick < b->first_tick ? -1 : 1;
    }
    return a->place < b->place ? -1 : 1;
}

/* Gives all the files to the input of the first. The other inputs are left without a feed. */
static bool join(struct append_input *inputs, const struct series_file *files, size_t count) {
    struct append_input *first = &inputs[files->place];
    first->series = allocate(count, sizeof *first->series);
    first->series_count = count;
    first->series[0] = files->path;
    for (size_t i = 1; i < count; i++) {
        if (files[i].first_tick == files[i - 1].first_tick) {
            return cli_refuse("%s and %s both begin at tick %" PRIu64 "; leave one out, or give "
                              "each its own table, as TABLE=FILE. If each is one processor's, "
                              "record them as parts: logctl append FOLDER/ FILE...",
                              files[i - 1].path, files[i].path, files[i].first_tick);
        }
        first->series[i] = files[i].path;
        inputs[files[i].place].feed.schema = NULL;
    }
    if (!first->feed.options->omits_summary) {
        cli_note("reading %zu files as one, from %s to %s", count, files->path,
                 files[count - 1].path);
    }
    return true;
}

bool series_join(struct append_input *inputs, size_t *count) {
    struct series_file *files = allocate(*count, sizeof *files);
    size_t file_count = 0;
    for (size_t i = 0; *count > 1 && i < *count; i++) {
        files[file_count].place = i;
        file_count += look_at(&inputs[i], &files[file_count]);
    }
    qsort(files, file_count, sizeof *files, compare_files);
    bool ok = true;
    for (size_t start = 0, end = 1; ok && start < file_count; start = end++) {
        while (end < file_count && strcmp(files[end].kind, files[start].kind) == 0) {
            end++;
        }
        ok = end - start == 1 || join(inputs, files + start, end - start);
    }
    for (size_t i = 0; i < file_count; i++) {
        free(files[i].kind);
    }
    free(files);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        if (inputs[i].feed.schema) {
            inputs[kept++] = inputs[i];
        }
    }
    *count = kept;
    return ok;
}
