/* The scene that each language's example records. usage: scene LOG */
#include <logctl.h>

typedef struct body {
    int32_t id;
    float pos[2];
    double speed;
} body;

static const logctl_field fields[] = {LOGCTL_RID(body, id), LOGCTL_VECTOR(body, pos),
                                      LOGCTL_FIELD(body, speed)};
static const logctl_struct description = LOGCTL_STRUCT("body", body, fields);

int main(int argc, char **argv) {
    logctl_writer *writer;
    const logctl_layout *layout;
    logctl_key heat_key;
    if (argc != 2 || logctl_writer_open(argv[1], NULL, &writer) < 0 ||
        logctl_declare_struct(writer, &description, &layout) < 0 ||
        logctl_declare_key(writer, "plate.heat", LOGCTL_F64, &heat_key) < 0) {
        return 2;
    }
    body bodies[5];
    double heat[3][4] = {{0}};
    for (int i = 0; i < 5; i++) {
        bodies[i] = (body){10 * (i + 1), {(float)(i + 1), 100}, 0};
    }
    for (uint64_t tick = 0; tick < 20; tick++) {
        for (int i = 0; i < 5; i++) {
            bodies[i].speed += 0.25 * (i + 1);
            bodies[i].pos[1] -= (float)bodies[i].speed;
        }
        logctl_replace_structs(writer, layout, NULL, bodies, sizeof(body), 5);
        logctl_end_phase(writer, "fall");
        heat[tick % 3][tick % 4] += bodies[0].speed;
        logctl_set_column(writer, heat_key, NULL, heat, NULL, 12);
        logctl_end_tick(writer, tick);
    }
    return logctl_writer_close(writer) == LOGCTL_OK ? 0 : 2;
}
