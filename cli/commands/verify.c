/* verify and salvage: both list damage, and the ticks that it costs. */
#include "new_log.h"
#include "quote.h"

#include <inttypes.h>

struct listing {
    struct output output;
    bool json;
    uint64_t count;
    char *activity;
};

static bool show_progress(void *context, uint64_t tick) {
    return cli_progress(((struct listing *)context)->activity, tick);
}

static void list_damage(void *context, const logctl_damage *damage) {
    struct listing *listing = context;
    struct output *output = &listing->output;
    if (!listing->json) {
        cli_progress_clear();
        plain_string(output, str_of(damage->message));
        output_char(output, '\n');
        output_flush(output);
        return;
    }
    output_text(output,
                listing->count++ > 0 ? ",\n {\"message\": " : "{\"damage\": [\n {\"message\": ");
    json_string(output, str_of(damage->message));
    if (damage->loses_ticks) {
        output_format(output, ", \"lost\": {\"from\": %" PRIu64 ", \"to\": %" PRIu64 "}}",
                      damage->first_tick, damage->last_tick);
    } else {
        output_text(output, ", \"lost\": null}");
    }
}

static logctl_check_options check_options(struct listing *listing) {
    return (logctl_check_options){.size = sizeof(logctl_check_options),
                                  .report = list_damage,
                                  .progress = show_progress,
                                  .context = listing};
}

/* Ends the JSON, or else writes the verdict that `status` calls for. */
static int finish(struct listing *listing, logctl_status status, const char *sound,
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

int verify_command(int argc, char **argv) {
    struct listing listing = {.activity = "verifying"};
    const struct cli_option options[] = {
        {"json", NULL, "write JSON instead", .flag = &listing.json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description =
            "Check the index, every checksum, and every tick's hash by replay. The exit\n"
            "status is 1 if there is damage.",
        .examples = "logctl verify run.log",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    cli_parse(&usage, argc, argv);
    if (output_open(&listing.output, NULL) != EXIT_OK) {
        return EXIT_ERROR;
    }
    logctl_check_options check = check_options(&listing);
    return output_close(
        &listing.output,
        finish(&listing, logctl_verify(argv[1], &check), "The log is sound.",
               "The log is damaged. logctl salvage LOG -o NEW saves what is left."));
}

static int salvage(struct listing *listing, const char *from, const char *to) {
    struct new_log out;
    if (new_log_open(&out, to) != EXIT_OK) {
        return EXIT_ERROR;
    }
    logctl_check_options check = check_options(listing);
    logctl_status status = logctl_salvage(from, out.writer, &check);
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(out.writer, &counters);
    int code = finish(listing, status, "Nothing was lost.",
                      counters.ticks > 0 ? "All else was saved." : "Nothing was saved.");
    if (code == EXIT_DIFFERENT && counters.ticks == 0) {
        code = cli_fail("no tick of %s could be saved", from);
    }
    code = new_log_close(&out, code == EXIT_ERROR ? code : EXIT_OK);
    if (code == EXIT_OK) {
        cli_note("%s has %" PRIu64 " ticks", to, counters.ticks);
    }
    return code;
}

int salvage_command(int argc, char **argv) {
    struct listing listing = {.activity = "salvaging"};
    const char *path = NULL;
    const struct cli_option options[] = {
        {"output", "FILE", "the new log (required)", 'o', .text = &path},
        {"json", NULL, "write JSON instead", .flag = &listing.json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description =
            "Copy every tick of a damaged log or stream file that can still be replayed\n"
            "to a new log, and list what was lost. The original is not changed.",
        .examples = "logctl salvage run.log -o saved.log",
        .options = options,
        .min_operands = 1,
        .max_operands = 1,
    };
    cli_parse(&usage, argc, argv);
    if (output_open(&listing.output, NULL) != EXIT_OK) {
        return EXIT_ERROR;
    }
    return output_close(&listing.output, salvage(&listing, argv[1], path));
}
