/* Two players each sell a unit at tick 50, and each machine takes its own player's sale first.
 * The same units are left, but in another order. That shows only at tick 87, when a medic heals
 * the first few. The setting is the local player, 0 or 1. */
#include "zoo.h"

enum { UNITS = 40 };

typedef struct Unit {
    uint32_t id;
    int32_t x, hp;
} Unit;

static const logctl_field fields[] = {LOGCTL_RID(Unit, id, LOGCTL_U32),
                                      LOGCTL_FIELD(Unit, x, LOGCTL_I32),
                                      LOGCTL_FIELD(Unit, hp, LOGCTL_I32)};
static const logctl_struct unit_type = LOGCTL_STRUCT("unit", Unit, fields);

static Unit units[UNITS];
static size_t unit_count = UNITS;

static void sell(int player) {
    uint32_t id = player == 0 ? 3 : 21;
    for (size_t i = 0; i < unit_count; i++) {
        if (units[i].id == id) {
            units[i] = units[--unit_count];
        }
    }
}

static void heal(size_t kits) {
    for (size_t i = 0; i < kits; i++) {
        units[i].hp += 25; /* guilty */
    }
}

static void record(logctl_writer *log, const logctl_layout *layout, const char *phase) {
    must(logctl_replace_structs(log, layout, NULL, units, sizeof *units, unit_count));
    must(logctl_end_phase(log, phase));
}

int main(int argc, char **argv) {
    int first = is_fixed(argc, argv) ? 0 : setting(argc, argv, 0);
    for (int i = 0; i < UNITS; i++) {
        units[i] = (Unit){i + 1, 10 * i, 50 + i};
    }
    logctl_writer *log = open_log(argv[1]);
    const logctl_layout *layout = declare_struct(log, &unit_type);
    for (int tick = 0; tick < TICKS; tick++) {
        if (tick == 50) {
            sell(first);
            sell(1 - first);
        }
        record(log, layout, "input");
        for (size_t i = 0; i < unit_count; i++) {
            units[i].x += units[i].hp / 10;
        }
        record(log, layout, "move");
        heal(tick == 87 ? 8 : 0);
        record(log, layout, "heal");
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
