/* A log whose codebook is too large to store again at each flush. */
#include "logfile.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(additions, .fini = scratch_remove);

enum { TICKS = 24 };

static const char *name_of(const char *prefix, uint64_t tick) {
    static char name[40];
    snprintf(name, sizeof name, "%s%u", prefix, (unsigned)tick);
    return name;
}

static void write_tick(logctl_writer *writer, uint64_t tick) {
    logctl_key key;
    assert_ok(logctl_set_meta(writer, name_of("note", tick), "something"));
    assert_ok(logctl_set_meta(writer, "latest", name_of("", tick)));
    assert_ok(logctl_declare_key(writer, name_of("t.k", tick), LOGCTL_I32, &key));
    assert_ok(logctl_set_int(writer, key, 0, 1));
    assert_ok(logctl_end_tick(writer, tick));
    assert_ok(logctl_flush(writer));
}

static logctl_writer *start(const char *path, size_t map_bytes) {
    char map[4000] = "";
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, NULL, &writer));
    assert_ok(logctl_set_meta(writer, "map", memset(map, '.', map_bytes)));
    return writer;
}

static void check(const logctl_log *log, uint64_t last) {
    const logctl_codebook *codebook = logctl_log_codebook(log);
    cr_assert_eq(logctl_info(log)->last_tick, last);
    cr_assert_eq(logctl_key_count(codebook), last + 1);
    cr_assert_str_eq(logctl_meta(codebook, "latest"), name_of("", last));
    for (uint64_t tick = 0; tick <= last; tick++) {
        cr_assert_not_null(logctl_meta(codebook, name_of("note", tick)));
    }
}

static void check_file(const char *path, uint64_t last) {
    logctl_log *log = NULL;
    assert_ok(logctl_open(path, &log));
    check(log, last);
    logctl_close(log);
}

/* Where a copy of the addition lies; its size is 0 if there is none. */
static struct place find_addition(const char *path, uint64_t copy) {
    struct lmdb_reader file = {0};
    struct place place = {0};
    assert_ok(lc_logfile_open(&file, path, false));
    cr_assert_geq(lc_lmdb_find(&file, RECORD_ADDITION, copy, 1, &place), 0);
    lc_logfile_close(&file);
    return place;
}

static void flip(const char *path, size_t offset) {
    size_t size = 0;
    char *bytes = scratch_read(path, &size);
    bytes[offset] ^= 1;
    scratch_write(path, bytes, size);
    free(bytes);
}

static void check_salvage(const char *path, uint64_t last) {
    logctl_writer_options options = {sizeof options, .overwrite = true};
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(scratch_path("saved.log"), &options, &writer));
    logctl_status status = logctl_salvage(path, writer, NULL);
    cr_assert(status == LOGCTL_OK || status == LOGCTL_E_DAMAGED, "%s", logctl_error());
    assert_ok(logctl_writer_close(writer));
    check_file(scratch_path("saved.log"), last);
}

Test(additions, stand_for_most_codebooks_and_reach_every_reader) {
    const char *path = scratch_path("run.log");
    const char *harmed = scratch_path("harmed.log");
    logctl_writer *writer = start(path, 2000);
    logctl_log *log = NULL;
    size_t wholes = 0;
    assert_ok(logctl_open(path, &log));
    for (uint64_t tick = 0; tick < TICKS; tick++) {
        write_tick(writer, tick);
        wholes += find_addition(path, 0).size == 0;
        assert_ok(logctl_refresh(log));
        check(log, tick);
        check_file(path, tick);
        assert_ok(logctl_verify(path, NULL));

        size_t size = 0;
        char *bytes = scratch_read(path, &size);
        memset(bytes, 0, 2 * (size_t)MIN_PAGE); /* so that it has no index */
        scratch_write(harmed, bytes, size);
        free(bytes);
        check_salvage(harmed, tick);
    }
    cr_assert(wholes > 1 && wholes < TICKS / 4, "%zu", wholes);
    logctl_close(log);
    assert_ok(logctl_writer_close(writer));
}

Test(additions, last_through_upkeep_and_another_writer) {
    const char *path = scratch_path("run.log");
    logctl_writer *writer = start(path, 3000);
    for (uint64_t tick = 0; tick < 4; tick++) {
        write_tick(writer, tick);
    }
    assert_ok(logctl_rewind(writer, 1));
    for (uint64_t tick = 2; tick < 5; tick++) {
        write_tick(writer, tick);
    }
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_prune(path, 2));
    cr_assert_gt(find_addition(path, 0).size, 0);
    check_file(path, 4);
    writer = start(path, 1500);
    for (uint64_t tick = 5; tick < 7; tick++) {
        write_tick(writer, tick);
        check_file(path, tick);
    }
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(path, NULL));
    flip(path, 0); /* the older codebook is the larger, and may still lie in a free page */
    check_salvage(path, 6);
}

Test(additions, are_kept_twice) {
    const char *path = scratch_path("run.log");
    logctl_writer *writer = start(path, 2000);
    write_tick(writer, 0);
    write_tick(writer, 1);
    assert_ok(logctl_writer_close(writer));
    size_t ends[2];
    for (uint64_t copy = 0; copy < 2; copy++) {
        struct place place = find_addition(path, copy);
        ends[copy] = place.offset + place.size - 1;
        flip(path, ends[copy]);
        check_file(path, 1);
        assert_status(logctl_verify(path, NULL), LOGCTL_E_DAMAGED);
        flip(path, ends[copy]);
    }
    flip(path, ends[0]);
    flip(path, ends[1]);
    assert_error(logctl_open(path, &(logctl_log *){0}), LOGCTL_E_DAMAGED, "codebook");
}
