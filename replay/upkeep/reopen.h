/* Starting a writer from the log that it holds. */
#ifndef REPLAY_REOPEN_H
#define REPLAY_REOPEN_H

#include "writer.h"

/* Stores the finished ticks, replays the log to its last, and writes on from there. A failure is
 * sticky. */
logctl_status lc_writer_reopen(struct writer *writer);

#endif
