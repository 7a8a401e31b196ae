/* Rewinding into the ticks that the log had before. The writer's rewind takes back every table, so
 * if one that the input does not fill changes in those ticks, the input takes a detour: it is
 * recorded in a scratch log, whose tables are laid over a copy of the log at the end. Until that
 * copy is whole, the log stays as it is. */
#ifndef CLI_DETOUR_H
#define CLI_DETOUR_H

#include "request.h"

/* Drops the input's tables from `tick` on, and adds what they lose up to `last` to the request's
 * counts. It may give the request another writer, with the same codebook. */
bool detour_rewind(struct append_request *request, uint64_t tick, uint64_t last);

/* Drops ticks that this append has recorded. */
bool detour_rewind_own(struct append_request *request, uint64_t tick);

/* Call it once the request's writer is closed. With `merges` the log gets the scratch log's ticks.
 * If there are some that it does not get, the scratch log is kept, and a note names it. */
bool detour_end(struct append_request *request, bool merges);

#endif
