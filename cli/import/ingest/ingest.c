#include "ingest.h"
#include "clock.h"
#include "destination.h"
#include "dry_run.h"
#include "merge.h"
#include "netcdf_input.h"
#include "precision.h"
#include "series.h"
#include "stream_input.h"
#include "survey.h"

static bool set_metadata(const struct append_request *request) {
    bool ok = true;
    for (size_t i = 0; ok && i < request->text.metadata.count; i++) {
        const char *item = request->text.metadata.items[i];
        char *name = allocate_copy(item, strcspn(item, "="));
        ok = library_ok(logctl_set_meta(request->schema.writer, name, item + strlen(name) + 1));
        free(name);
    }
    for (size_t i = 0; ok && i < request->input_count && request->inputs[i].format; i++) {
        ok = clock_remember(&request->inputs[i].feed);
    }
    return ok;
}

/* If a misspelt --type went unnoticed, its key would get the wrong type for good. */
static bool check_types_used(const struct import_schema *schema) {
    for (size_t i = 0; i < schema->type_count; i++) {
        if (!schema->types[i].used) {
            return cli_refuse("--type names \"%s\", but the input has no such key",
                              schema->types[i].name);
        }
    }
    return true;
}

static bool apply_key_options(struct append_request *request) {
    logctl_writer *writer = request->schema.writer;
    bool ok =
        library_ok(logctl_set_precisions(writer, request->precisions, request->precision.count));
    for (logctl_key key = 0; ok && key < logctl_key_count(logctl_writer_codebook(writer)); key++) {
        ok = schema_mark_key(&request->schema, key);
    }
    return ok;
}

/* Leaves each input before its first row. */
static bool prepare_inputs(struct append_request *request) {
    if (!apply_key_options(request) || !clock_recall(&request->text, request->schema.writer) ||
        !series_join(request->inputs, &request->input_count)) {
        return false;
    }
    bool all_keys_seen = true;
    for (size_t i = 0; i < request->input_count; i++) {
        struct append_input *input = &request->inputs[i];
        if (!input_open(input) || !(input->format ? survey_input(input, request->input_count == 1,
                                                                 request_checks_files(request))
                                                  : stream_input_is_alone(request, input))) {
            return false;
        }
        all_keys_seen &= input->surveyed_whole || input->feed.facts.one_header;
    }
    return (!all_keys_seen ||
            (check_types_used(&request->schema) && precision_check_used(request))) &&
           set_metadata(request);
}

static enum outcome record(struct append_request *request) {
    if (netcdf_input_is_given(request)) {
        return apply_key_options(request) && clock_recall(&request->text, request->schema.writer) &&
                       set_metadata(request)
                   ? netcdf_input_record(request)
                   : OUTCOME_REFUSED;
    }
    if (!prepare_inputs(request) || !request_goes_on(request, NULL)) {
        return OUTCOME_REFUSED;
    }
    struct append_input *first = request->inputs;
    if (!first->format && request->dry_run) {
        cli_note("%s is a logctl stream, with its own tables and types", first->feed.lines.name);
        return OUTCOME_DONE;
    }
    if (!first->format) {
        return stream_input_copy(request, first);
    }
    if (request->dry_run) {
        dry_run_print(&request->schema);
    }
    /* A pipe may never end, so a dry run reads only its sample. */
    if (request->dry_run && !request->reads_files) {
        return OUTCOME_DONE;
    }
    const enum outcome outcome = merge_inputs(request);
    /* Where the survey could not see every key, an unused option gets only a note. */
    if (outcome == OUTCOME_DONE) {
        check_types_used(&request->schema);
        precision_check_used(request);
    }
    return outcome;
}

static bool rehearse(struct append_request *request) {
    struct stand_in stand_in;
    bool ok = dry_run_open(&stand_in, request->overwrite ? NULL : request->log);
    request->schema.writer = stand_in.writer;
    ok = ok && record(request) == OUTCOME_DONE;
    stand_in_close(&stand_in);
    cli_note("%s: a dry run, so nothing was written", request->log);
    return ok;
}

bool ingest(struct append_request *request) {
    return request->dry_run
               ? rehearse(request)
               : destination_open(request) && destination_close(request, record(request));
}
