#include "upkeep.h"

int truncate_command(int argc, char **argv) {
    struct cli_number tick = {0};
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Drop the ticks after T for good. Appending can then go on from there.",
        .examples = "logctl truncate run.log --after 411",
        .options =
            (const struct cli_option[]){{"after", "T", "the last tick to keep", .number = &tick},
                                        {0}},
    };
    cli_parse(&usage, argc, &argv);
    return shorten(argv[1], "after", tick, logctl_truncate);
}
