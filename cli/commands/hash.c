#include "quote.h"
#include "range.h"

static void write_line(struct output *output, uint64_t tick, uint64_t hash, bool json) {
    output_text(output, json ? "\n  {\"tick\": " : "");
    output_scalar(output, LOGCTL_U64, tick);
    output_text(output, json ? ", \"hash\": \"" : ",");
    output->end = hash_text(output_room(output, NUMBER_TEXT_BYTES), hash);
    output_text(output, json ? "\"}" : "\n");
}

static int write_hashes(struct output *output, logctl_log *log, const struct range *range,
                        bool json) {
    uint64_t to = range_end(range);
    const char *separator = "";
    output_text(output, json ? "[" : "");
    for (uint64_t from = range->from.value; output->error == 0;) {
        const logctl_hashes *run = NULL;
        logctl_status status = logctl_read_hashes(log, from, &run);
        if (status < 0) {
            return cli_fail_library();
        }
        for (size_t i = 0; status == LOGCTL_OK && i < run->count && run->ticks[i] <= to; i++) {
            output_text(output, separator);
            write_line(output, run->ticks[i], run->hashes[i], json);
            separator = json ? "," : "";
        }
        if (status == LOGCTL_END || run->ticks[run->count - 1] >= to) {
            break;
        }
        from = run->ticks[run->count - 1] + 1;
    }
    output_text(output, json ? "\n]\n" : "");
    return EXIT_OK;
}

int hash_command(int argc, char **argv) {
    struct range range = {0};
    bool json = false;
    const struct cli_option options[] = {
        RANGE_OPTIONS(range),
        {"json", NULL, "write a JSON array instead", .flag = &json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Write a tick,hash line for every recorded tick, without replaying it.\n"
                       "Equal worlds have equal hashes, however they were written.",
        .examples = "logctl hash run.log --from 100 --to 200",
        .options = options,
    };
    cli_parse(&usage, argc, argv);

    logctl_log *log = NULL;
    if (logctl_open(argv[1], &log) < 0) {
        return cli_fail_library();
    }
    struct output output;
    int code = EXIT_ERROR;
    if (range_check(&range, log) == EXIT_OK && output_open(&output, NULL) == EXIT_OK) {
        code = output_close(&output, write_hashes(&output, log, &range, json));
    }
    logctl_close(log);
    return code;
}
