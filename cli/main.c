#include "cli.h"

#include <stdio.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
    const char *example;
} commands[] = {
    {"append", append_command, "record a file or a pipe into a log",
     "some_sim | logctl append run.log"},
    {"materialize", materialize_command, "write the rows of a window of ticks",
     "logctl materialize run.log --from 100 --to 200"},
    {"check", check_command, "run a program several ways, and find what makes it differ",
     "logctl check -- ./sim --log {}"},
    {"bisect", bisect_command, "find the first tick at which two runs differ",
     "logctl bisect run.log other.log"},
    {"diff", diff_command, "show how a difference spreads, as text or charts",
     "logctl diff run.log other.log --html report.html"},
    {"view", view_command, "show one or two runs in a browser", "logctl view run.log other.log"},
    {"plot", plot_command, "draw a row count or a value over time",
     "logctl plot run.log --key energy -o energy.svg"},
    {"find", find_command, "find the first tick at which a row meets a condition",
     "logctl find run.log 'energy < 0'"},
    {"changes", changes_command, "list the net change between two ticks",
     "logctl changes run.log 411 412"},
    {"history", history_command, "list every change to one row", "logctl history run.log --rid 17"},
    {"hash", hash_command, "list each tick's world hash", "logctl hash run.log"},
    {"info", info_command, "describe a log's ticks, tables and metadata", "logctl info run.log"},
    {"slice", slice_command, "copy a window of ticks to a new log",
     "logctl slice run.log --from 400 --to 420 -o part.log"},
    {"dump", dump_command, "write a log as a portable stream", "logctl dump run.log > run.stream"},
    {"verify", verify_command, "check a log for damage", "logctl verify run.log"},
    {"salvage", salvage_command, "save what is left of a damaged log",
     "logctl salvage run.log -o saved.log"},
    {"truncate", truncate_command, "drop the ticks after one",
     "logctl truncate run.log --after 411"},
    {"prune", prune_command, "drop the ticks before one", "logctl prune run.log --before 100000"},
};

enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

static void print_help(FILE *to) {
    fputs("Usage: logctl COMMAND [ARGUMENTS]\n\n"
          "Record every tick of a simulation, replay any of them, and compare runs.\n\n"
          "Commands:\n",
          to);
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        fprintf(to, "  %-13s%s\n", commands[i].name, commands[i].summary);
    }
    fputs("\nExamples:\n", to);
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        fprintf(to, "  %s\n", commands[i].example);
    }
    fputs("\nlogctl COMMAND --help describes a command, and logctl --version gives the version.\n"
          "Exit status: 0 for success or the same, 1 if logs differ or are damaged or find\n"
          "finds nothing, 2 for any error.\n",
          to);
}

static int run(int argc, char **argv) {
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[0], commands[i].name) == 0) {
            return commands[i].run(argc, argv);
        }
    }
    if (strcmp(argv[0], "record-runs") == 0) {
        return record_runs_command(argc, argv);
    }
    if (strcmp(argv[0], "--version") == 0) {
        printf("logctl %s\n", logctl_version());
        return EXIT_OK;
    }
    if (strcmp(argv[0], "help") == 0 && argc > 1) {
        return run(2, (char *[]){argv[1], "--help", NULL});
    }
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 ||
        strcmp(argv[0], "help") == 0) {
        print_help(stdout);
        return EXIT_OK;
    }
    return cli_fail("unknown command \"%s\"; logctl --help lists them", argv[0]);
}

int main(int argc, char **argv) {
    if (!system_start()) {
        return cli_fail("a standard stream is closed; redirect it to /dev/null instead");
    }
    if (argc < 2) {
        print_help(stderr);
        return EXIT_ERROR;
    }
    system_survive_failed_writes();
    /* In a traced pipeline, the cells that this command records were computed elsewhere. */
    putenv((char *)"LOGCTL_TRACE=");
    int code = run(argc - 1, argv + 1);
    cli_progress_clear();
    return code;
}
