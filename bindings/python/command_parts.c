/* What the package borrows from the command, so that both say and read the same: the text of a
 * verdict and of a spread, and lists of hashes. */
#include "run_file.h"
#include "verdict.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NOTE_BYTES = 12 << 10 };

static _Thread_local char note[NOTE_BYTES];

/* Takes the place of the command's own, which prints. The package raises the message instead. */
void cli_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
}

/* Why this thread's latest call below returned -1. */
LOGCTL_API const char *logctl_py_note(void) {
    return note;
}

/* The command formats text in static buffers. */
static pthread_mutex_t formatting = PTHREAD_MUTEX_INITIALIZER;

static struct output begin_text(void) {
    static char buffer[OUTPUT_BYTES];
    pthread_mutex_lock(&formatting);
    int fd = memfd_create("logctl", MFD_CLOEXEC);
    return (struct output){.fd = fd, .error = fd < 0 ? errno : 0, .buffer = buffer, .end = buffer};
}

/* Returns a descriptor of the text, for the caller to close, or -1. */
static int end_text(struct output *output) {
    output_flush(output);
    pthread_mutex_unlock(&formatting);
    if (output->error == 0) {
        return output->fd;
    }
    cli_note("cannot write the report: %s", strerror(output->error));
    if (output->fd >= 0) {
        close(output->fd);
    }
    return -1;
}

/* `limit` is NULL for the command's default. */
LOGCTL_API int64_t logctl_py_verdict_text(const logctl_verdict *verdict,
                                          const logctl_row_past *past,
                                          const logctl_compare_options *options,
                                          const uint64_t *limit) {
    struct output output = begin_text();
    verdict_write_text(&output, verdict, past, options, limit ? *limit : SCREEN_CELLS);
    return end_text(&output);
}

/* `first` is the verdict on the first tick that differs, or NULL if no cell does. */
LOGCTL_API int64_t logctl_py_spread_text(logctl_log *a, logctl_log *b, const logctl_spread *spread,
                                         const logctl_verdict *first,
                                         const logctl_compare_options *options, char **rids) {
    const struct cli_list names = {rids, options->rid_count};
    const struct report report = {
        .a = a, .b = b, .options = options, .rids = &names, .spread = spread, .verdict = first};
    struct output output = begin_text();
    report_text.summary(&output, &report);
    return end_text(&output);
}

LOGCTL_API int64_t logctl_py_run_open(logctl_run *run, const char *path) {
    return run_file_open(run, path) == EXIT_OK ? 0 : -1;
}

LOGCTL_API void logctl_py_run_close(logctl_run *run) {
    run_file_close(run);
}
