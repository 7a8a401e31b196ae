/* What a triple means, whichever format spelt it. */
#ifndef CLI_IN_TRIPLE_H
#define CLI_IN_TRIPLE_H

#include "input.h"

/* Completes input->row, whose tick and rid are set. The row borrows `value` and `column`. */
bool triple_read(struct input *input, struct field key, const struct field *value,
                 struct column **column);

/* Turns the number of one of this tick's events into the writer's rid for it, and emits the records
 * up to it that are not there yet. */
bool triple_event_rid(const struct input *input, uint64_t *rid);

#endif
