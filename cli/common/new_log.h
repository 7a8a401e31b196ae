/* A new log that gets its name only when it is complete, and never replaces another file. */
#ifndef CLI_NEW_LOG_H
#define CLI_NEW_LOG_H

#include "cli.h"

struct new_log {
    const char *path;
    char *partial;
    logctl_writer *writer;
};

/* Returns an exit code; after a failure there is nothing to close. */
int new_log_open(struct new_log *log, const char *path);

/* Publishes the log unless `code` is EXIT_ERROR. Returns `code`, or EXIT_ERROR if that fails. */
int new_log_close(struct new_log *log, int code);

#endif
