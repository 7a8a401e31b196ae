/* Opens whatever holds a run: a log, a list of hashes, or any input of append. */
#ifndef CLI_RUN_INPUT_H
#define CLI_RUN_INPUT_H

#include "request.h"

/* Whether the file is a log, even one that is damaged or too new to open. */
bool run_input_is_log(const char *path);

/* Fills in a zeroed run, whose name is `path`. An input of append is recorded in a new log at
 * `scratch`, which is the caller's to remove. `reading` holds what READING_OPTIONS gave, and is not
 * changed. Only a failure is reported, and gives false; a cut input may then leave its whole ticks
 * at `scratch`. Close the run with run_file_close either way. Like append, it catches interrupts:
 * see source_is_stopped. */
bool run_input_open(logctl_run *run, const char *path, const struct append_request *reading,
                    const char *scratch);

/* Whether any of those options was given. */
bool run_input_has_options(const struct append_request *reading);

#endif
