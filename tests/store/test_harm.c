/* Ordinary things that a program or its user may do around an open writer must not harm the log,
 * or must be reported. */
#include "scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(harm, .fini = scratch_remove);

/* Writes ticks `from` to `to`, at which row 0 has the tick plus `base`. Safe in a forked child. */
static logctl_status write_ticks(logctl_writer *writer, int64_t base, uint64_t from, uint64_t to) {
    logctl_key key;
    logctl_status status = logctl_declare_key(writer, "t.x", LOGCTL_I64, &key);
    for (uint64_t tick = from; status == LOGCTL_OK && tick <= to; tick++) {
        logctl_set_int(writer, key, 0, base + (int64_t)tick);
        status = logctl_end_tick(writer, tick);
    }
    return status;
}

static logctl_writer *open_with_ticks(const char *path, int64_t base) {
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, NULL, &writer));
    assert_ok(write_ticks(writer, base, 0, 9));
    assert_ok(logctl_flush(writer));
    return writer;
}

static int64_t value_at(const char *path, uint64_t tick) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    const logctl_column *column = NULL;
    assert_ok(logctl_verify(path, NULL));
    assert_ok(logctl_open(path, &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    assert_ok(logctl_cursor_seek(cursor, tick));
    assert_ok(logctl_cursor_column(cursor, 0, &column));
    int64_t value = *(const int64_t *)column->values;
    logctl_cursor_close(cursor);
    logctl_close(log);
    return value;
}

static void rewind_and_close(logctl_writer *writer) {
    assert_ok(logctl_rewind(writer, 5));
    assert_ok(write_ticks(writer, 0, 6, 6));
    assert_ok(logctl_writer_close(writer));
}

Test(harm, a_rewind_after_a_change_of_folder_uses_the_file_held) {
    cr_assert_eq(mkdir(scratch_path("other"), 0777), 0);
    assert_ok(logctl_writer_close(open_with_ticks(scratch_path("other/run.log"), 1000)));
    cr_assert_eq(chdir(scratch_path("")), 0);
    logctl_writer *writer = open_with_ticks("run.log", 0);
    cr_assert_eq(chdir("other"), 0);
    rewind_and_close(writer);
    cr_assert_eq(value_at("../run.log", 6), 6);
    cr_assert_eq(value_at("run.log", 9), 1009);
}

Test(harm, a_rewind_after_a_rename_uses_the_file_held) {
    logctl_writer *writer = open_with_ticks(scratch_path("run.log"), 0);
    cr_assert_eq(rename(scratch_path("run.log"), scratch_path("moved.log")), 0);
    assert_ok(logctl_writer_close(open_with_ticks(scratch_path("run.log"), 1000)));
    rewind_and_close(writer);
    cr_assert_eq(value_at(scratch_path("moved.log"), 6), 6);
    cr_assert_eq(value_at(scratch_path("run.log"), 9), 1009);
}

static void expect_success_of(pid_t child) {
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == 0, "the child's status is %#x", status);
}

Test(harm, no_log_takes_a_standard_descriptor) {
    const char *path = scratch_path("run.log");
    for (uint64_t first = 0; first <= 10; first += 10) { /* a new log, and then an old one */
        pid_t child = fork();
        if (child == 0) {
            logctl_writer *writer;
            logctl_log *log;
            close(0);
            close(1);
            close(2);
            bool failed =
                logctl_writer_open(path, NULL, &writer) < 0 || logctl_open(path, &log) < 0;
            for (int fd = 0; fd < 3; fd++) {
                failed |= fcntl(fd, F_GETFD) >= 0;
            }
            _exit(failed || write_ticks(writer, 0, first, first + 9) < 0 ||
                  logctl_writer_close(writer) < 0);
        }
        expect_success_of(child);
    }
    cr_assert_eq(value_at(path, 19), 19);
}

Test(harm, the_lock_dies_with_the_writer_although_its_child_lives) {
    const char *path = scratch_path("run.log");
    int release[2];
    cr_assert_eq(pipe(release), 0);
    pid_t child = fork();
    if (child == 0) {
        logctl_writer *writer;
        int started[2];
        char byte = 0;
        close(release[1]);
        if (logctl_writer_open(path, NULL, &writer) < 0 || write_ticks(writer, 0, 0, 9) < 0 ||
            logctl_flush(writer) < 0 || pipe(started) != 0) {
            _exit(1);
        }
        if (fork() == 0) {
            _exit(write(started[1], &byte, 1) < 0 || read(release[0], &byte, 1) < 0);
        }
        _exit(read(started[0], &byte, 1) != 1);
    }
    expect_success_of(child);
    logctl_log *log = NULL;
    assert_ok(logctl_open(path, &log));
    cr_assert_eq(logctl_info(log)->writer, LOGCTL_WRITER_DIED);
    logctl_close(log);
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, NULL, &writer));
    assert_ok(logctl_writer_close(writer));
    close(release[1]);
}

Test(harm, a_child_that_ends_leaves_its_parents_lock) {
    const char *path = scratch_path("run.log");
    logctl_writer *writer = open_with_ticks(path, 0);
    logctl_writer *second = NULL;
    pid_t child = fork();
    if (child == 0) {
        _exit(0);
    }
    expect_success_of(child);
    assert_status(logctl_writer_open(path, NULL, &second), LOGCTL_E_BUSY);
    assert_ok(logctl_writer_close(writer));
}

Test(harm, a_deleted_log_fails_flush_and_close) {
    for (int with_ticks = 0; with_ticks < 2; with_ticks++) {
        logctl_writer *writer = open_with_ticks(scratch_path("run.log"), 0);
        cr_assert_eq(unlink(scratch_path("run.log")), 0);
        assert_ok(with_ticks ? write_ticks(writer, 0, 10, 10) : LOGCTL_OK);
        assert_error(logctl_flush(writer), LOGCTL_E_IO, "run.log: the log was deleted");
        assert_error(logctl_writer_close(writer), LOGCTL_E_IO, "was deleted");
    }
}

Test(harm, a_log_that_is_written_over_fails_and_is_left_alone) {
    size_t size;
    logctl_writer *other = open_with_ticks(scratch_path("other.log"), 1000);
    assert_ok(logctl_writer_close(other));
    char *bytes = scratch_read(scratch_path("other.log"), &size);
    logctl_writer *writer = open_with_ticks(scratch_path("run.log"), 0);
    scratch_write(scratch_path("run.log"), bytes, size);
    free(bytes);
    assert_ok(write_ticks(writer, 0, 10, 10));
    assert_error(logctl_writer_close(writer), LOGCTL_E_IO, "wrote over the log");
    cr_assert_eq(value_at(scratch_path("run.log"), 9), 1009);
}
