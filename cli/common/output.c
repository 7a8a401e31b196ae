#include "output.h"
#include "allocate.h"
#include "cli.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char buffer[OUTPUT_BYTES];
static char temporary[PATH_BYTES]; /* static, for the signal handler */

static void remove_file(void *path) {
    unlink(path);
}

/* Makes the temporary file in the folder whose name is the first `size` bytes of `folder`, then
 * `slash`. A signal or a lack of memory removes it. Returns a descriptor, or -1 with errno set. */
static int make_temporary(const char *folder, size_t size, const char *slash) {
    if (snprintf(temporary, sizeof temporary, "%.*s%s.logctl-XXXXXX", (int)size, folder, slash) >=
        (int)sizeof temporary) {
        errno = ENAMETOOLONG;
        return -1;
    }
    system_remove_at_interrupt(temporary);
    on_out_of_memory(remove_file, temporary);
    return system_create_unique(temporary);
}

static unsigned new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* Takes over `destination`. Returns a descriptor, or -1 with errno set. */
static int open_temporary(struct output *output, char *destination, unsigned mode) {
    output->destination = destination;
    if (destination == NULL) {
        return -1;
    }
    int fd = make_temporary(destination, system_folder_size(destination), "");
    if (fd >= 0) {
        system_set_mode(fd, mode);
    }
    return fd;
}

/* Only a regular file can be replaced; a pipe, a device or our own stdout is written in place. */
static int open_path(struct output *output, const char *path) {
    struct system_file file;
    struct system_file standard;
    if (!system_describe_path(path, &file)) {
        return errno == ENOENT ? open_temporary(output, strdup(path), new_file_mode()) : -1;
    }
    if (system_describe(STDOUT_FILENO, &standard) && system_same_file(&file, &standard)) {
        return STDOUT_FILENO;
    }
    if (file.kind != FILE_REGULAR) {
        return open(path, O_WRONLY);
    }
    if (access(path, W_OK) != 0) {
        return -1;
    }
    return open_temporary(output, system_real_path(path), file.mode);
}

/* An export can be made again, but a log cannot. So even a damaged log is never replaced. */
static bool is_log(const char *path) {
    struct system_file file;
    logctl_log *log = NULL;
    if (!system_describe_path(path, &file) || file.kind != FILE_REGULAR) {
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
    output->terminal = system_is_terminal(output->fd);
    return EXIT_OK;
}

void output_open_memory(struct output *output, struct bytes *memory) {
    char *own = allocated(malloc(OUTPUT_BYTES));
    *output =
        (struct output){.name = "memory", .fd = -1, .memory = memory, .buffer = own, .end = own};
}

const char *output_stage(struct output *output) {
    if (output->destination != NULL) {
        return temporary;
    }
    if (output->terminal) {
        cli_note("this format is not for a terminal; name a file with -o");
        return NULL;
    }
    const char *directory = system_temporary_folder();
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
        ssize_t size = system_read_at(staged, output->buffer, OUTPUT_BYTES, at);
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
    struct system_file file;
    struct system_file log;
    if (path != NULL && system_describe_path(path, &file) && system_describe_path(log_path, &log) &&
        system_same_file(&file, &log)) {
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
        } else if (!system_replace(temporary, output->destination)) {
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
    if (output->error == 0 && output->end > output->buffer &&
        !system_write(output->fd, output->buffer, (size_t)(output->end - output->buffer))) {
        output->error = errno;
    }
    output->end = output->buffer;
}

void output_bytes(struct output *output, const char *data, size_t size) {
    while (size > 0) {
        size_t part = size < OUTPUT_BYTES ? size : OUTPUT_BYTES;
        output->end = put_bytes(output_room(output, part), data, part);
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
