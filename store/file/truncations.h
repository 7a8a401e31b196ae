/* A note of the log's truncations, for salvage. The dropped records stay in free pages, and a file
 * that is cut short may lose every later record that disowns them. So the note lies in the unused
 * part of the first page. */
#ifndef STORE_TRUNCATIONS_H
#define STORE_TRUNCATIONS_H

#include "record.h"

/* Records of the generations before this one are valid only for the ticks before that ordinal. */
struct truncation {
    uint64_t generation, ordinal;
};

/* Follows a commit, which stands even if this fails. Gives 0 or an errno value. */
int lc_truncations_note(int fd, struct truncation added);

#endif
