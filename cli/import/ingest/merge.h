/* The second reading: the inputs' rows are merged by tick, and each tick is written. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "request.h"

/* The inputs have been surveyed, and share one schema. Files that are to continue a log are first
 * merged without ending any tick, so that a mistake anywhere in them leaves it as it is. */
enum outcome merge_inputs(struct append_request *request);

#endif
