/* Nothing sets the armour of the archer's blueprint. The first archer is spawned at tick 40. */
#include "zoo.h"

typedef struct Blueprint {
    char name[24];
    int32_t hp;
    uint32_t armour;
} Blueprint;

typedef struct Unit {
    uint32_t id;
    int32_t hp;
    uint32_t armour;
} Unit;

static const logctl_field fields[] = {LOGCTL_RID(Unit, id, LOGCTL_U32),
                                      LOGCTL_FIELD(Unit, hp, LOGCTL_I32),
                                      LOGCTL_FIELD(Unit, armour, LOGCTL_U32)};
static const logctl_struct unit_type = LOGCTL_STRUCT("unit", Unit, fields);

static Unit units[TICKS];
static uint32_t unit_count;
Blueprint *knight, *archer;

static Blueprint *new_blueprint(const char *name, int32_t hp) {
    Blueprint *blueprint = malloc(sizeof *blueprint);
    snprintf(blueprint->name, sizeof blueprint->name, "%s", name);
    blueprint->hp = hp;
    return blueprint;
}

static void spawn_unit(const Blueprint *blueprint) {
    Unit *unit = &units[unit_count++];
    unit->id = 6 + unit_count;
    unit->hp = blueprint->hp + (int32_t)unit->id;
    unit->armour = blueprint->armour; /* guilty */
}

int main(int argc, char **argv) {
    knight = new_blueprint("knight", 900);
    knight->armour = 3;
    archer = new_blueprint("archer", 600);
    if (is_fixed(argc, argv)) {
        archer->armour = 1;
    }
    logctl_writer *log = open_log(argv[1]);
    const logctl_layout *layout = declare_struct(log, &unit_type);
    for (int tick = 0; tick < TICKS; tick++) {
        if (tick % 4 == 0) {
            spawn_unit(tick < 40 ? knight : archer);
        }
        must(logctl_replace_structs(log, layout, NULL, units, sizeof *units, unit_count));
        must(logctl_end_phase(log, "spawn"));
        for (uint32_t i = 0; i < unit_count; i++) {
            units[i].hp -= 5 - (int32_t)(units[i].armour % 5);
        }
        must(logctl_replace_structs(log, layout, NULL, units, sizeof *units, unit_count));
        must(logctl_end_phase(log, "fight"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
