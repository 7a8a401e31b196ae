#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CREATURES 100000000 /* with room to breed, this stays within LOGCTL_MAX_ROWS */

static const char help[] =
    "usage: ecosim [OPTIONS]\n"
    "\n"
    "Simulates creatures that move, eat, split and starve, and records every tick.\n"
    "\n"
    "  --log PATH         record into a new log; - writes the stream to stdout\n"
    "  --creatures N      how many at the start, and about how many the food sustains (1000)\n"
    "  --ticks N          the length of the run, which begins with tick 0 (1000)\n"
    "  --seed N           the same seed gives the same run (1)\n"
    "  --fault ulp@TICK   plant a bug: one creature's energy is off by one ULP at TICK\n"
    "\n"
    "example: ecosim --ticks 500 --log - | logctl append run.log\n";

static _Noreturn void give_up(void) {
    fputs("See ecosim --help.\n", stderr);
    exit(2);
}

static uint64_t number(const char *option, const char *text, uint64_t low, uint64_t high) {
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || value < low || value > high) {
        fprintf(stderr, "ecosim: %s needs a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"\n",
                option, low, high, text);
        give_up();
    }
    return value;
}

static uint64_t fault_tick(const char *text, uint64_t ticks) {
    static const char prefix[] = "ulp@";
    if (strncmp(text, prefix, strlen(prefix)) != 0) {
        fprintf(stderr, "ecosim: --fault needs ulp@TICK, not \"%s\"\n", text);
        give_up();
    }
    return number("--fault ulp@TICK", text + strlen(prefix), 0, ticks - 1);
}

options options_parse(int argc, char **argv) {
    static const struct option known[] = {
        {"log", required_argument, NULL, 'l'},
        {"creatures", required_argument, NULL, 'c'},
        {"ticks", required_argument, NULL, 't'},
        {"seed", required_argument, NULL, 's'},
        {"fault", required_argument, NULL, 'f'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    options parsed = {.creatures = 1000, .ticks = 1000, .seed = 1};
    const char *fault = NULL;
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'l':
            parsed.log = optarg;
            break;
        case 'c':
            parsed.creatures = number("--creatures", optarg, 1, MAX_CREATURES);
            break;
        case 't':
            parsed.ticks = number("--ticks", optarg, 1, UINT32_MAX);
            break;
        case 's':
            parsed.seed = number("--seed", optarg, 0, UINT64_MAX);
            break;
        case 'f':
            fault = optarg;
            break;
        case 'h':
            fputs(help, stdout);
            exit(0);
        default:
            give_up();
        }
    }
    if (optind < argc) {
        fprintf(stderr, "ecosim: unexpected \"%s\"; a log is named with --log\n", argv[optind]);
        give_up();
    }
    parsed.ulp_fault_tick = fault ? fault_tick(fault, parsed.ticks) : UINT64_MAX;
    return parsed;
}
