/* glibc chooses its sine by the processor's features, and the choices round a few arguments
 * differently. The pendulums hang still until tick 15. */
#include "zoo.h"

#include <math.h>

enum { PENDULUMS = 10000, RELEASE = 15 };

static double angle[PENDULUMS], torque[PENDULUMS];

static double own_sine(double a) {
    return a * (1 - a * a / 6 * (1 - a * a / 20));
}

static void pull(double (*sine)(double)) {
    for (int i = 0; i < PENDULUMS; i++) {
        torque[i] = -sine(angle[i]); /* guilty */
    }
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    logctl_writer *log = open_log(argv[1]);
    logctl_key angle_key = declare(log, "pendulum.angle", LOGCTL_F64);
    logctl_key torque_key = declare(log, "pendulum.torque", LOGCTL_F64);
    for (int tick = 0; tick < RELEASE + 10; tick++) {
        for (int i = 0; i < PENDULUMS; i++) {
            angle[i] = tick == RELEASE ? noise(i) : angle[i] + torque[i] / 8;
        }
        must(logctl_set_column(log, angle_key, NULL, angle, NULL, PENDULUMS));
        must(logctl_end_phase(log, "swing"));
        pull(fixed ? own_sine : sin);
        must(logctl_set_column(log, torque_key, NULL, torque, NULL, PENDULUMS));
        must(logctl_end_phase(log, "pull"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
