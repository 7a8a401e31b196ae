/* The library on platforms, and at moments, that this machine does not offer by itself. The program
 * replaces a few calls of the C library and of LMDB. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include "model.h"
#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

TestSuite(platform, .fini = scratch_remove);

static bool is_exfat;
static int lmdb_major;
static _Thread_local void (*before_read)(void);
static _Thread_local long reads_to_pass;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    errno = EINVAL;
    return is_exfat ? -1 : (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int link(const char *from, const char *to) {
    errno = EPERM;
    return is_exfat ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

ssize_t pread(int fd, void *data, size_t size, off_t offset) {
    if (before_read != NULL && reads_to_pass-- == 0) {
        before_read();
    }
    return syscall(SYS_pread64, fd, data, size, offset);
}
extern __typeof__(pread)(pread64) __attribute__((alias("pread")));
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

char *mdb_version(int *major, int *minor, int *patch);
char *mdb_version(int *major, int *minor, int *patch) {
    *major = lmdb_major;
    *minor = lmdb_major == 0 ? 9 : 0;
    *patch = 0;
    return "";
}

Test(platform, a_log_is_created_without_links_or_an_exclusive_rename) {
    logctl_writer *writer = NULL;
    is_exfat = true;
    assert_ok(logctl_writer_open(scratch_path("run.log"), NULL, &writer));
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(scratch_path("run.log"), NULL));
    cr_assert_neq(access(scratch_path("run.log.logctl-new"), F_OK), 0);
}

Test(platform, lmdb_1_is_refused_before_anything_is_written) {
    logctl_writer *writer = NULL;
    lmdb_major = 1;
    assert_error(logctl_writer_open(scratch_path("run.log"), NULL, &writer), LOGCTL_E_VERSION,
                 "LMDB 1.0.0");
    cr_assert_neq(access(scratch_path("run.log"), F_OK), 0);
}

static logctl_writer *busy_writer;
static uint64_t next_tick;
static char notes[2000];

static void write_noise(logctl_writer *writer, uint64_t tick, size_t count) {
    uint64_t *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) {
        values[i] = model_mix(tick * count + i);
    }
    assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_U64, NULL));
    assert_ok(logctl_set_column(writer, 0, NULL, values, NULL, count));
    assert_ok(logctl_end_tick(writer, tick));
    free(values);
}

/* After a few commits, LMDB has used the pages of the reader's snapshot again. Ticks of unlike
 * sizes make it use them for something else. */
static void commit_often(void) {
    for (int i = 0; i < 4; i++, next_tick++) {
        write_noise(busy_writer, next_tick, 3);
        assert_ok(logctl_set_meta(busy_writer, "note",
                                  notes + model_mix(next_tick) % (sizeof notes - 1)));
        assert_ok(logctl_flush(busy_writer));
    }
}

static void expect_noise(logctl_log *log, uint64_t tick, size_t count) {
    logctl_cursor *cursor = NULL;
    const logctl_column *column = NULL;
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    assert_ok(logctl_cursor_seek(cursor, tick));
    assert_ok(logctl_cursor_column(cursor, 0, &column));
    cr_assert_eq(column->count, count);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        wrong += ((const uint64_t *)column->values)[i] != model_mix(tick * count + i);
    }
    cr_assert_eq(wrong, 0);
    logctl_cursor_close(cursor);
}

Test(platform, a_reader_that_is_overtaken_at_any_read_walks_again) {
    const char *path = scratch_path("run.log");
    memset(notes, 'n', sizeof notes - 1);
    long read = 0;
    do {
        logctl_log *log = NULL;
        assert_ok(logctl_writer_open(path, NULL, &busy_writer));
        commit_often();
        reads_to_pass = read++;
        before_read = commit_often;
        assert_ok(logctl_open(path, &log));
        expect_noise(log, logctl_info(log)->last_tick, 3);
        before_read = NULL;
        logctl_close(log);
        assert_ok(logctl_writer_close(busy_writer));
        cr_assert_eq(unlink(path), 0);
    } while (reads_to_pass < 0);
    cr_assert_gt(read, 20);
}

/* The size of a piece is docs/format.md's. */
Test(platform, a_large_record_is_stored_in_pieces) {
    enum { ROWS = (64 << 20) / 8 + 100000 };
    const char *path = scratch_path("run.log");
    logctl_writer *writer = NULL;
    logctl_log *log = NULL;
    assert_ok(logctl_writer_open(path, NULL, &writer));
    write_noise(writer, 0, ROWS);
    assert_ok(logctl_end_tick(writer, 1));
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(path, NULL));
    assert_ok(logctl_truncate(path, 0));

    int fd = open(path, O_WRONLY);
    cr_assert_eq(pwrite(fd, "no index is left here", 20, 0), 20);
    close(fd);
    assert_ok(logctl_writer_open(scratch_path("saved.log"), NULL, &writer));
    assert_status(logctl_salvage(path, writer, NULL), LOGCTL_E_DAMAGED);
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_open(scratch_path("saved.log"), &log));
    expect_noise(log, 0, ROWS);
    logctl_close(log);
}
