#include "range.h"
#include "upkeep.h"

static int slice(logctl_log *log, const struct range *range, bool trail,
                 const struct new_log *out) {
    logctl_writer *writer;
    if (range_ready_copy(range, log, trail) != EXIT_OK || new_log_begin(out, &writer) != EXIT_OK) {
        return EXIT_ERROR;
    }
    logctl_copy_options options = {
        .size = sizeof options, .progress = cli_progress, .context = "slicing", .trail = trail};
    uint64_t last;
    int code = EXIT_OK;
    if (logctl_copy(log, range->from.value, range_end(range), writer, &options) < 0) {
        code = cli_fail_library();
    } else if (!logctl_writer_last_tick(writer, &last)) {
        code = cli_fail("the slice would be empty, so %s was not written", out->path);
    }
    return new_log_end(writer, code);
}

int slice_command(int argc, char **argv) {
    struct range range = {0};
    struct new_log out = {0};
    bool trail = false;
    const struct cli_option options[] = {
        RANGE_OPTIONS(range),
        TRAIL_OPTION(trail),
        NEW_LOG_OPTIONS(out),
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Copy a window of ticks to a new, self-contained log with the same hashes.\n"
                       "Without a window it makes a compact copy, even of a log that is in use.",
        .examples = "logctl slice run.log --from 400 --to 420 -o desync.log\n"
                    "logctl slice run.log --trail -o golden.log",
        .options = options,
    };
    cli_parse(&usage, argc, &argv);
    logctl_log *log = NULL;
    int code =
        logctl_open(argv[1], &log) < 0 ? cli_fail_library() : slice(log, &range, trail, &out);
    logctl_close(log);
    return code;
}
