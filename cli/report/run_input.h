/* Opens whatever holds runs: logs, lists of hashes, and any inputs of append, which are recorded in
 * scratch logs. */
#ifndef CLI_RUN_INPUT_H
#define CLI_RUN_INPUT_H

#include "request.h"

/* Starts as zeros, but for the first group. */
struct run_inputs {
    const struct append_request *reading; /* what READING_OPTIONS gave */
    /* If not NULL, the caller will only compare the runs, with these options and all their rows. So
     * ticks that cannot bear on the answer may be left empty, */
    const logctl_compare_options *comparing;
    bool only_first;  /* and that answer is the first divergence */
    bool needs_cells; /* a list of hashes is refused */
    bool leaves_logs; /* a damaged log is no failure, but a run without a log */
    /* The caller's own paths for the scratch logs. If NULL, they have no names once they are open.
     */
    const char *const *scratch;

    size_t count;
    logctl_run *runs;
    bool *is_recorded;   /* for each run: its log is a scratch log */
    uint64_t first_tick; /* the scratch logs' ticks before this one were left empty */
    char **words;        /* NULL unless one is; else the reading options, as they would be typed */
};

/* A path is a file, "-", a folder or a pattern of files that append would join. Each run's name is
 * its path. Reports a failure; close them either way. */
bool run_inputs_open(struct run_inputs *inputs, char *const *paths, size_t count);
void run_inputs_close(struct run_inputs *inputs);

/* Whether the file is a log, even one that is damaged or too new to open. */
bool run_input_is_log(const char *path);

/* One run, with a scratch log that is the caller's to remove. Only a failure is reported; a cut
 * input may then leave its whole ticks at `scratch`. Close the run with run_file_close either way.
 * Like append, it catches interrupts: see source_is_stopped. */
bool run_input_open(logctl_run *run, const char *path, const struct append_request *reading,
                    const char *scratch);

/* Whether any of the reading options was given. */
bool run_input_has_options(const struct append_request *reading);

#endif
