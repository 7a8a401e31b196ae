/* Writers that take and refuse what a log would, and store nothing.
 *
 * A dry run leaves out only the comparison of --resume, and only recognises a stream. In its
 * listing, ? marks a column that has had no value. */
#ifndef CLI_DRY_RUN_H
#define CLI_DRY_RUN_H

#include "schema.h"

struct stand_in {
    logctl_writer *writer;
    int fd;
};

/* It has the codebook's keys and metadata, unless that is NULL. Close it even after a failure. */
bool stand_in_open(struct stand_in *stand_in, const logctl_codebook *codebook);
void stand_in_close(struct stand_in *stand_in);

/* The same with the codebook and the last tick of the log at `path`, if there is one. */
bool dry_run_open(struct stand_in *stand_in, const char *path);

/* Lists the tables and columns on standard output. */
void dry_run_print(const struct import_schema *schema);

#endif
