/* One or two runs, and the answers that the page gets about them. answers.h lists the questions.
 * The server passes the answers on; a recorded page holds them. */
#ifndef CLI_VIEW_VIEWER_H
#define CLI_VIEW_VIEWER_H

#include "compare_options.h"
#include "question.h"
#include "runs.h"

enum { DEFAULT_PAGE_MB = 8 };

/* Frames are answered one at a time, from a pair that stays where the last one left it. */
struct desk {
    pthread_mutex_t lock;
    struct handles handles;
    struct bytes options; /* those of the question that the pair was opened for */
    logctl_pair *pair;
    const logctl_moment *moment; /* of the last frame, as are its rows */
    const logctl_paired_rows *rows;
};

struct viewer {
    struct runs runs;
    logctl_compare_options options;
    struct cli_number limit;
    struct span window;
    struct question flags; /* the command's, as they would be typed; "" for one with no value */
    bool hides_keys;       /* those that the globs leave out are in no answer */
    struct desk desk;
};

/* Borrows its arguments. The request has been read into `options`, but for its rids. Returns an
 * exit code; close it either way. */
int viewer_open(struct viewer *viewer, char **paths, size_t count, const struct run_inputs *inputs,
                struct compare_request *request, const logctl_compare_options *options);
void viewer_close(struct viewer *viewer);

/* Replaces `answer`, with {"error": REASON} after a failure. Any thread may ask. */
logctl_status viewer_ask(struct viewer *viewer, const char *topic, const struct question *question,
                         struct bytes *answer);

void answer_failure(struct bytes *answer, const char *reason);

/* Serves the page until a signal ends it. Port 0 is any that is free. Returns an exit code. */
int viewer_serve(struct viewer *viewer, uint16_t port);

/* Writes the page with the answers about a window of ticks inside. Returns an exit code. */
int viewer_record(struct viewer *viewer, const char *path, uint64_t megabytes);

#endif
