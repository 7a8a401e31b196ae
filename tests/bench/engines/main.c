/* Arguments in, "name value" lines out. */
#include "engine.h"

#include <getopt.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static const char usage[] =
    "usage: engine box2d|rigid|game|wave|field|ecs [OPTION...]\n"
    "  --log FILE    record into a new log FILE, replacing it; without this, logging is off\n"
    "  --ticks N     how many to run\n"
    "  --hertz N     pace the ticks\n"
    "  --rows N      bodies of rigid, units of game, cells of wave or entities of ecs\n"
    "  --workers N   the writer's option of that name\n"
    "  --keep N      its option keep_ticks\n"
    "  --in-memory   its option in_memory\n"
    "  --flush-at N  begin logctl_try_flush at that tick\n"
    "  --stall N     from 4 s on, no sync returns for N s\n"
    "  --phases N    record an engine that has no phases that often in each tick\n"
    "  --round STEP  record every float key with this precision\n"
    "  --busy        keep all cores but one busy with other processes\n"
    "  --netcode     with --log: rewind in each frame and, with --hertz, ask for each hash\n"
    "  --dump DIR    write the run into the empty folder DIR, as a workload for the driver\n"
    "for game:\n"
    "  --every-table log every table after each system, and not only those that it writes\n"
    "for wave:\n"
    "  --keys N      fields on the grid (1)\n"
    "  --f64         record doubles\n"
    "for ecs:\n"
    "  --chunks N    arrays that the entities are divided among (512)\n"
    "  --ordered     begin in rid order, not shuffled\n"
    "  --steady      no entity dies or is born, and each value grows by a fixed step\n"
    "example: perf record -g engine box2d --log box2d.log";

static const struct option known[] = {
    {"log", required_argument, NULL, 'l'},
    {"ticks", required_argument, NULL, 't'},
    {"hertz", required_argument, NULL, 'z'},
    {"busy", no_argument, NULL, 'b'},
    {"netcode", no_argument, NULL, 'n'},
    {"dump", required_argument, NULL, 'd'},
    {"rows", required_argument, NULL, 'r'},
    {"chunks", required_argument, NULL, 'c'},
    {"ordered", no_argument, NULL, 'o'},
    {"steady", no_argument, NULL, 's'},
    {"round", required_argument, NULL, 'p'},
    {"workers", required_argument, NULL, 'w'},
    {"keep", required_argument, NULL, 'k'},
    {"in-memory", no_argument, NULL, 'm'},
    {"flush-at", required_argument, NULL, 'u'},
    {"stall", required_argument, NULL, 'a'},
    {"phases", required_argument, NULL, 'h'},
    {"keys", required_argument, NULL, 'y'},
    {"every-table", no_argument, NULL, 'e'},
    {"f64", no_argument, NULL, 'f'},
    {0},
};

static const engine *find_engine(const char *name) {
    const engine *const engines[] = {
#ifdef HAS_ENTT
        &game_engine,
#endif
        &box2d_engine, &rigid_engine, &wave_engine, &field_engine, &ecs_engine, NULL};
    for (size_t i = 0; engines[i]; i++) {
        if (strcmp(name, engines[i]->name) == 0) {
            return engines[i];
        }
    }
    fail("%s", usage);
}

/* Processes, so that their CPU time is not counted as this one's. They end when it does. */
static void occupy_other_cores(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0) {
        fail("cannot count the cores");
    }
    pid_t parent = getpid();
    for (int i = 1; i < CPU_COUNT(&cores); i++) {
        pid_t child = fork();
        if (child < 0) {
            fail("cannot start a busy process");
        }
        if (child == 0) {
            if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) {
                _exit(2);
            }
            for (;;) {
            }
        }
    }
}

int main(int argc, char **argv) {
    const engine *sim = find_engine(argc > 1 ? argv[1] : "");
    settings chosen = {.ticks = sim->ticks,
                       .writer = {.size = sizeof chosen.writer},
                       .rows = sim->rows,
                       .keys = 1,
                       .chunks = 512};
    const char *folder = NULL;
    double stall = 0;
    bool busy = false;
    bool netcode = false;
    optind = 2;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'l') {
            chosen.log = optarg;
        } else if (option == 't') {
            chosen.ticks = number_below(optarg, UINT32_MAX);
        } else if (option == 'z') {
            chosen.hertz = number_below(optarg, UINT32_MAX);
        } else if (option == 'p') {
            chosen.precision = strtod(optarg, NULL);
        } else if (option == 'w') {
            chosen.writer.workers = number_below(optarg, UINT32_MAX);
        } else if (option == 'k') {
            chosen.writer.keep_ticks = number_below(optarg, UINT32_MAX);
        } else if (option == 'm') {
            chosen.writer.in_memory = true;
        } else if (option == 'u') {
            chosen.flush_at = number_below(optarg, UINT32_MAX);
        } else if (option == 'a') {
            stall = strtod(optarg, NULL);
        } else if (option == 'h') {
            chosen.phases = sim->phases ? 0 : number_below(optarg, 100);
        } else if (option == 'y') {
            chosen.keys = number_below(optarg, ENGINE_COLUMNS + 1);
        } else if (option == 'f') {
            chosen.doubles = true;
        } else if (option == 'e') {
            chosen.every_table = true;
        } else if (option == 'b') {
            busy = true;
        } else if (option == 'n') {
            netcode = true;
        } else if (option == 'd') {
            folder = optarg;
        } else if (option == 'r') {
            chosen.rows = number_below(optarg, LOGCTL_MAX_ROWS);
        } else if (option == 'c') {
            chosen.chunks = number_below(optarg, LOGCTL_MAX_ROWS);
        } else if (option == 'o') {
            chosen.ordered = true;
        } else if (option == 's') {
            chosen.steady = true;
        } else {
            fail("%s", usage);
        }
    }
    if (optind != argc || chosen.ticks == 0 || chosen.chunks == 0 ||
        chosen.rows < (sim == &ecs_engine ? chosen.chunks : sim->rows > 0) ||
        (netcode && (!chosen.log || sim->phases))) {
        fail("%s", usage);
    }
    if (busy) {
        occupy_other_cores();
    }
    sim->start(&chosen);
    stall_disk(now() + 4, stall);
    if (folder) {
        run_dump(sim, chosen.ticks, folder);
    } else if (netcode) {
        run_netcode(sim, &chosen);
    } else {
        run_live(sim, &chosen);
    }
    return 0;
}
