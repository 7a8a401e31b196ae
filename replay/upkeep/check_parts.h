/* Verifying and salvaging a folder. */
#ifndef REPLAY_CHECK_PARTS_H
#define REPLAY_CHECK_PARTS_H

#include "logctl.h"

/* With a writer, also copies the ticks that every part has whole. */
logctl_status lc_check_parts(const char *path, logctl_writer *writer,
                             const logctl_check_options *options);

#endif
