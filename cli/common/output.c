#include "output.h"
#include "allocate.h"
#include "cli.h"
#include "show.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct output_file opened;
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
static int open_temporary(char *destination, unsigned mode) {
    opened.destination = destination;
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
static int open_path(const char *path) {
    struct system_file file;
    struct system_file standard;
    if (!system_describe_path(path, &file)) {
        return errno == ENOENT ? open_temporary(strdup(path), new_file_mode()) : -1;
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
    return open_temporary(system_real_path(path), file.mode);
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

static bool write_file(void *file, const void *data, size_t size) {
    const struct output_file *to = file;
    if (to->terminal) {
        cli_progress_clear();
    }
    return system_write(to->fd, data, size);
}

static bool write_memory(void *memory, const void *data, size_t size) {
    bytes_append(memory, data, size);
    return true;
}

static struct output output_to(char *room, logctl_write write, void *sink) {
    return (struct output){room, room, write, sink, floats_shortest, .hex_rids = show_hex_rids};
}

int output_open(struct output *output, const char *path) {
    bool named = path != NULL && strcmp(path, "-") != 0;
    if (named && is_log(path)) {
        return cli_fail("%s is a log; remove it, or choose another name for the output", path);
    }
    opened = (struct output_file){.name = named ? path : "standard output"};
    opened.fd = named ? open_path(path) : STDOUT_FILENO;
    if (opened.fd < 0) {
        cli_note("cannot write %s: %s", path, strerror(errno));
        free(opened.destination);
        return EXIT_ERROR;
    }
    *output = output_to(buffer, write_file, &opened);
    output->terminal = opened.terminal = system_is_terminal(opened.fd);
    return EXIT_OK;
}

void output_open_memory(struct output *output, struct bytes *memory) {
    *output = output_to(allocated(malloc(OUTPUT_BYTES)), write_memory, memory);
    bytes_append(memory, "", 0);
}

const char *output_stage(struct output *output) {
    if (opened.destination != NULL) {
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
    opened.staged = true;
    opened.final_fd = opened.fd;
    opened.fd = fd;
    return temporary;
}

static void unstage(struct output *output, bool complete) {
    int staged = opened.fd;
    opened.fd = opened.final_fd;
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
    if (output->sink != &opened) {
        free(output->buffer);
        return code;
    }
    if (opened.staged) {
        unstage(output, code != EXIT_ERROR);
    }
    if (opened.fd != STDOUT_FILENO && close(opened.fd) != 0 && output->error == 0) {
        output->error = errno;
    }
    if (opened.destination != NULL) {
        if (code == EXIT_ERROR || output->error != 0) {
            unlink(temporary);
        } else if (!system_replace(temporary, opened.destination)) {
            output->error = errno;
            unlink(temporary);
        }
        free(opened.destination);
    }
    if (output->error != 0 && output->error != EPIPE) {
        return cli_fail("cannot write %s: %s", opened.name, strerror(output->error));
    }
    return code;
}

void output_format(struct output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lc_output_formatted(output, format, arguments);
    va_end(arguments);
}

static bool pass_on(void *sink, const void *data, size_t size) {
    struct output *output = sink;
    output_bytes(output, data, size);
    return output->error == 0;
}

logctl_report_options output_report(struct output *output, logctl_report_format format) {
    return (logctl_report_options){.size = sizeof(logctl_report_options),
                                   .format = format,
                                   .hex_rids = output->hex_rids,
                                   .terminal = output->terminal,
                                   .write = pass_on,
                                   .sink = output};
}
