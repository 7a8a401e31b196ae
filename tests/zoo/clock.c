/* A spell that is cast at tick 35 notes when it ends by the machine's clock, and not the game's. */
#include "zoo.h"

#include <time.h>

enum { UNITS = 16 };

typedef struct Unit {
    double x, hasted_until;
} Unit;

static const logctl_field fields[] = {LOGCTL_FIELD(Unit, x, LOGCTL_F64),
                                      LOGCTL_FIELD(Unit, hasted_until, LOGCTL_F64)};
static const logctl_struct unit_type = LOGCTL_STRUCT("unit", Unit, fields);

static Unit units[UNITS];

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void cast_haste(Unit *unit, double now) {
    unit->hasted_until = now + 0.5; /* guilty */
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    logctl_writer *log = open_log(argv[1]);
    const logctl_layout *layout = declare_struct(log, &unit_type);
    for (int tick = 0; tick < TICKS; tick++) {
        double now = fixed ? tick / 60.0 : seconds();
        if (tick == 35) {
            cast_haste(&units[5], now);
        }
        must(logctl_set_structs(log, layout, NULL, units, sizeof *units, UNITS));
        must(logctl_end_phase(log, "cast"));
        for (int i = 0; i < UNITS; i++) {
            units[i].x += now < units[i].hasted_until ? 2 : 1;
        }
        must(logctl_set_structs(log, layout, NULL, units, sizeof *units, UNITS));
        must(logctl_end_phase(log, "move"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
