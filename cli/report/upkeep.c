#include "upkeep.h"
#include "quote.h"
#include "text.h"

#include <inttypes.h>

static bool show_progress(void *context, uint64_t tick) {
    return cli_progress(((struct damage_listing *)context)->activity, tick);
}

/* Begins the document, unless that is done. Nothing is written of a log that cannot be checked. */
static struct json *damage_list(struct damage_listing *listing) {
    if (listing->json.depth == 0) {
        listing->json.output = &listing->output;
        json_object(&listing->json, NULL);
        json_array(&listing->json, "damage");
    }
    return &listing->json;
}

static void list_damage(void *context, const logctl_damage *damage) {
    struct damage_listing *listing = context;
    struct output *output = &listing->output;
    listing->has_loss |= damage->loses_ticks || damage->loses_more;
    if (!listing->as_json) {
        cli_progress_clear();
        plain_string(output, str_of(damage->message));
        output_char(output, '\n');
        output_flush(output);
        return;
    }
    struct json *json = damage_list(listing);
    json_object(json, NULL);
    lc_json_text(json, "message", damage->message);
    lc_json_range_if(json, "lost", damage->loses_ticks, damage->first_tick, damage->last_tick);
    lc_json_close(json);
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
    if (listing->as_json) {
        lc_json_close(damage_list(listing));
        json_flag(&listing->json, "damaged", status < 0);
        json_end(&listing->json);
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
    const bool has_cells = info->tick_count > 0;
    cli_note("%s now has %sticks %" PRIu64 " to %" PRIu64, path, has_cells ? "" : "the trail of ",
             has_cells ? info->first_tick : info->first_hashed_tick,
             has_cells ? info->last_tick : info->last_hashed_tick);
    logctl_close(log);
    return EXIT_OK;
}
