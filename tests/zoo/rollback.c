/* The remote player's input comes late, so it is predicted, and a wrong guess is rolled back. But
 * the test for a wrong guess misses a release of the stick, first at tick 45. The setting is the
 * lag in ticks, up to 8. */
#include "zoo.h"

typedef struct Ship {
    int32_t thrust, speed, x;
} Ship;

static const logctl_field fields[] = {LOGCTL_FIELD(Ship, thrust, LOGCTL_I32),
                                      LOGCTL_FIELD(Ship, speed, LOGCTL_I32),
                                      LOGCTL_FIELD(Ship, x, LOGCTL_I32)};
static const logctl_struct ship_type = LOGCTL_STRUCT("ship", Ship, fields);

static Ship ships[2], before[TICKS][2];
static int32_t used[TICKS];

static int32_t remote_input(int tick) {
    static const int32_t stick[] = {1, 3, -2, 0, 2, -1, -1};
    return stick[tick / 15];
}

static void step(logctl_writer *log, const logctl_layout *layout, int tick, int32_t remote) {
    memcpy(before[tick], ships, sizeof ships);
    used[tick] = remote;
    ships[0].thrust = tick % 7 - 3;
    ships[1].thrust = remote; /* guilty */
    must(logctl_set_structs(log, layout, NULL, ships, sizeof *ships, 2));
    must(logctl_end_phase(log, "input"));
    for (int i = 0; i < 2; i++) {
        ships[i].speed += ships[i].thrust;
        ships[i].x += ships[i].speed;
    }
    must(logctl_set_structs(log, layout, NULL, ships, sizeof *ships, 2));
    must(logctl_end_phase(log, "move"));
    must(logctl_end_tick(log, tick));
}

int main(int argc, char **argv) {
    bool fixed = is_fixed(argc, argv);
    int lag = setting(argc, argv, 0);
    logctl_writer_options options = {.size = sizeof options, .rollback_ticks = 10};
    logctl_writer *log;
    must(logctl_writer_open(argv[1], &options, &log));
    const logctl_layout *layout = declare_struct(log, &ship_type);
    for (int tick = 0; tick < TICKS; tick++) {
        int known = tick > lag ? tick - lag : 0;
        int32_t input = remote_input(known);
        if (known < tick && input != used[known] && (fixed || input != 0)) {
            memcpy(ships, before[known], sizeof ships);
            must(logctl_rewind_before(log, known));
            for (int again = known; again < tick; again++) {
                step(log, layout, again, input);
            }
        }
        step(log, layout, tick, input);
    }
    must(logctl_writer_close(log));
}
