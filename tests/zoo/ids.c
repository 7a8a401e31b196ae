/* Two players each order a unit at tick 30. Each machine takes its own player's order first, so
 * the units get each other's ids. The setting is the local player, 0 or 1. */
#include "zoo.h"

typedef struct Unit {
    uint32_t id;
    int32_t owner, x, speed;
} Unit;

static const logctl_field fields[] = {
    LOGCTL_RID(Unit, id, LOGCTL_U32), LOGCTL_FIELD(Unit, owner, LOGCTL_I32),
    LOGCTL_FIELD(Unit, x, LOGCTL_I32), LOGCTL_FIELD(Unit, speed, LOGCTL_I32)};
static const logctl_struct unit_type = LOGCTL_STRUCT("unit", Unit, fields);

static Unit units[TICKS];
static uint32_t unit_count;

static void take_order(int player, int tick) {
    if (tick % (player == 0 ? 6 : 10) == 0 && tick > 0) {
        Unit *unit = &units[unit_count++];
        *unit = (Unit){unit_count, player, 5000 * player, player == 0 ? tick : -tick}; /* guilty */
    }
}

int main(int argc, char **argv) {
    int first = is_fixed(argc, argv) ? 0 : setting(argc, argv, 0);
    logctl_writer *log = open_log(argv[1]);
    const logctl_layout *layout = declare_struct(log, &unit_type);
    for (int tick = 0; tick < TICKS; tick++) {
        take_order(first, tick);
        take_order(1 - first, tick);
        must(logctl_replace_structs(log, layout, NULL, units, sizeof *units, unit_count));
        must(logctl_end_phase(log, "spawn"));
        for (uint32_t i = 0; i < unit_count; i++) {
            units[i].x += units[i].speed;
        }
        must(logctl_replace_structs(log, layout, NULL, units, sizeof *units, unit_count));
        must(logctl_end_phase(log, "move"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
