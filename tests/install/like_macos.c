/* The code for macOS's pipes and syncs, on Linux. The linker sends these calls to mocks that behave
 * as macOS's documents say, and the build defines its constants. */
#include "os.h"
#include "system.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
ssize_t __real_write(int fd, const void *data, size_t size);
int __real_fcntl64(int fd, int command, long argument);

static int quiet_fd = -1;
static int signals, full_syncs, full_sync_error;

int __wrap_fcntl64(int fd, int command, long argument) {
    if (command == F_SETNOSIGPIPE) {
        quiet_fd = fd;
        return 0;
    }
    if (command == F_FULLFSYNC) {
        full_syncs++;
        errno = full_sync_error;
        return -(full_sync_error != 0);
    }
    return __real_fcntl64(fd, command, argument);
}

ssize_t __wrap_write(int fd, const void *data, size_t size) {
    const ssize_t count = __real_write(fd, data, size);
    signals += count < 0 && errno == EPIPE && fd != quiet_fd;
    return count;
}

/* It does not report that a pipe's last writer has gone. */
int __wrap_poll(struct pollfd *watched, nfds_t count, int timeout_ms) {
    (void)watched, (void)count, (void)timeout_ms;
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

Test(macos, a_closed_stream_sends_no_signal) {
    int ends[2];
    signal(SIGPIPE, SIG_IGN);
    cr_assert_eq(pipe(ends), 0);
    close(ends[0]);
    cr_assert_eq(lc_os_write(ends[1], "x", 1), EPIPE);
    cr_assert_eq(signals, 0);
}

Test(macos, a_pipe_ends_when_its_writer_has_gone) {
    int ends[2];
    char byte;
    cr_assert_eq(pipe(ends), 0);
    cr_assert(system_read_within(ends[0], &byte, 1, 0) < 0 && errno == EAGAIN);
    close(ends[1]);
    cr_assert_eq(system_read_within(ends[0], &byte, 1, 1000), 0);
}

Test(macos, a_sync_is_full_where_the_filesystem_can) {
    FILE *file = tmpfile();
    cr_assert(lc_os_sync(fileno(file)) == 0 && full_syncs == 1);
    full_sync_error = ENOTSUP;
    cr_assert_eq(lc_os_sync(fileno(file)), 0);
    full_sync_error = EIO;
    cr_assert(lc_os_sync(fileno(file)) == EIO && errno == EIO); /* LMDB reads errno */
    fclose(file);
}
