/* OpenMP sums each gas's energy in as many pieces as it has threads. The particles are at rest
 * until tick 10, so the sum is exact until then. */
#include "zoo.h"

enum { GASES = 8, EACH = 1024, PARTICLES = GASES * EACH, KICK = 10 };

static double speed[PARTICLES], energy[GASES];

static void measure(int gas, bool in_parallel) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) if (in_parallel)
    for (int i = gas * EACH; i < (gas + 1) * EACH; i++) {
        sum += speed[i] * speed[i];
    }
    energy[gas] = sum / 2; /* guilty */
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    logctl_writer *log = open_log(argv[1]);
    logctl_key speed_key = declare(log, "particle.speed", LOGCTL_F64);
    logctl_key energy_key = declare(log, "gas.energy", LOGCTL_F64);
    for (int tick = 0; tick < 3 * KICK; tick++) {
        for (int i = 0; tick >= KICK && i < PARTICLES; i++) {
            speed[i] = speed[i] / (1 + energy[i / EACH] / EACH) + noise(tick * PARTICLES + i) - 0.5;
        }
        must(logctl_set_column(log, speed_key, NULL, speed, NULL, PARTICLES));
        must(logctl_end_phase(log, "kick"));
        for (int gas = 0; gas < GASES; gas++) {
            measure(gas, !fixed);
        }
        must(logctl_set_column(log, energy_key, NULL, energy, NULL, GASES));
        must(logctl_end_phase(log, "measure"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
