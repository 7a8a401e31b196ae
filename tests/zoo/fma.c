/* Built twice: as `fma`, and as `fma-fused`, where the compiler may fuse a product and a sum into
 * one rounding. A tick has four substeps, and the wind rises in the third of tick 12. */
#include "zoo.h"

#include <math.h>

enum { BODIES = 200, SUBSTEPS = 4 };

static float x[BODIES], speed[BODIES], area[BODIES];

static void push(float wind) {
    for (int i = 0; i < BODIES; i++) {
        speed[i] += wind * area[i]; /* guilty */
    }
}

static void push_with_one_rounding(float wind) {
    for (int i = 0; i < BODIES; i++) {
        speed[i] = fmaf(wind, area[i], speed[i]);
    }
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    for (int i = 0; i < BODIES; i++) {
        speed[i] = (float)noise(i);
        area[i] = (float)noise(BODIES + i);
    }
    logctl_writer *log = open_log(argv[1]);
    logctl_key x_key = declare(log, "body.x", LOGCTL_F32);
    logctl_key speed_key = declare(log, "body.speed", LOGCTL_F32);
    for (int tick = 0; tick < TICKS; tick++) {
        for (int step = tick * SUBSTEPS; step < (tick + 1) * SUBSTEPS; step++) {
            (fixed ? push_with_one_rounding : push)(step < 12 * SUBSTEPS + 2 ? 0 : 0.3F);
            must(logctl_set_column(log, speed_key, NULL, speed, NULL, BODIES));
            must(logctl_end_phase(log, "push"));
            for (int i = 0; i < BODIES; i++) {
                x[i] += speed[i] / SUBSTEPS;
            }
            must(logctl_set_column(log, x_key, NULL, x, NULL, BODIES));
            must(logctl_end_phase(log, "move"));
        }
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
