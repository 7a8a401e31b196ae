/* A saved game leaves out the towers' heat. The setting is a tick at which to save and load. */
#include "zoo.h"

enum { TOWERS = 12 };

typedef struct Tower {
    int32_t ammo, heat;
} Tower;

static const logctl_field fields[] = {LOGCTL_FIELD(Tower, ammo, LOGCTL_I32),
                                      LOGCTL_FIELD(Tower, heat, LOGCTL_I32)};
static const logctl_struct tower_type = LOGCTL_STRUCT("tower", Tower, fields);

static Tower towers[TOWERS];

static void save(FILE *file, bool with_heat) {
    for (int i = 0; i < TOWERS; i++) {
        fwrite(&towers[i], with_heat ? sizeof(Tower) : offsetof(Tower, heat), 1, file);
    }
}

static void load(FILE *file, bool with_heat) {
    memset(towers, 0, sizeof towers); /* guilty */
    for (int i = 0; i < TOWERS; i++) {
        if (fread(&towers[i], with_heat ? sizeof(Tower) : offsetof(Tower, heat), 1, file) != 1) {
            exit(2);
        }
    }
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    for (int i = 0; i < TOWERS; i++) {
        towers[i] = (Tower){500, 20 + i};
    }
    logctl_writer *log = open_log(argv[1]);
    const logctl_layout *layout = declare_struct(log, &tower_type);
    for (int tick = 0; tick < TICKS; tick++) {
        if (tick > 0 && tick == setting(argc, argv, 0)) {
            FILE *file = tmpfile();
            save(file, fixed);
            rewind(file);
            load(file, fixed);
            fclose(file);
        }
        for (int i = 0; i < TOWERS; i++) {
            towers[i].heat -= towers[i].heat / 8;
        }
        must(logctl_set_structs(log, layout, NULL, towers, sizeof *towers, TOWERS));
        must(logctl_end_phase(log, "cool"));
        for (int i = 0; i < TOWERS; i++) {
            if (towers[i].heat < 20) {
                towers[i].ammo--;
                towers[i].heat += 30 + i;
            }
        }
        must(logctl_set_structs(log, layout, NULL, towers, sizeof *towers, TOWERS));
        must(logctl_end_phase(log, "fire"));
        must(logctl_end_tick(log, tick));
    }
    must(logctl_writer_close(log));
}
