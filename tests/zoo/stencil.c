/* Heat on a plate that MPI's ranks share by columns, each with a halo. Sparks drift across it from
 * rank to rank, and make an event where it is hot. Each rank writes its own log into a folder. The
 * bug leaves the last rank's halo stale at tick 30. With the setting 1, the halo is recorded too.
 */
#include "zoo.h"

#include <mpi.h>
#include <sys/stat.h>

enum { HEIGHT = 12, WIDTH = 24, SPARKS = 10, STALE_TICK = 30 };

static double u[HEIGHT][WIDTH + 2];
static int rank, ranks, first, width;
static logctl_writer *run;
static logctl_key heat, place, burnt;

static void exchange(bool is_stale) {
    const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int right = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
    for (int y = 0; y < HEIGHT; y++) {
        double dropped;
        MPI_Sendrecv(&u[y][width], 1, MPI_DOUBLE, right, 0, is_stale ? &dropped : &u[y][0], 1,
                     MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(&u[y][1], 1, MPI_DOUBLE, left, 1, &u[y][width + 1], 1, MPI_DOUBLE, right, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void diffuse(void) {
    static double old[HEIGHT][WIDTH + 2];
    memcpy(old, u, sizeof u);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 1; x <= width; x++) {
            u[y][x] =
                0.6 * old[y][x] + 0.1 * (old[y][x - 1] + old[y][x + 1] + old[(y + 1) % HEIGHT][x] +
                                         old[(y + HEIGHT - 1) % HEIGHT][x]);
        }
    }
}

static void drift(int tick) {
    must(logctl_clear(run, logctl_key_at(logctl_writer_codebook(run), place)->table));
    for (int spark = 0; spark < SPARKS; spark++) {
        const int x = (7 * spark + tick) % WIDTH;
        if (x < first || x >= first + width) {
            continue;
        }
        must(logctl_set_int(run, place, (uint64_t)spark, x));
        if (u[spark][1 + x - first] > 0.4) {
            uint64_t event;
            must(logctl_emit(run, logctl_key_at(logctl_writer_codebook(run), burnt)->table, 1,
                             &event));
            must(logctl_set_int(run, burnt, event, spark));
        }
    }
}

static void open_part(const char *folder) {
    char text[4096];
    logctl_table table;
    mkdir(folder, 0777);
    snprintf(text, sizeof text, "%s/%d.log", folder, rank);
    run = open_log(text);
    snprintf(text, sizeof text, "%d", ranks);
    must(logctl_set_meta(run, "parts", text));
    must(logctl_declare_table(run, "plate", 0, &table));
    must(logctl_declare_grid(run, table, (const uint64_t[]){HEIGHT, WIDTH}, 2));
    must(logctl_declare_table(run, "burn", LOGCTL_EVENTS, &table));
    heat = declare(run, "plate.heat", LOGCTL_F64);
    place = declare(run, "spark.x", LOGCTL_I32);
    burnt = declare(run, "burn.spark", LOGCTL_I32);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const bool has_bug = !is_fixed(argc, argv) && rank == ranks - 1;
    const int halo = rank < ranks - 1 ? setting(argc, argv, 0) : 0;
    first = rank * WIDTH / ranks;
    width = (rank + 1) * WIDTH / ranks - first;
    for (int i = 0; i < HEIGHT * width; i++) {
        const int cell = i / width * WIDTH + first + i % width;
        u[i / width][1 + i % width] = noise((uint64_t)cell);
    }
    open_part(argv[1]);
    for (int tick = 0; tick < TICKS / 2; tick++) {
        exchange(has_bug && tick == STALE_TICK);
        diffuse();
        must(logctl_set_block(run, heat, (const uint64_t[]){0, (uint64_t)first},
                              (const uint64_t[]){HEIGHT, (uint64_t)width + (uint64_t)halo},
                              &u[0][1], (const ptrdiff_t[]){sizeof u[0], sizeof u[0][0]}));
        must(logctl_end_phase(run, "diffuse"));
        drift(tick);
        must(logctl_end_phase(run, "drift"));
        must(logctl_end_tick(run, (uint64_t)tick));
    }
    must(logctl_writer_close(run));
    return MPI_Finalize();
}
