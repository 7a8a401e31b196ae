#include "upkeep.h"

int prune_command(int argc, char **argv) {
    struct cli_number tick = {0};
    bool keep_hashes = false;
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Drop the ticks before T for good. Later ticks reuse their space, but the\n"
                       "file does not shrink; logctl slice makes a smaller copy.",
        .examples = "logctl prune run.log --before 100000",
        .options =
            (const struct cli_option[]){{"before", "T", "the first tick to keep", .number = &tick},
                                        {"keep-hashes", NULL,
                                         "keep the trail of the dropped ticks, for hash and bisect",
                                         .flag = &keep_hashes},
                                        {0}},
    };
    cli_parse(&usage, argc, &argv);
    return shorten(argv[1], "before", tick, keep_hashes ? logctl_prune_cells : logctl_prune);
}
