/* The second reading: rows become triples, and the inputs are merged tick by tick. */
#ifndef CLI_IN_RECORD_H
#define CLI_IN_RECORD_H

#include "input.h"

/* The inputs have been surveyed, and share one schema. With `resume`, ticks that the log already
 * has are skipped. After a failure the writer may hold an unfinished tick. */
bool record_inputs(struct input *inputs, size_t count, bool resume);

#endif
