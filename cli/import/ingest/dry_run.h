/* append --dry-run: the same reading, into a writer that stores nothing. */
#ifndef CLI_DRY_RUN_H
#define CLI_DRY_RUN_H

#include "schema.h"

/* Gives a writer to `null_fd` the tables, keys, dt and last tick of the log at `path`, if there is
 * one, so that it takes and refuses what the log would. Close *writer even after a failure. */
bool dry_run_open(const char *path, int null_fd, logctl_writer **writer);

/* Lists every table and column on standard output. */
void dry_run_print(const struct import_schema *schema);

#endif
