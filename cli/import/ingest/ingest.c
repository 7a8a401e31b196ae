#include "ingest.h"
#include "clock.h"
#include "dry_run.h"
#include "merge.h"
#include "precision.h"
#include "series.h"
#include "succession.h"
#include "survey.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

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

struct stream_watch {
    const struct append_request *request;
    bool has_ticks;
};

/* A stream may declare a key at any tick, so a --precision that has matched none gets only a note.
 */
static bool watch_stream(void *context, uint64_t tick) {
    struct stream_watch *watch = context;
    if (!watch->has_ticks) {
        watch->has_ticks = true;
        precision_check_used(watch->request);
    }
    return cli_progress("recording", tick);
}

static bool copy_stream(struct append_request *request, struct append_input *input) {
    const struct import_options *text = &request->text;
    if (request->input_count > 1 || input->feed.table_name || request->mode || request->text.dt ||
        request->types.count || request->schema.cosmetic.count || text->columns.count ||
        text->tick_column || text->rid_column || text->no_rid || text->tick_by_line ||
        request->text.given_offset || text->separator || text->comment || text->decimal ||
        text->rewind || text->sort || text->nulls.count) {
        return cli_refuse(
            "%s is a logctl stream, which has its own tables, types and ticks; append it "
            "alone, and without the options for text",
            input->feed.lines.name);
    }
    if (request->dry_run) {
        cli_note("%s is a logctl stream, with its own tables and types", input->feed.lines.name);
        return true;
    }
    logctl_copy_options options = {.size = sizeof options,
                                   .resume = request->resume,
                                   .progress = watch_stream,
                                   .context = &(struct stream_watch){request, false}};
    return set_metadata(request) &&
           library_ok(logctl_copy_stream(source_read, &input->feed.lines.source,
                                         input->feed.lines.name, request->schema.writer, &options));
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

static bool record(struct append_request *request) {
    bool all_keys_seen = true;
    bool all_files = true;
    if (!library_ok(logctl_set_precisions(request->schema.writer, request->precisions,
                                          request->precision.count))) {
        return false;
    }
    const logctl_codebook *codebook = logctl_writer_codebook(request->schema.writer);
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        if (!schema_mark_cosmetic(&request->schema, key)) {
            return false;
        }
    }
    if (!clock_recall(&request->text, request->schema.writer) ||
        !series_join(request->inputs, &request->input_count)) {
        return false;
    }
    for (size_t i = 0; i < request->input_count; i++) {
        struct append_input *input = &request->inputs[i];
        if (!input_open(input)) {
            return false;
        }
        if (!input->format) {
            return copy_stream(request, input);
        }
        if (!survey_input(input, request->input_count == 1)) {
            return false;
        }
        all_keys_seen &= input->surveyed_whole || input->feed.facts.one_header;
        all_files &= input->feed.lines.source.is_file;
    }
    if ((all_keys_seen && !(check_types_used(&request->schema) && precision_check_used(request))) ||
        !set_metadata(request)) {
        return false;
    }
    if (request->dry_run) {
        dry_run_print(&request->schema);
    }
    /* A pipe may never end, so a dry run reads only its sample. */
    if (request->dry_run && !all_files) {
        return true;
    }
    if (!merge_inputs(request)) {
        return false;
    }
    /* Where the survey could not see every key, an unused option gets only a note. */
    check_types_used(&request->schema);
    precision_check_used(request);
    return true;
}

/* Reads the log itself, since after a failure of the disk the writer's last tick may not be in. */
static void report_what_stays(const char *path) {
    logctl_log *log;
    logctl_status status = logctl_open(path, &log);
    if (status == LOGCTL_E_MISSING) {
        cli_note("%s has no ticks, and was not kept", path);
    }
    if (status != LOGCTL_OK) {
        return;
    }
    const logctl_log_info *info = logctl_info(log);
    if (info->tick_count > 0) {
        cli_note("%s keeps its finished ticks; the last is tick %" PRIu64, path, info->last_tick);
    } else {
        cli_note("%s has no ticks", path);
    }
    logctl_close(log);
}

/* Ends the writer. The unfinished tick, if there is one, is dropped. */
static bool close_log(struct append_request *request, bool ok) {
    logctl_writer *writer = request->schema.writer;
    on_out_of_memory(NULL, NULL);
    logctl_discard_tick(writer);
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(writer, &counters);
    uint64_t last = 0;
    logctl_writer_last_tick(writer, &last);
    /* Only an input that is sound and has no ticks makes an empty log. */
    logctl_status status = ok && counters.ticks == 0 ? logctl_writer_close(writer)
                                                     : logctl_writer_close_or_remove(writer);
    if (!library_ok(status) || !ok) {
        report_what_stays(request->log);
        return false;
    }
    if (counters.ticks == 0) {
        cli_note("%s: appended no ticks", request->log);
    } else {
        cli_note("%s: appended %" PRIu64 " %s, up to tick %" PRIu64, request->log, counters.ticks,
                 counters.ticks == 1 ? "tick" : "ticks", last);
    }
    return true;
}

static void close_after_failure(void *request) {
    close_log(request, false);
}

static bool rehearse(struct append_request *request) {
    int null_fd = open(system_null_device, O_WRONLY);
    if (null_fd < 0) {
        return cli_refuse("%s: %s", system_null_device, strerror(errno));
    }
    bool ok = dry_run_open(request->log, null_fd, &request->schema.writer) && record(request);
    logctl_writer_close(request->schema.writer);
    close(null_fd);
    cli_note("%s: a dry run, so nothing was written", request->log);
    return ok;
}

bool ingest(struct append_request *request) {
    if (request->dry_run) {
        return rehearse(request);
    }
    logctl_writer_options options = {.size = sizeof options,
                                     .flush_ms = (uint32_t)request->flush_ms.value,
                                     .keep_ticks = request->keep_ticks.value,
                                     .rollback_ticks = request->text.rewind ? REWIND_TICKS : 0,
                                     .keep_hashes = request->keep_hashes};
    if (!library_ok(logctl_writer_open(request->log, &options, &request->schema.writer))) {
        return false;
    }
    on_out_of_memory(close_after_failure, request);
    source_catch_signals();
    const char *remote = system_remote_filesystem(request->log);
    if (remote) {
        cli_note("%s is on a network filesystem (%s), where a crash or a second writer can "
                 "damage it; record on a local disk, and copy the finished log",
                 request->log, remote);
    }
    return close_log(request, record(request));
}
