/* A chaotic lattice, split by rows into domains, each with a copy of its neighbours' edge rows. The
 * mean is summed by domain, so one domain and two differ by round-off even when all is well. The
 * bug skips the exchange at tick 30, which has output. The settings are the domains and a seed. */
#include "zoo.h"

enum { SIDE = 32, MOST_DOMAINS = 4, OUTPUT_TICK = 30 };

static double u[SIDE][SIDE], mapped[SIDE][SIDE];
static double above[MOST_DOMAINS][SIDE], below[MOST_DOMAINS][SIDE];

static void react(int domains) {
    double total = 0;
    for (int domain = 0; domain < domains; domain++) {
        double sum = 0;
        for (int y = domain * SIDE / domains; y < (domain + 1) * SIDE / domains; y++) {
            for (int x = 0; x < SIDE; x++) {
                sum += u[y][x];
            }
        }
        total += sum;
    }
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            u[y][x] = 0.98 * 4 * u[y][x] * (1 - u[y][x]) + 0.02 * total / (SIDE * SIDE);
        }
    }
}

static void exchange(int domains) {
    for (int domain = 1; domain < domains; domain++) {
        memcpy(above[domain], u[domain * SIDE / domains - 1], sizeof u[0]);
        memcpy(below[domain - 1], u[domain * SIDE / domains], sizeof u[0]);
    }
}

static void diffuse(int domain, int domains) {
    int first = domain * SIDE / domains, last = (domain + 1) * SIDE / domains - 1;
    for (int y = first; y <= last; y++) {
        const double *up = y == first ? above[domain] : mapped[y - 1];
        const double *down = y == last ? below[domain] : mapped[y + 1];
        for (int x = 0; x < SIDE; x++) {
            double beside = mapped[y][(x + 1) % SIDE] + mapped[y][(x + SIDE - 1) % SIDE];
            u[y][x] = 0.92 * mapped[y][x] + 0.02 * (up[x] + down[x] + beside);
        }
    }
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    int domains = setting(argc, argv, 0);
    if (domains < 1 || domains > MOST_DOMAINS) {
        fprintf(stderr, "give 1 to %d domains\n", MOST_DOMAINS);
        return 2;
    }
    for (int i = 0; i < SIDE * SIDE; i++) {
        u[i / SIDE][i % SIDE] = noise((uint64_t)setting(argc, argv, 1) * SIDE * SIDE + i);
    }
    logctl_writer *log = open_log(argv[1]);
    logctl_table table;
    must(logctl_declare_table(log, "cell", 0, &table));
    must(logctl_declare_grid(log, table, (const uint64_t[]){SIDE, SIDE}, 2));
    logctl_key key = declare(log, "cell.u", LOGCTL_F64);
    for (int tick = 0; tick < 2 * TICKS; tick++) {
        react(domains);
        must(logctl_set_column(log, key, NULL, u, NULL, SIDE * SIDE));
        must(logctl_end_phase(log, "react"));
        if (fixed || tick != OUTPUT_TICK) {
            exchange(domains);
        }
        memcpy(mapped, u, sizeof u);
        for (int domain = 0; domain < domains; domain++) {
            diffuse(domain, domains);
        }
        must(logctl_set_column(log, key, NULL, u, NULL, SIDE * SIDE));
        must(logctl_end_phase(log, "diffuse"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
