/* Serves the Python package, which compares the logs itself, and so is not among the commands that
 * the help lists. */
#include "allocate.h"
#include "run_input.h"

int record_runs_command(int argc, char **argv) {
    const struct cli_usage usage = {
        .operands = "FOLDER A [B]",
        .description = "Record each run that is no log as bisect would, in FOLDER/0 and FOLDER/1.",
        .examples = "logctl record-runs scratch a.csv b.csv",
        .options = (const struct cli_option[]){{0}},
        .min_operands = 2,
        .max_operands = 3,
    };
    const size_t count = (size_t)cli_parse(&usage, argc, &argv) - 1;
    char *logs[] = {allocate_text("%s/0", argv[1]), allocate_text("%s/1", argv[1])};
    struct system_file about;
    struct run_inputs inputs = {&(struct append_request){0}, .scratch = (const char *const *)logs};
    const bool ok = system_describe_path(logs[0], &about) || system_describe_path(logs[1], &about)
                        ? cli_refuse("%s is in use; give an empty folder", argv[1])
                        : run_inputs_open(&inputs, argv + 2, count);
    run_inputs_close(&inputs);
    free(logs[0]);
    free(logs[1]);
    return ok ? EXIT_OK : EXIT_ERROR;
}
