#include "stream_input.h"
#include "dry_run.h"
#include "precision.h"

bool stream_input_is_alone(const struct append_request *request, const struct append_input *input) {
    const struct import_options *text = &request->text;
    return (request->shares_options && request->input_count == 1) ||
           !(request->input_count > 1 || input->feed.table_name || request->mode || text->dt ||
             request->types.count || request->schema.cosmetic.count ||
             request->schema.meaning_count || text->columns.count || text->tick_column ||
             text->rid_column || text->no_rid || text->tick_by_line || text->given_offset ||
             text->separator || text->comment || text->decimal || text->rewind || text->sort ||
             text->nulls.count) ||
           cli_refuse("%s is a logctl stream, which has its own tables, types and ticks; append it "
                      "alone, and without the options for text",
                      input->feed.lines.name);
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

static enum outcome judge(logctl_status status, const struct source *source) {
    if (status >= 0) {
        return OUTCOME_DONE;
    }
    const bool is_cut = (source->ended || source->problem) && !source->damaged;
    return (status == LOGCTL_E_DAMAGED && is_cut) ||
                   (library_lacks_means(status) && !source->damaged)
               ? OUTCOME_STOPPED
               : OUTCOME_REFUSED;
}

static enum outcome report(logctl_status status, const struct line_reader *lines) {
    const enum outcome outcome = judge(status, &lines->source);
    if (!library_ok(status) && status == LOGCTL_E_DAMAGED && outcome == OUTCOME_REFUSED &&
        lines->source.is_file) {
        cli_note("logctl salvage saves what is left of %s", lines->name);
    }
    return outcome;
}

/* Reads the file into a writer that has the log's keys, and keeps nothing. */
static bool check_file(const struct append_request *request, struct line_reader *lines) {
    const logctl_copy_options options = {
        .size = sizeof options, .progress = cli_progress, .context = "checking"};
    struct stand_in stand_in;
    bool ok = stand_in_open(&stand_in, logctl_writer_codebook(request->schema.writer));
    if (ok) {
        const logctl_status status =
            logctl_copy_stream(source_read, &lines->source, lines->name, stand_in.writer, &options);
        ok = judge(status, &lines->source) != OUTCOME_REFUSED ||
             report(status, lines) != OUTCOME_REFUSED;
    }
    stand_in_close(&stand_in);
    return ok && lines_rewind(lines);
}

enum outcome stream_input_copy(struct append_request *request, struct append_input *input) {
    struct line_reader *lines = &input->feed.lines;
    logctl_writer *writer = request->schema.writer;
    if (request_checks_files(request) && !check_file(request, lines)) {
        return OUTCOME_REFUSED;
    }
    logctl_copy_options options = {.size = sizeof options,
                                   .resume = request->resume,
                                   .progress = watch_stream,
                                   .context = &(struct stream_watch){request, false}};
    uint64_t last;
    const bool was_empty = !logctl_writer_last_tick(writer, &last);
    const enum outcome outcome = report(
        logctl_copy_stream(source_read, &lines->source, lines->name, writer, &options), lines);
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(writer, &counters);
    request->counts.ticks = counters.ticks;
    /* A stream may have only a trail. */
    request->has_recorded =
        counters.ticks > 0 || (was_empty && logctl_writer_last_tick(writer, &last));
    return outcome;
}
