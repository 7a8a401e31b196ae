#include "upkeep.h"

int verify_command(int argc, char **argv) {
    struct damage_listing listing = {.activity = "verifying"};
    const struct cli_option options[] = {
        {"json", NULL, "write JSON instead", .flag = &listing.as_json},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description =
            "Check the index, every checksum, and every tick's hash by replay. The exit\n"
            "status is 1 if there is damage.",
        .examples = "logctl verify run.log",
        .options = options,
    };
    cli_parse(&usage, argc, &argv);
    if (output_open(&listing.output, NULL) != EXIT_OK) {
        return EXIT_ERROR;
    }
    logctl_check_options check = damage_check_options(&listing);
    return output_close(
        &listing.output,
        damage_finish(&listing, logctl_verify(argv[1], &check), "The log is sound.",
                      "The log is damaged. logctl salvage LOG -o NEW saves what is left."));
}
