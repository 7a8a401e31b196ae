/* The second reading: the inputs' rows are merged by tick, and each tick is written. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "input.h"

/* The inputs have been surveyed, and share one schema. With `resume`, ticks that the log already
 * has are skipped. After a failure the writer may hold an unfinished tick. */
bool merge_inputs(struct append_input *inputs, size_t count, bool resume);

#endif
