/* A log of format 1 goes on in format 2, from any of its ticks. Each test cuts a golden file and
 * records the same ticks again, so the result must still have the hashes that release 1 printed. */
#include "scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(format_1, .fini = scratch_remove);

enum { MOST_TICKS = 400 };

typedef struct golden {
    logctl_log *log;
    char *bytes;
    size_t size, count;
    uint64_t ticks[MOST_TICKS], hashes[MOST_TICKS];
} golden;

static FILE *open_golden(const char *name, const char *suffix) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", GOLDEN, name, suffix);
    FILE *file = fopen(path, "rb");
    cr_assert_not_null(file, "%s", path);
    return file;
}

static ptrdiff_t read_file(void *source, void *buffer, size_t size) {
    return (ptrdiff_t)fread(buffer, 1, size, source);
}

/* A stream's records are stored as they are, so the log that it makes has them in format 1. */
static void load(golden *g, const char *name, const char *suffix) {
    const char *path = scratch_path("whole.log");
    FILE *file = open_golden(name, suffix);
    if (strcmp(suffix, "log") == 0) {
        static char bytes[1 << 17];
        scratch_write(path, bytes, fread(bytes, 1, sizeof bytes, file));
    } else {
        logctl_writer *writer;
        assert_ok(logctl_writer_open(path, NULL, &writer));
        assert_ok(logctl_copy_stream(read_file, file, name, writer, NULL));
        assert_ok(logctl_writer_close(writer));
    }
    fclose(file);
    g->bytes = scratch_read(path, &g->size);
    cr_assert_not_null(memmem(g->bytes, g->size, LOGCTL_STREAM_MAGIC "\1\0S", 7));
    assert_ok(logctl_open(path, &g->log));
    file = open_golden(name, "hashes");
    for (char line[64]; g->count < MOST_TICKS && fgets(line, sizeof line, file); g->count++) {
        char *comma;
        g->ticks[g->count] = strtoull(line, &comma, 10);
        g->hashes[g->count] = strtoull(comma + 1, NULL, 16);
    }
    fclose(file);
    cr_assert_eq(g->count, logctl_info(g->log)->tick_count);
}

/* Verifying computes each hash from the cells, which it replays without a keyframe's help. A seek
 * starts from the nearest keyframe instead, and so does a writer that opens the log. */
static void assert_whole(const golden *g, const char *path, size_t first) {
    logctl_log *log;
    logctl_cursor *cursor;
    logctl_writer *writer;
    assert_ok(logctl_verify(path, NULL));
    assert_ok(logctl_open(path, &log));
    cr_assert_eq(logctl_info(log)->format_version, 3);
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    for (size_t i = first; i < g->count; i++) {
        assert_ok(logctl_cursor_step(cursor));
        cr_assert_eq(logctl_cursor_tick(cursor), g->ticks[i]);
        cr_assert_eq(logctl_cursor_hash(cursor), g->hashes[i]);
    }
    assert_status(logctl_cursor_step(cursor), LOGCTL_END);
    logctl_cursor_close(cursor);
    logctl_close(log);
    assert_ok(logctl_writer_open(path, NULL, &writer));
    assert_ok(logctl_writer_close(writer));
}

static void record_again_after(const golden *g, logctl_writer *writer, size_t index) {
    assert_ok(logctl_rewind(writer, g->ticks[index]));
    assert_ok(logctl_copy(g->log, g->ticks[index + 1], UINT64_MAX, writer, NULL));
}

static void go_on_from(const golden *g, size_t index) {
    const char *path = scratch_path("mixed.log");
    logctl_writer_options options = {.size = sizeof options, .keyframe_spacing = index % 2 * 30};
    logctl_writer *writer;
    scratch_write(path, g->bytes, g->size);
    assert_ok(logctl_writer_open(path, &options, &writer));
    record_again_after(g, writer, index);
    assert_ok(logctl_writer_close(writer));
    assert_whole(g, path, 0);

    /* Back over the seam, and then away with the beginning. */
    assert_ok(logctl_writer_open(path, &options, &writer));
    record_again_after(g, writer, index / 2);
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_prune(path, g->ticks[index / 3]));
    assert_whole(g, path, index / 3);
}

static void go_on(const char *name, const char *suffix, size_t stride) {
    golden g = {0};
    load(&g, name, suffix);
    for (size_t index = 0; index + 1 < g.count; index += stride) {
        go_on_from(&g, index);
    }
    logctl_close(g.log);
    free(g.bytes);
}

/* Every fifth tick of this one has a keyframe, whose slots are not in the order that the segments
 * left. */
Test(format_1, pruned_log) {
    go_on("pruned", "log", 1);
}

Test(format_1, truncated_log) {
    go_on("truncated", "log", 5);
}

Test(format_1, every_type) {
    go_on("types", "stream", 7);
}

Test(format_1, strings) {
    go_on("strings", "stream", 61);
}
