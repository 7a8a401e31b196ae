#include "run_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

/* A pipe, or a file that begins with text, cannot be a log, so it is read as hashes. */
static bool holds_hashes(const char *path) {
    struct system_file about;
    if (!system_describe_path(path, &about)) {
        return false;
    }
    if (about.kind != FILE_REGULAR) {
        return about.kind == FILE_PIPE;
    }
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return false;
    }
    int first = getc(file);
    fclose(file);
    return isprint(first) || isspace(first);
}

static ptrdiff_t read_file(void *file, void *buffer, size_t size) {
    const size_t count = fread(buffer, 1, size, file);
    return ferror(file) ? -1 : (ptrdiff_t)count;
}

logctl_status run_file_read_hashes(logctl_run *run, const char *path) {
    FILE *file = fopen(path, "r");
    const logctl_status status = file ? logctl_hash_list_read(read_file, file, run) : LOGCTL_E_IO;
    if (file != NULL) {
        fclose(file);
    }
    return status;
}

int run_file_open(logctl_run *run, const char *path) {
    const bool is_stdin = strcmp(path, "-") == 0;
    run->size = sizeof *run;
    run->name = is_stdin ? "stdin" : path;
    if (!is_stdin && !holds_hashes(path)) {
        return logctl_open(path, &run->log) < 0 ? cli_fail_library() : EXIT_OK;
    }
    FILE *file = is_stdin ? stdin : fopen(path, "r");
    if (file == NULL) {
        return cli_fail("%s: %s", path, strerror(errno));
    }
    const logctl_status status = logctl_hash_list_read(read_file, file, run);
    if (!is_stdin) {
        fclose(file);
    }
    return status < 0 ? cli_fail_library() : EXIT_OK;
}

void run_file_close(logctl_run *run) {
    logctl_close(run->log);
    logctl_hash_list_free(run);
}
