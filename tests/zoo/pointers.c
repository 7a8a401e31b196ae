/* Hungry units are kept in a set that hashes their addresses, and are fed in the set's order. */
#include "zoo.h"

enum { UNITS = 64, BUCKETS = 256, HARVEST = 20 };

typedef struct Unit {
    int32_t x, food;
} Unit;

static const logctl_field fields[] = {LOGCTL_FIELD(Unit, x, LOGCTL_I32),
                                      LOGCTL_FIELD(Unit, food, LOGCTL_I32)};
static const logctl_struct unit_type = LOGCTL_STRUCT("unit", Unit, fields);

static Unit *hungry[BUCKETS];

static void add_hungry(Unit *unit, uint64_t identity) {
    size_t at = scramble(identity) % BUCKETS;
    while (hungry[at] != NULL) {
        at = (at + 1) % BUCKETS;
    }
    hungry[at] = unit;
}

static void feed(int32_t store) {
    for (size_t at = 0; at < BUCKETS; at++) {
        if (hungry[at] != NULL) {
            int32_t share = store / 16;
            hungry[at]->food += share; /* guilty */
            store -= share;
        }
    }
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    Unit *units = calloc(UNITS, sizeof *units);
    for (int i = 0; i < UNITS; i++) {
        add_hungry(&units[i], fixed ? (uint64_t)i : (uintptr_t)&units[i]);
    }
    logctl_writer *log = open_log(argv[1]);
    const logctl_layout *layout = declare_struct(log, &unit_type);
    for (int tick = 0; tick < TICKS; tick++) {
        for (int i = 0; i < UNITS; i++) {
            units[i].x += 1 + units[i].food % 3;
        }
        must(logctl_set_structs(log, layout, NULL, units, sizeof *units, UNITS));
        must(logctl_end_phase(log, "move"));
        if (tick > 0 && tick % HARVEST == 0) {
            feed(100000);
        }
        must(logctl_set_structs(log, layout, NULL, units, sizeof *units, UNITS));
        must(logctl_end_phase(log, "feed"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
    free(units);
}
