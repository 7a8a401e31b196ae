#include "viewer.h"

enum { MOST_MB = 400 }; /* a browser's strings end at about 500 MB */

static int run(struct viewer *viewer, const char *path, struct cli_number port,
               struct cli_number megabytes) {
    if (path == NULL) {
        return megabytes.given ? cli_fail("--max-mb bounds the page that -o writes; add -o FILE")
               : port.value > UINT16_MAX ? cli_fail("--port takes a number up to %d", UINT16_MAX)
                                         : viewer_serve(viewer, (uint16_t)port.value);
    }
    if (port.given) {
        return cli_fail("-o writes a page that needs no server; leave out --port or -o");
    }
    if (megabytes.value < 1 || megabytes.value > MOST_MB) {
        return cli_fail("--max-mb takes a number from 1 to %d", MOST_MB);
    }
    return viewer_record(viewer, path, megabytes.value);
}

int view_command(int argc, char **argv) {
    struct compare_request request = {0};
    struct append_request reading = {0};
    struct cli_number port = {0};
    struct cli_number megabytes = {.value = DEFAULT_PAGE_MB};
    const char *path = NULL;
    const struct cli_option options[] = {
        {"port", "N", "serve on this port (default: any that is free)", .number = &port},
        {"output", "FILE", "write a page that holds a window of ticks, and serve nothing", 'o',
         .text = &path},
        {"max-mb", "N", "keep that page within N megabytes (default: 8)", .number = &megabytes},
        COMPARE_OPTIONS(request),
        READING_OPTIONS(reading),
        {0},
    };
    const struct cli_usage usage = {
        .operands = "A [B]",
        .description = "Show a run in a browser, or two runs and the difference between them.\n"
                       "It prints the page's address, and serves it to this machine until Ctrl-C.\n"
                       "With -o it writes a page that works offline instead, with the ticks\n"
                       "around the first divergence, or those from --from to --to.\n"
                       "A run is a log, or any input of append, whose options say how it is read.",
        .examples = "logctl view run.log\n"
                    "logctl view good.log bad.log --abs 1e-6\n"
                    "logctl view good.log bad.log -o page.html",
        .options = options,
        .max_operands = SIDES,
    };
    const size_t count = (size_t)cli_parse(&usage, argc, &argv);
    logctl_compare_options comparing;
    int code = compare_request_read(&request, &comparing);
    struct run_inputs inputs = {&reading, .needs_cells = true, .leaves_logs = true};
    for (size_t i = 1; code == EXIT_OK && i <= count; i++) {
        code = run_input_is_log(argv[i]) ? EXIT_OK : output_check_path(path, argv[i]);
    }
    code = code == EXIT_OK && run_inputs_open(&inputs, argv + 1, count) ? EXIT_OK : EXIT_ERROR;
    if (code == EXIT_OK) {
        struct viewer viewer;
        code = viewer_open(&viewer, argv + 1, count, &inputs, &request, &comparing);
        code = code == EXIT_OK ? run(&viewer, path, port, megabytes) : code;
        viewer_close(&viewer);
    }
    run_inputs_close(&inputs);
    request_free(&reading);
    compare_request_free(&request);
    return code;
}
