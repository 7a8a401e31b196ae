#include "upkeep.h"
#include "quote.h"
#include "text.h"

#include <inttypes.h>

static bool show_progress(void *context, uint64_t tick) {
    return cli_progress(((struct damage_listing *)context)->activity, tick);
}

static void list_damage(void *context, const logctl_damage *damage) {
    struct damage_listing *listing = context;
    struct output *output = &listing->output;
    listing->has_loss |= damage->loses_ticks || damage->loses_more;
    if (!listing->json) {
        cli_progress_clear();
        plain_string(output, str_of(damage->message));
        output_char(output, '\n');
        output_flush(output);
        return;
    }
    json_after(output,
               listing->count++ > 0 ? ",\n {\"message\": " : "{\"damage\": [\n {\"message\": ",
               damage->message);
    if (damage->loses_ticks) {
        output_format(output, ", \"lost\": {\"from\": %" PRIu64 ", \"to\": %" PRIu64 "}}",
                      damage->first_tick, damage->last_tick);
    } else {
        output_text(output, ", \"lost\": null}");
    }
}

logctl_check_options damage_check_options(struct damage_listing *listing) {
    return (logctl_check_options){.size = sizeof(logctl_check_options),
                                  .report = list_damage,
                                  .progress = show_progress,
                                  .context = listing};
}

int damage_finish(struct damage_listing *listing, logctl_status status, const char *sound,
                  const char *damaged) {
    if (status < 0 && status != LOGCTL_E_DAMAGED) {
        return cli_fail_library();
    }
    cli_progress_clear();
    if (listing->json) {
        output_format(&listing->output, "%s], \"damaged\": %s}\n",
                      listing->count > 0 ? "" : "{\"damage\": [", json_bool(status < 0));
    } else {
        output_format(&listing->output, "%s\n", status < 0 ? damaged : sound);
    }
    return status < 0 ? EXIT_DIFFERENT : EXIT_OK;
}

int new_log_begin(const struct new_log *log, logctl_writer **writer) {
    if (log->path == NULL || strcmp(log->path, "-") == 0) {
        return cli_fail("name the new log with -o FILE; for a pipe, use logctl dump");
    }
    logctl_writer_options options = {
        .size = sizeof options, .overwrite = log->overwrite, .all_or_nothing = true};
    return logctl_writer_open(log->path, &options, writer) < 0 ? cli_fail_library() : EXIT_OK;
}

int new_log_end(logctl_writer *writer, int code) {
    if (code == EXIT_ERROR) {
        logctl_writer_close_or_remove(writer);
        return code;
    }
    return logctl_writer_close(writer) < 0 ? cli_fail_library() : code;
}

int shorten(const char *path, const char *option, struct cli_number tick,
            logctl_status (*cut)(const char *, uint64_t)) {
    if (!tick.given) {
        return cli_fail("say where to cut: pass --%s T", option);
    }
    logctl_log *log;
    if (cut(path, tick.value) < 0 || logctl_open(path, &log) < 0) {
        return cli_fail_library();
    }
    const logctl_log_info *info = logctl_info(log);
    cli_note("%s now has ticks %" PRIu64 " to %" PRIu64, path, info->first_tick, info->last_tick);
    logctl_close(log);
    return EXIT_OK;
}
