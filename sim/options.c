#include "options.h"

#include "fatal.h"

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
    "  --log PATH           record into a new log; - writes the stream to stdout\n"
    "  --creatures N        how many at the start, and about how many the food sustains (1000)\n"
    "  --ticks N            the length of the whole run, which begins with tick 0 (1000)\n"
    "  --seed N             the same seed gives the same run (1)\n"
    "  --blueprint FILE     the kinds of creature and the food spawners\n"
    "  --threads N          any number gives the same run (1)\n"
    "  --planner            steer the oldest creature from a thread that works to a deadline\n"
    "  --resume             continue the run in --log, with its settings\n"
    "  --replay-inputs LOG  re-execute the run in LOG, with its settings and inputs\n"
    "  --fault NAME@TICK    plant a bug: ulp, order, race or blip; or --fault none\n"
    "  --timing             print the tick times as JSON\n"
    "  --dag                print the schedule, and stop\n"
    "  --print-blueprint    print the default blueprint, and stop\n"
    "\n"
    "The faults, and the system that logctl bisect blames for each:\n"
    "  ulp    one creature's energy is one ulp too high (apply_eat)\n"
    "  order  from TICK on, next_event runs before motion (next_event)\n"
    "  race   from TICK on, removals are taken as if the last had come first (cleanup)\n"
    "  blip   the population's count is wrong for one tick (inspect)\n"
    "\n"
    "example: ecosim --ticks 500 --log - | logctl append run.log\n";

static const char *const names[SETTING_COUNT] = {"seed", "creatures", "blueprint", "ticks",
                                                 "fault"};
static const char *const defaults[SETTING_COUNT] = {"1", "1000", blueprint_default, "1000", "none"};

static const struct option known[] = {
    {"seed", required_argument, NULL, SEED},
    {"creatures", required_argument, NULL, CREATURE_COUNT},
    {"blueprint", required_argument, NULL, BLUEPRINT},
    {"ticks", required_argument, NULL, TICKS},
    {"fault", required_argument, NULL, FAULT},
    {"log", required_argument, NULL, 'l'},
    {"replay-inputs", required_argument, NULL, 'i'},
    {"threads", required_argument, NULL, 't'},
    {"resume", no_argument, NULL, 'r'},
    {"planner", no_argument, NULL, 'p'},
    {"timing", no_argument, NULL, 'm'},
    {"dag", no_argument, NULL, 'd'},
    {"print-blueprint", no_argument, NULL, 'b'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static uint64_t number(const char *option, const char *text, uint64_t low, uint64_t high) {
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || value < low || value > high) {
        die("%s needs a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", option, low, high,
            text);
    }
    return value;
}

static fault parse_fault(const char *text, uint64_t ticks) {
    static const char *const prefixes[] = {
        [ULP] = "ulp@", [ORDER] = "order@", [RACE] = "race@", [BLIP] = "blip@"};
    for (fault_kind which = ULP; which <= BLIP; which++) {
        size_t length = strlen(prefixes[which]);
        if (strncmp(text, prefixes[which], length) == 0) {
            /* The others are in systems, which first run in tick 1. */
            uint64_t first = which == ULP ? 0 : 1;
            return (fault){which, number("--fault's TICK", text + length, first, ticks - 1), false};
        }
    }
    if (strcmp(text, "none") != 0) {
        die("--fault needs ulp@TICK, order@TICK, race@TICK or blip@TICK, not \"%s\"", text);
    }
    return (fault){0};
}

static void set(options *o, int setting, const char *text) {
    size_t size = strlen(text) + 1;
    release(o->settings[setting]);
    o->settings[setting] = memcpy(allocate(size, 1), text, size);
}

static void take(options *o, int option) {
    switch (option) {
    case SEED:
    case CREATURE_COUNT:
    case TICKS:
    case FAULT:
        set(o, option, optarg);
        break;
    case BLUEPRINT:
        release(o->settings[BLUEPRINT]);
        o->settings[BLUEPRINT] = blueprint_read(optarg);
        o->blueprint_name = optarg;
        break;
    case 'l':
        o->log = optarg;
        break;
    case 'i':
        o->replay_inputs = optarg;
        break;
    case 't':
        o->threads = number("--threads", optarg, 1, MAX_THREADS);
        break;
    case 'r':
        o->resume = true;
        break;
    case 'p':
        o->planner = true;
        break;
    case 'm':
        o->timing = true;
        break;
    case 'd':
        schedule_print();
        exit(0);
    case 'b':
        fputs(blueprint_default, stdout);
        exit(0);
    case 'h':
        fputs(help, stdout);
        exit(0);
    default:
        die("see ecosim --help");
    }
}

options options_parse(int argc, char **argv) {
    options o = {.threads = 1, .blueprint_name = "the blueprint"};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        take(&o, option);
    }
    bool stream = o.log && strcmp(o.log, "-") == 0;
    if (optind < argc) {
        die("unexpected \"%s\"; a log is named with --log", argv[optind]);
    }
    if (o.resume && (!o.log || stream)) {
        die("--resume needs --log with the path of the log to continue");
    }
    if (o.timing && stream) {
        die("--timing and --log - both write to stdout; give --log a path");
    }
    return o;
}

void options_free(options *o) {
    for (int i = 0; i < SETTING_COUNT; i++) {
        release(o->settings[i]);
    }
}

void options_inherit(options *o, const logctl_codebook *codebook, const char *path) {
    for (int i = 0; i < SETTING_COUNT; i++) {
        const char *logged = logctl_meta(codebook, names[i]);
        if (!logged) {
            die("%s is not a run of ecosim: its metadata lacks \"%s\"", path, names[i]);
        }
        if (!o->settings[i]) {
            set(o, i, logged);
        } else if (i < TICKS && strcmp(o->settings[i], logged) != 0) {
            die("%s was run with another --%s; leave that option out", path, names[i]);
        }
    }
}

void options_settle(options *o) {
    for (int i = 0; i < SETTING_COUNT; i++) {
        if (!o->settings[i]) {
            set(o, i, defaults[i]);
        }
    }
    o->seed = number("--seed", o->settings[SEED], 0, UINT64_MAX);
    o->creatures = number("--creatures", o->settings[CREATURE_COUNT], 1, MAX_CREATURES);
    o->ticks = number("--ticks", o->settings[TICKS], 1, UINT32_MAX);
    o->fault = parse_fault(o->settings[FAULT], o->ticks);
    o->blueprint = blueprint_parse(o->settings[BLUEPRINT], o->blueprint_name);
}

void options_record(const options *o, logctl_writer *writer) {
    char dt[32];
    snprintf(dt, sizeof dt, "%g", DT);
    must(logctl_set_meta(writer, "dt", dt));
    for (int i = 0; i < SETTING_COUNT; i++) {
        must(logctl_set_meta(writer, names[i], o->settings[i]));
    }
}
