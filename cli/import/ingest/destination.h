/* The log that append writes: opening it, closing it, and saying what became of it.
 *
 * A file that is refused can be mended and appended again, so it must leave nothing behind. A log
 * that it began is removed; one that it was to continue is given no tick until the file has been
 * checked; and one that it was to overwrite is replaced only at the end. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "request.h"

/* Gives the request its writer. */
bool destination_open(struct append_request *request);

/* Drops the unfinished tick, if there is one. True if the outcome is done, and closing worked. */
bool destination_close(struct append_request *request, enum outcome outcome);

#endif
