/* The second reading: the inputs' rows are merged by tick, and each tick is written. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "request.h"

/* The inputs have been surveyed, and share one schema. After a failure the writer may hold an
 * unfinished tick. */
bool merge_inputs(struct append_request *request);

#endif
