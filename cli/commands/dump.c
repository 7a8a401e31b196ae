#include "output.h"
#include "range.h"

#include <fcntl.h>
#include <unistd.h>

static int fail_unless_reader_has_gone(const struct output *output) {
    return system_reader_has_gone(output_file(output)->fd) ? EXIT_OK : cli_fail_library();
}

/* Closing a writer adds the end record. After a failure that must not reach the reader, who would
 * then take the stream for complete. So it is sent nowhere. */
static void abandon(logctl_writer *writer, int fd) {
    int nowhere = open(system_null_device, O_WRONLY);
    if (nowhere >= 0) {
        dup2(nowhere, fd);
        close(nowhere);
        logctl_writer_close(writer);
    }
}

static int write_stream(struct output *output, logctl_log *log, const struct range *range,
                        bool trail) {
    if (output->terminal) {
        return cli_fail("a stream is binary and would garble the terminal; redirect it, or pass "
                        "-o FILE");
    }
    logctl_writer *writer = NULL;
    if (logctl_writer_open_stream(output_file(output)->fd, NULL, &writer) < 0) {
        return fail_unless_reader_has_gone(output);
    }
    logctl_copy_options options = {
        .size = sizeof options, .progress = cli_progress, .context = "dumping", .trail = trail};
    if (logctl_copy(log, range->from.value, range_end(range), writer, &options) < 0) {
        int code = fail_unless_reader_has_gone(output);
        abandon(writer, output_file(output)->fd);
        return code;
    }
    return logctl_writer_close(writer) < 0 ? fail_unless_reader_has_gone(output) : EXIT_OK;
}

int dump_command(int argc, char **argv) {
    struct range range = {0};
    const char *path = NULL;
    bool trail = false;
    const struct cli_option options[] = {
        RANGE_OPTIONS(range),
        TRAIL_OPTION(trail),
        {"output", "FILE", "write to FILE, which appears only when complete", 'o', .text = &path},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Write the log as a stream, which logctl append reads back to the same\n"
                       "hashes on any machine. It is the safe way to copy a log that is in use.",
        .examples = "logctl dump run.log -o run.stream\n"
                    "logctl dump run.log --from 100 | logctl append tail.log",
        .options = options,
    };
    cli_parse(&usage, argc, &argv);

    logctl_log *log = NULL;
    if (logctl_open(argv[1], &log) < 0) {
        return cli_fail_library();
    }
    struct output output;
    int code = EXIT_ERROR;
    if (range_ready_copy(&range, log, trail) == EXIT_OK &&
        output_check_path(path, argv[1]) == EXIT_OK && output_open(&output, path) == EXIT_OK) {
        code = output_close(&output, write_stream(&output, log, &range, trail));
    }
    logctl_close(log);
    return code;
}
