#include "new_log.h"
#include "upkeep.h"

#include <inttypes.h>

static int salvage(struct damage_listing *listing, const char *from, const char *to) {
    struct new_log out;
    if (new_log_open(&out, to) != EXIT_OK) {
        return EXIT_ERROR;
    }
    logctl_check_options check = damage_check_options(listing);
    logctl_status status = logctl_salvage(from, out.writer, &check);
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(out.writer, &counters);
    int code = damage_finish(listing, status, "Nothing was lost.",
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
    struct damage_listing listing = {.activity = "salvaging"};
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
    };
    cli_parse(&usage, argc, &argv);
    if (output_open(&listing.output, NULL) != EXIT_OK) {
        return EXIT_ERROR;
    }
    return output_close(&listing.output, salvage(&listing, argv[1], path));
}
