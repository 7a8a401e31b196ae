#include "netcdf_input.h"
#include "netcdf_file.h"
#include "precision.h"

#include <inttypes.h>

enum { SAMPLE_CELLS = 4096 };

struct netcdf_copy {
    struct append_request *request;
    logctl_writer *writer;
    struct netcdf_run run;
    struct netcdf_cells cells;
    logctl_key *keys; /* of the current file's variables */
    size_t key_count, key_capacity;
    bool has_constants; /* those of the current file are written */
};

bool netcdf_input_is_given(const struct append_request *request) {
    for (size_t i = 0; i < request->input_count; i++) {
        if (netcdf_recognise(request->inputs[i].path)) {
            return true;
        }
    }
    return false;
}

/* What a later file says otherwise is kept under NAME@TICK. */
static bool copy_metadata(const struct netcdf_copy *copy, uint64_t tick) {
    const struct bytes *all = &copy->run.file.metadata;
    bool ok = true;
    for (size_t at = 0; ok && at < all->size;) {
        const char *name = all->data + at;
        const char *value = name + strlen(name) + 1;
        at += strlen(name) + strlen(value) + 2;
        const char *old = logctl_meta(logctl_writer_codebook(copy->writer), name);
        if (!option_is(old, value)) {
            char *entry =
                old ? allocate_text("%s@%" PRIu64, name, tick) : allocate_text("%s", name);
            ok = library_ok(logctl_set_meta(copy->writer, entry, value));
            free(entry);
        }
    }
    return ok;
}

static bool declare(const struct netcdf_copy *copy, const struct netcdf_variable *variable,
                    logctl_key *key) {
    const struct netcdf_form *form = &variable->form;
    logctl_writer *writer = copy->writer;
    logctl_table table;
    if (logctl_declare_table(writer, variable->table, 0, &table) < 0 ||
        (form->rank > 0 && logctl_declare_grid(writer, table, form->shape, form->rank) < 0) ||
        logctl_declare_key(writer, variable->key, form->type, key) < 0 ||
        (form->is_binary && logctl_declare_binary(writer, *key) < 0)) {
        /* The library's advice, after a semicolon, is for a program that declares keys. */
        return cli_refuse("%s: %.*s; choose variables other than %s with --columns",
                          copy->run.file.path, (int)strcspn(logctl_error(), ";"), logctl_error(),
                          strchr(variable->key, '.') + 1);
    }
    return schema_mark_key(&copy->request->schema, *key);
}

/* A file's variables replace those of the one before. */
static bool begin_file(struct netcdf_copy *copy, uint64_t record, uint64_t tick) {
    const struct netcdf_file *file = &copy->run.file;
    bool ok = netcdf_run_seek(&copy->run, record) && copy_metadata(copy, tick);
    for (size_t i = 0; ok && i < copy->key_count && copy->has_constants; i++) {
        const logctl_codebook *codebook = logctl_writer_codebook(copy->writer);
        ok = library_ok(logctl_clear(copy->writer, logctl_key_at(codebook, copy->keys[i])->table));
    }
    RESERVE(copy->keys, copy->key_capacity, file->count);
    copy->key_count = file->count;
    copy->has_constants = false;
    for (size_t i = 0; ok && i < file->count; i++) {
        ok = declare(copy, &file->variables[i], &copy->keys[i]);
    }
    return ok;
}

/* A sample is the first block that has a cell. */
static bool write_variable(struct netcdf_copy *copy, size_t index, uint64_t record,
                           bool is_sample) {
    const struct netcdf_variable *variable = &copy->run.file.variables[index];
    struct netcdf_cells *cells = &copy->cells;
    size_t first = 0;
    size_t count = 0;
    do {
        first += count;
        count = netcdf_read(&copy->run.file, variable, record - copy->run.current->first, first,
                            is_sample ? SAMPLE_CELLS : SIZE_MAX, &cells->raw);
        if (count == 0) {
            return false;
        }
        netcdf_unpack(&variable->form, count, cells);
    } while (cells->present == 0 && first + count < variable->form.cells);
    uint64_t rids[SAMPLE_CELLS];
    for (size_t i = 0; first > 0 && i < count; i++) {
        rids[i] = first + i;
    }
    return library_ok(logctl_set_column(copy->writer, copy->keys[index], first > 0 ? rids : NULL,
                                        cells->values, cells->mask, count));
}

static bool write_record(struct netcdf_copy *copy, uint64_t record) {
    const struct append_watch *watch = copy->request->watch;
    const bool is_sample = watch != NULL && watch->only_samples;
    if (watch != NULL && (is_sample ? record != watch->first_tick : record < watch->first_tick)) {
        return true;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < copy->key_count; i++) {
        ok = (copy->has_constants && !copy->run.file.variables[i].form.is_recorded) ||
             write_variable(copy, i, record, is_sample);
    }
    copy->has_constants = !is_sample; /* so that the next file leaves a sample as it is */
    return ok;
}

static bool end_tick(struct append_request *request, uint64_t tick) {
    const logctl_status status = logctl_end_tick(request->schema.writer, tick);
    request->counts.skipped_ticks += status == LOGCTL_SKIPPED;
    request->counts.ticks += status == LOGCTL_OK;
    request->has_recorded |= status == LOGCTL_OK;
    return library_ok(status) && cli_progress("recording", tick);
}

static bool check_ticks(const struct netcdf_copy *copy) {
    const struct append_request *request = copy->request;
    const wide_int first = request->text.tick_offset;
    const char *path = copy->run.members->path;
    uint64_t last = 0;
    if (first < 0 || first + copy->run.records - 1 > UINT64_MAX) {
        return cli_refuse("%s: its records count from 0, so --tick-offset takes them out of range",
                          path);
    }
    return !logctl_writer_last_tick(copy->writer, &last) || first > last || request->resume ||
           cli_refuse("%s: tick %" PRIu64 " is not after the log's last tick, %" PRIu64
                      "; give all the run's files with --resume, or --overwrite to replace the log",
                      path, (uint64_t)first, last);
}

static bool describe(const struct netcdf_copy *copy) {
    const struct netcdf_run *run = &copy->run;
    const struct netcdf_file *file = &run->file;
    if (copy->request->text.omits_summary) {
        return precision_check_used(copy->request);
    }
    if (run->count > 1) {
        cli_note("reading %zu files as one, from %s to %s", run->count, run->members->path,
                 run->members[run->count - 1].path);
    }
    cli_note("%s: netcdf format; %zu variables, and %s", file->path, file->count,
             file->records > 0 ? "a tick for each record" : "no records, so one tick");
    for (size_t i = 0; copy->request->dry_run && i < file->count; i++) {
        cli_note("%s:%s", file->variables[i].key, logctl_type_name(file->variables[i].form.type));
    }
    return precision_check_used(copy->request);
}

static enum outcome copy_records(struct netcdf_copy *copy) {
    struct append_request *request = copy->request;
    const struct netcdf_run *run = &copy->run;
    const uint64_t offset = (uint64_t)request->text.tick_offset;
    request->inputs->last_tick = offset + run->records - 1;
    for (size_t i = 0; i < request->input_count; i++) {
        request->inputs[i].surveyed_whole = true;
    }
    bool ok = check_ticks(copy) && begin_file(copy, 0, offset) && describe(copy) &&
              request_goes_on(request, NULL);
    for (uint64_t record = 0; ok && record < run->records && !request->dry_run; record++) {
        const uint64_t tick = offset + record;
        if (source_is_stopped()) {
            cli_note("%s: interrupted", run->file.path);
            return OUTCOME_STOPPED;
        }
        ok = (record < run->current->first + run->current->count ||
              begin_file(copy, record, tick)) &&
             write_record(copy, record) && end_tick(request, tick);
        if (ok && !request_goes_on(request, &tick)) {
            break;
        }
    }
    return ok                                           ? OUTCOME_DONE
           : library_lacks_means(cli_library_failure()) ? OUTCOME_STOPPED
                                                        : OUTCOME_REFUSED;
}

static bool suits(const struct append_request *request, const struct append_input *input) {
    const struct import_options *text = &request->text;
    if (!netcdf_recognise(input->path)) {
        return cli_refuse(
            "%s is not NetCDF, as another input is; give only the NetCDF files, as with "
            "the pattern *.nc",
            input->feed.lines.name);
    }
    return request->shares_options ||
           !(input->feed.table_name || request->mode || request->types.count || text->dt ||
             text->format || text->rid_column || text->no_rid || text->tick_by_line ||
             text->separator || text->comment || text->decimal || text->rewind || text->sort ||
             text->nulls.count) ||
           cli_refuse("%s is NetCDF, which has its own tables, types and ticks; of the options for "
                      "text it takes only --columns, --tick-column and --tick-offset",
                      input->path);
}

enum outcome netcdf_input_record(struct append_request *request) {
    struct netcdf_copy copy = {request, .writer = request->schema.writer};
    char **paths = (char **)allocate(request->input_count, sizeof *paths);
    bool ok = true;
    for (size_t i = 0; ok && i < request->input_count; i++) {
        ok = suits(request, &request->inputs[i]);
        paths[i] = (char *)request->inputs[i].path;
    }
    const enum outcome outcome =
        ok && netcdf_run_open(&copy.run, paths, request->input_count, &request->text)
            ? copy_records(&copy)
            : OUTCOME_REFUSED;
    netcdf_run_close(&copy.run);
    netcdf_cells_free(&copy.cells);
    free(copy.keys);
    free((void *)paths);
    return outcome;
}
