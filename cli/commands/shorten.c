/* truncate and prune: cutting ticks from either end of a log, in place. */
#include "cli.h"

#include <inttypes.h>

static int shorten(const char *path, const char *option, struct cli_number tick,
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

int truncate_command(int argc, char **argv) {
    struct cli_number tick = {0};
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Drop the ticks after T for good. Appending can then go on from there.",
        .examples = "logctl truncate run.log --after 411",
        .options =
            (const struct cli_option[]){{"after", "T", "the last tick to keep", .number = &tick},
                                        {0}},
        .min_operands = 1,
        .max_operands = 1,
    };
    cli_parse(&usage, argc, argv);
    return shorten(argv[1], "after", tick, logctl_truncate);
}

int prune_command(int argc, char **argv) {
    struct cli_number tick = {0};
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Drop the ticks before T for good. Later ticks reuse their space, but the\n"
                       "file does not shrink; logctl slice makes a smaller copy.",
        .examples = "logctl prune run.log --before 100000",
        .options =
            (const struct cli_option[]){{"before", "T", "the first tick to keep", .number = &tick},
                                        {0}},
        .min_operands = 1,
        .max_operands = 1,
    };
    cli_parse(&usage, argc, argv);
    return shorten(argv[1], "before", tick, logctl_prune);
}
