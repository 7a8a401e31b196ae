#include "new_log.h"
#include "allocate.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int new_log_open(struct new_log *log, const char *path) {
    *log = (struct new_log){.path = path};
    if (path == NULL || strcmp(path, "-") == 0) {
        return cli_fail("name the new log with -o FILE; for a pipe, use logctl dump");
    }
    if (access(path, F_OK) == 0) {
        return cli_fail("%s already exists; remove it, or choose another name", path);
    }
    log->partial = allocate_text("%s.partial-%ld", path, (long)getpid());
    unlink(log->partial);
    if (logctl_writer_open(log->partial, NULL, &log->writer) < 0) {
        free(log->partial);
        return cli_fail_library();
    }
    return EXIT_OK;
}

/* Creating the name first makes it ours to replace. Unlike RENAME_NOREPLACE and hard links, that
 * works on every filesystem, exFAT included. */
static bool rename_without_replacing(const char *from, const char *to) {
    int fd = open(to, O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (fd < 0) {
        return false;
    }
    close(fd);
    if (system_replace(from, to)) {
        return true;
    }
    int error = errno;
    unlink(to);
    errno = error;
    return false;
}

int new_log_close(struct new_log *log, int code) {
    if (logctl_writer_close(log->writer) < 0 && code != EXIT_ERROR) {
        code = cli_fail_library();
    }
    if (code != EXIT_ERROR && !rename_without_replacing(log->partial, log->path)) {
        code = cli_fail("cannot create %s: %s", log->path, strerror(errno));
    }
    unlink(log->partial);
    free(log->partial);
    return code;
}
