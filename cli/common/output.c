#include "output.h"
#include "allocate.h"
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char buffer[OUTPUT_BYTES];
static char temporary[PATH_MAX]; /* static, for the signal handler */

static void remove_file(void *path) {
    unlink(path);
}

static void remove_and_die(int number) {
    unlink(temporary);
    signal(number, SIG_DFL);
    raise(number);
}

/* Makes the temporary file in the folder whose name is the first `size` bytes of `folder`, then
 * `slash`. A signal or a lack of memory removes it. Returns a descriptor, or -1 with errno set. */
static int make_temporary(const char *folder, size_t size, const char *slash) {
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    if (snprintf(temporary, sizeof temporary, "%.*s%s.logctl-XXXXXX", (int)size, folder, slash) >=
        (int)sizeof temporary) {
        errno = ENAMETOOLONG;
        return -1;
    }
    for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++) {
        if (signal(signals[i], remove_and_die) == SIG_IGN) {
            signal(signals[i], SIG_IGN);
        }
    }
    on_out_of_memory(remove_file, temporary);
    return mkostemp(temporary, O_CLOEXEC);
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* Takes over `destination`. Returns a descriptor, or -1 with errno set. */
static int open_temporary(struct output *output, char *destination, mode_t mode) {
    output->destination = destination;
    if (destination == NULL) {
        return -1;
    }
    const char *slash = strrchr(destination, '/');
    int fd = make_temporary(destination, slash ? (size_t)(slash - destination) + 1 : 0, "");
    if (fd >= 0) {
        fchmod(fd, mode); /* a failure is ignored, since some filesystems have no modes */
    }
    return fd;
}

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Only a regular file can be replaced; a pipe, a device or our own stdout is written in place. */
static int open_path(struct output *output, const char *path) {
    struct stat file;
    struct stat standard;
    if (stat(path, &file) != 0) {
        return errno == ENOENT ? open_temporary(output, strdup(path), new_file_mode()) : -1;
    }
    if (fstat(STDOUT_FILENO, &standard) == 0 && same_file(&file, &standard)) {
        return STDOUT_FILENO;
    }
    if (!S_ISREG(file.st_mode)) {
        return open(path, O_WRONLY | O_CLOEXEC);
    }
    if (access(path, W_OK) != 0) {
        return -1;
    }
    return open_temporary(output, realpath(path, NULL), file.st_mode & 0777);
}

/* An export can be made again, but a log cannot. So even a damaged log is never replaced. */
static bool is_log(const char *path) {
    struct stat file;
    logctl_log *log = NULL;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        return false;
    }
    logctl_status status = logctl_open(path, &log);
    logctl_close(log);
    return status == LOGCTL_OK || status == LOGCTL_E_DAMAGED || status == LOGCTL_E_VERSION;
}

int output_open(struct output *output, const char *path) {
    bool named = path != NULL && strcmp(path, "-") != 0;
    if (named && is_log(path)) {
        return cli_fail("%s is a log; remove it, or choose another name for the output", path);
    }
    *output =
        (struct output){.name = named ? path : "standard output", .buffer = buffer, .end = buffer};
    output->fd = named ? open_path(output, path) : STDOUT_FILENO;
    if (output->fd < 0) {
        cli_note("cannot write %s: %s", path, strerror(errno));
        free(output->destination);
        return EXIT_ERROR;
    }
    output->terminal = isatty(output->fd) != 0;
    return EXIT_OK;
}

void output_open_memory(struct output *output, struct bytes *memory) {
    char *own = allocated(malloc(OUTPUT_BYTES));
    *output =
        (struct output){.name = "memory", .fd = -1, .memory = memory, .buffer = own, .end = own};
}

const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder != NULL && *folder != 0 ? folder : "/tmp";
}

const char *output_stage(struct output *output) {
    if (output->destination != NULL) {
        return temporary;
    }
    if (output->terminal) {
        cli_note("this format is not for a terminal; name a file with -o");
        return NULL;
    }
    const char *directory = temporary_folder();
    int fd = make_temporary(directory, strlen(directory), "/");
    if (fd < 0) {
        cli_note("cannot make a file in %s: %s; set TMPDIR, or name a file with -o", directory,
                 strerror(errno));
        return NULL;
    }
    output->staged = true;
    output->final_fd = output->fd;
    output->fd = fd;
    return temporary;
}

static void unstage(struct output *output, bool complete) {
    int staged = output->fd;
    output->fd = output->final_fd;
    unlink(temporary);
    for (off_t at = 0; complete && output->error == 0;) {
        ssize_t size = pread(staged, output->buffer, OUTPUT_BYTES, at);
        if (size <= 0) {
            output->error = size < 0 ? errno : 0;
            break;
        }
        at += size;
        output->end += size;
        output_flush(output);
    }
    close(staged);
}

int output_check_path(const char *path, const char *log_path) {
    struct stat file;
    struct stat log;
    if (path != NULL && stat(path, &file) == 0 && stat(log_path, &log) == 0 &&
        same_file(&file, &log)) {
        return cli_fail("%s is the log being read; choose another name for the output", path);
    }
    return EXIT_OK;
}

int output_close(struct output *output, int code) {
    output_flush(output);
    if (output->memory != NULL) {
        free(output->buffer);
        return code;
    }
    if (output->staged) {
        unstage(output, code != EXIT_ERROR);
    }
    if (output->fd != STDOUT_FILENO && close(output->fd) != 0 && output->error == 0) {
        output->error = errno;
    }
    if (output->destination != NULL) {
        if (code == EXIT_ERROR || output->error != 0) {
            unlink(temporary);
        } else if (rename(temporary, output->destination) != 0) {
            output->error = errno;
            unlink(temporary);
        }
        free(output->destination);
    }
    if (output->error != 0 && output->error != EPIPE) {
        return cli_fail("cannot write %s: %s", output->name, strerror(output->error));
    }
    return code;
}

void output_flush(struct output *output) {
    if (output->memory != NULL) {
        bytes_append(output->memory, output->buffer, (size_t)(output->end - output->buffer));
        output->end = output->buffer;
    }
    if (output->terminal) {
        cli_progress_clear();
    }
    for (const char *at = output->buffer; at < output->end && output->error == 0;) {
        ssize_t written = write(output->fd, at, (size_t)(output->end - at));
        if (written >= 0) {
            at += written;
        } else if (errno != EINTR) {
            output->error = errno;
        }
    }
    output->end = output->buffer;
}

void output_bytes(struct output *output, const char *data, size_t size) {
    while (size > 0) {
        size_t part = size < OUTPUT_BYTES ? size : OUTPUT_BYTES;
        output->end = mempcpy(output_room(output, part), data, part);
        data += part;
        size -= part;
    }
}

void output_format(struct output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0) {
        output->error = ENOMEM;
        return;
    }
    output_bytes(output, text, (size_t)size);
    free(text);
}
