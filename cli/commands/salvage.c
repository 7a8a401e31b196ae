#include "upkeep.h"

#include <inttypes.h>

static int salvage(struct damage_listing *listing, const char *from, const struct new_log *out) {
    logctl_writer *writer;
    if (output_check_path(out->path, from) != EXIT_OK || new_log_begin(out, &writer) != EXIT_OK) {
        return EXIT_ERROR;
    }
    logctl_check_options check = damage_check_options(listing);
    logctl_status status = logctl_salvage(from, writer, &check);
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(writer, &counters);
    const char *saved = listing->has_loss ? "All else was saved." : "Nothing was lost.";
    uint64_t last;
    const bool has_any = logctl_writer_last_tick(writer, &last);
    int code = damage_finish(listing, status, saved, has_any ? saved : "Nothing was saved.");
    if (code == EXIT_DIFFERENT && !has_any) {
        code = cli_fail("no tick of %s could be saved", from);
    }
    if (new_log_end(writer, code) == EXIT_ERROR) {
        return EXIT_ERROR;
    }
    if (has_any && counters.ticks == 0) {
        cli_note("%s has a trail up to tick %" PRIu64 ", and no cells", out->path, last);
    } else {
        cli_note("%s has %" PRIu64 " ticks", out->path, counters.ticks);
    }
    return listing->has_loss ? EXIT_DIFFERENT : EXIT_OK;
}

int salvage_command(int argc, char **argv) {
    struct damage_listing listing = {.activity = "salvaging"};
    struct new_log out = {0};
    const struct cli_option options[] = {
        NEW_LOG_OPTIONS(out),
        {"json", NULL, "write JSON instead", .flag = &listing.as_json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description =
            "Copy every tick of a damaged log or stream file that can still be replayed\n"
            "to a new log, and list what was lost. The original is not changed.\n"
            "The exit code is 1 if anything was lost, or may have been,\n"
            "and 2 if no tick was saved.",
        .examples = "logctl salvage run.log -o saved.log",
        .options = options,
    };
    cli_parse(&usage, argc, &argv);
    if (output_open(&listing.output, NULL) != EXIT_OK) {
        return EXIT_ERROR;
    }
    return output_close(&listing.output, salvage(&listing, argv[1], &out));
}
