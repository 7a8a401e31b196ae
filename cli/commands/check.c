#include "trace.h"

#include <errno.h>

enum { DEFAULT_RUNS = 3 };

static bool read_options(struct check *check) {
    if (check->against != NULL && check->golden != NULL) {
        return cli_refuse("pass --against or --golden, not both");
    }
    if ((check->against != NULL || check->golden != NULL) && check->vary.count > 0) {
        return cli_refuse("--%s varies nothing, so --vary needs a check of its own",
                          check->against != NULL ? "against" : "golden");
    }
    if (check->runs.value < 2) {
        return cli_refuse("--runs must be at least 2");
    }
    if (check->timeout.given && check->timeout.value == 0) {
        return cli_refuse("--timeout must be at least 1 second");
    }
    for (size_t i = 0; i < check->ignore_lines.count; i++) {
        if (*check->ignore_lines.items[i] == '\0') {
            return cli_refuse("--ignore-lines has an empty text, which is in every line; write a "
                              "comma as \\,");
        }
    }
    return conditions_read(&check->conditions, &check->vary, &check->skip) &&
           compare_request_read(&check->request, &check->options) == EXIT_OK;
}

/* The path is absolute, since the program may change its folder. */
static bool make_folder(struct check *check) {
    const char *temporary = system_temporary_folder();
    char *real = system_real_path(temporary);
    const char *parent = system_folder_for_scripts(real != NULL ? real : temporary);
    check->folder = allocate_text("%s/logctl-check-XXXXXX", parent);
    const bool ok =
        system_create_unique_folder(check->folder) ||
        cli_refuse("cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
    free(real);
    return ok;
}

static int run(struct check *check) {
    system_note_interrupts();
    if (!read_options(check) || !make_folder(check)) {
        return EXIT_ERROR;
    }
    check->options.progress = NULL;
    const bool ok = check_search(check) && (!check->trace || check_trace(check));
    const int code = ok                          ? check_report(check)
                     : check_interruption() != 0 ? check_interruption()
                                                 : EXIT_ERROR;
    for (size_t i = 0; i < check->cause_count; i++) {
        contrast_close(&check->causes[i].contrast);
        guilty_line_free(&check->causes[i].line);
    }
    check->cause_count = ok ? check->cause_count : 0;
    trials_free(check);
    if (check->cause_count == 0) {
        remove_folder(check->folder);
    }
    return code;
}

int check_command(int argc, char **argv) {
    struct check check = {.runs.value = DEFAULT_RUNS};
    const struct cli_option options[] = {
        {"vary", "NAME=A,B", "also vary {NAME} in the command, or else the variable NAME",
         .list = &check.vary},
        {"skip", "NAME,...", "do not vary these: heap, hash-seed, cpu, cores or addresses",
         .list = &check.skip},
        {"runs", "N", "make N runs before calling the program deterministic (default: 3)",
         .number = &check.runs},
        {"trace", NULL, "run both sides again, and name the line that first makes them differ",
         .flag = &check.trace},
        {"against", "'COMMAND'", "compare with this shell command instead", .text = &check.against},
        {"golden", "RUN", "compare with this stored run instead", .text = &check.golden},
        {"timeout", "SECONDS",
         "for each run (default: an hour, then 30 times the longest and a minute)",
         .number = &check.timeout},
        {"ignore-lines", "TEXT,...", "leave out the lines of output that contain one of these",
         .list = &check.ignore_lines},
        {"json", NULL, "write JSON instead", .flag = &check.json},
        {"typed", NULL, "JSON for a binding: values keep their types, and the text is included",
         .flag = &check.typed},
        COMPARE_OPTIONS(check.request),
        READING_OPTIONS(check.reading),
        {0},
    };
    const struct cli_usage usage = {
        .operands = "-- COMMAND...",
        .description =
            "Run a program with its heap, hash seed, processor features, cores and\n"
            "addresses pinned, then with them varied, and name those that change its run.\n"
            "{} in the command becomes a new path, and what the program leaves there is\n"
            "its run: a log, a folder or any other file. Without {}, the run is what it\n"
            "prints. The options of bisect and append say how runs are compared and read.\n"
            "Exits 0 if the runs are the same, 1 if they differ, and 2 if the program\n"
            "fails. With --golden that is 125, so that git bisect skips the commit.",
        .examples = "logctl check --trace -- ./sim --log {}\n"
                    "logctl check --ignore-lines elapsed -- python model.py\n"
                    "logctl check --vary ranks=1,2 -- mpirun -n {ranks} ./sim {}\n"
                    "logctl check --against './sim-O3 --log {}' -- ./sim --log {}\n"
                    "git bisect run logctl check --golden good.log -- sh -c 'make && ./sim {}'",
        .options = options,
        .options_first = true,
        .max_operands = argc,
    };
    cli_parse(&usage, argc, &argv);
    check.command = argv + 1;
    const int code = run(&check);
    compare_request_free(&check.request);
    request_free(&check.reading);
    free((void *)check.vary.items);
    free((void *)check.skip.items);
    free((void *)check.ignore_lines.items);
    free(check.folder);
    /* git bisect would take an error for a bad commit. */
    return code == EXIT_ERROR && check.golden != NULL ? EXIT_UNTESTABLE : code;
}
