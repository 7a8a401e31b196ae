/* Finds the runs that bisect --follow is meant to compare. A simulator that was started just before
 * may not have made its log yet, or may be about to replace an old one. */
#ifndef CLI_FOLLOW_H
#define CLI_FOLLOW_H

#include "cli.h"

/* Opens two runs, and waits a while for their files and for a writer. Returns an exit code. */
int follow_open(logctl_run runs[2], char **paths);

/* Pauses, and then refreshes the logs. */
logctl_status follow_refresh(const logctl_run runs[2]);

/* Whether a log has been deleted or replaced by now, or is about to be. */
bool follow_is_stale(const logctl_run runs[2]);

/* Puts the log that replaces each stale one in its place. Returns an exit code. */
int follow_renew(logctl_run runs[2]);

#endif
