/* An operand of bisect: a log, or what logctl hash wrote. */
#ifndef CLI_RUN_FILE_H
#define CLI_RUN_FILE_H

#include "cli.h"

/* The longest glob in the header of a list of hashes. */
enum { LIST_GLOB_BYTES = 1000 };

/* Fills in a zeroed run, whose name is `path`; "-" is hashes on stdin. Returns an exit code; close
 * the run either way. */
int run_file_open(logctl_run *run, const char *path);
void run_file_close(logctl_run *run);

/* Adds the hashes in a regular file to a run that has its size and name. Reports nothing. */
logctl_status run_file_read_hashes(logctl_run *run, const char *path);

#endif
