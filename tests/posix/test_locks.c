/* Every build on Linux takes and heeds the lock that docs/format.md names, and so they see each
 * other's writers. The other side here makes the very calls of releases 1 and 2. */
#include "scratch.h"

#include <fcntl.h>
#include <unistd.h>

TestSuite(locks, .fini = scratch_remove);

static bool other_side_locks(int fd) {
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
}

static bool other_side_sees_a_writer(int fd) {
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool we_see_a_writer(const char *path) {
    logctl_log *log = NULL;
    assert_ok(logctl_open(path, &log));
    bool is_live = logctl_info(log)->writer == LOGCTL_WRITER_LIVE;
    logctl_close(log);
    return is_live;
}

static logctl_writer *write_a_tick(const char *path, uint64_t tick) {
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, NULL, &writer));
    assert_ok(logctl_end_tick(writer, tick));
    assert_ok(logctl_flush(writer));
    return writer;
}

Test(locks, our_writer_keeps_the_other_side_out_until_it_closes) {
    const char *path = scratch_path("run.log");
    for (uint64_t tick = 0; tick < 2; tick++) { /* a new log, and then a continued one */
        logctl_writer *writer = write_a_tick(path, tick);
        int fd = open(path, O_RDWR);
        cr_assert(we_see_a_writer(path));
        cr_assert(other_side_sees_a_writer(fd));
        cr_assert_not(other_side_locks(fd));
        assert_ok(logctl_writer_close(writer));
        cr_assert_not(other_side_sees_a_writer(fd));
        cr_assert(other_side_locks(fd));
        close(fd);
    }
}

Test(locks, the_other_side_keeps_our_writer_out_until_it_closes) {
    const char *path = scratch_path("run.log");
    assert_ok(logctl_writer_close(write_a_tick(path, 0)));
    int fd = open(path, O_RDWR);
    cr_assert(other_side_locks(fd));
    logctl_writer *writer = NULL;
    assert_error(logctl_writer_open(path, NULL, &writer), LOGCTL_E_BUSY, "another writer");
    cr_assert(we_see_a_writer(path));
    close(fd);
    cr_assert_not(we_see_a_writer(path));
    assert_ok(logctl_writer_close(write_a_tick(path, 1)));
}
