/* The loops that recording cannot do without, each timed alone on one core. The first three have
 * their data in the cache once the copy has brought it there, and nothing is spent on rids. */
#include "driver.h"

#include "kernels.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include <zstd.h>

static const char usage[] = "usage: limit WORKLOAD_DIR LOG SCRATCH_FILE\n"
                            "LOG is the workload as `driver record` wrote it.";

enum { RUN = 64 * CHUNK, ORDER = 2, WIDEST = 8, LONGEST_PLANE = 1 << 20, WRITE_BYTES = 1 << 20 };

static double copying, hashing, predicting;

static void lap(double *total, double *since) {
    double time = now();
    *total += time - *since;
    *since = time;
}

/* With the library's own kernels, so in the best instructions that it has for this CPU. */
static void time_run(const void *source, size_t width, size_t count, struct levels levels) {
    static uint64_t values[RUN], residuals[CHUNK], row_hashes[CHUNK], all[CHUNK_WORDS];
    static uint8_t planes[RUN * WIDEST + VECTOR_SLACK];
    const struct kernels *kernels = kernels_for(width);
    memset(all, 0xff, sizeof all);
    double since = now();
    memcpy(values, source, count * width);
    lap(&copying, &since);
    for (size_t at = 0; at < count; at += CHUNK) {
        size_t some = count - at < CHUNK ? count - at : CHUNK;
        kernels->hash((char *)values + at * width, row_hashes, at, all, some);
    }
    lap(&hashing, &since);
    for (size_t at = 0; at < count; at += CHUNK) {
        size_t some = count - at < CHUNK ? count - at : CHUNK;
        kernels->encode(residuals, &levels, (char *)values + at * width, some);
        kernels->split(planes + at, RUN, residuals, some);
        levels.latest = (char *)levels.latest + CHUNK * width;
        levels.upper += CHUNK * width;
    }
    lap(&predicting, &since);
}

static void time_values(const workload *data, const table *source) {
    size_t level_bytes = source->widest_tick * WIDEST;
    char *past = allocate(source->column_count * ORDER, level_bytes);
    memset(past, 1, source->column_count * ORDER * level_bytes); /* to have no page faults */
    for (size_t tick = 0; tick < data->tick_count; tick++) {
        size_t first = source->starts[tick];
        size_t rows = source->starts[tick + 1] - first;
        for (size_t i = 0; i < source->column_count; i++) {
            const column *values = &source->columns[i];
            if (values->type == LOGCTL_STR) {
                fail("%s: only numbers can be timed", values->key);
            }
            for (size_t at = 0; at < rows; at += RUN) {
                char *latest = past + i * ORDER * level_bytes + at * values->width;
                time_run(cell(values, first + at), values->width, rows - at < RUN ? rows - at : RUN,
                         (struct levels){
                             .latest = latest, .upper = latest + level_bytes, .order = ORDER});
            }
        }
    }
    free(past);
}

/* Each plane that the writer compressed is one zstd frame in the log. They are found by their magic
 * number, and coded again with next to no search for matches. */
static void time_huffman(const char *log, size_t size) {
    static char plane[LONGEST_PLANE], coded[ZSTD_COMPRESSBOUND(LONGEST_PLANE)];
    const uint32_t magic = ZSTD_MAGICNUMBER;
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_targetLength, 2048);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, 1);
    double seconds = 0;
    size_t total = 0;
    for (const char *at = log, *end = log + size; (at = memmem(at, end - at, &magic, 4)); at++) {
        size_t frame = ZSTD_findFrameCompressedSize(at, end - at);
        size_t count =
            ZSTD_isError(frame) ? frame : ZSTD_decompress(plane, sizeof plane, at, frame);
        if (!ZSTD_isError(count)) {
            double since = now();
            if (ZSTD_isError(ZSTD_compress2(zstd, coded, sizeof coded, plane, count))) {
                fail("cannot compress a plane");
            }
            lap(&seconds, &since);
            total += count;
        }
    }
    if (total == 0) {
        fail("found no zstd frame in the log");
    }
    ZSTD_freeCCtx(zstd);
    report("huffman_seconds", seconds);
    report("plane_bytes", (double)total);
}

static void time_writing(const char *log, size_t size, const char *path) {
    instant start = instant_now();
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    for (size_t at = 0; at < size; at += WRITE_BYTES) {
        size_t count = size - at < WRITE_BYTES ? size - at : WRITE_BYTES;
        if (write(fd, log + at, count) != (ssize_t)count) {
            fail("cannot write the new file %s", path);
        }
    }
    if (fdatasync(fd) != 0 || close(fd) != 0) {
        fail("cannot sync %s", path);
    }
    report_since(start);
    unlink(path);
}

int main(int argc, char **argv) {
    static workload data;
    if (argc != 4) {
        fail("%s", usage);
    }
    workload_load(&data, argv[1]);
    for (size_t i = 0; i < data.table_count; i++) {
        time_values(&data, &data.tables[i]);
    }
    report("copy_seconds", copying);
    report("hash_seconds", hashing);
    report("predict_seconds", predicting);
    size_t size = 0;
    const char *log = load_path(argv[2], &size);
    time_huffman(log, size);
    time_writing(log, size, argv[3]);
    return 0;
}
