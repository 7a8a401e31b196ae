/* Copying some of a log's tables, where logctl_copy takes all. */
#ifndef CLI_TRANSFER_H
#define CLI_TRANSFER_H

#include "schema.h"

/* Gives a new writer the metadata, and the tables that `only` has, as far as they decide what may
 * be written. With NULL that is all, and they keep their numbers. */
bool transfer_codebook(const logctl_codebook *codebook, const struct import_schema *only,
                       logctl_writer *writer);

/* Writes the log's world before `tick`, without its events, as part of the writer's next tick. The
 * writer has the log's keys, and no cells. */
bool transfer_world_before(logctl_log *log, uint64_t tick, logctl_writer *writer);

/* Writes each tick, with its marks, of the tables that the writer has. */
bool transfer_ticks(logctl_log *log, logctl_writer *writer);

#endif
