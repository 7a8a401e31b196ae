/* One or two runs, and the answers that the page gets about them. docs/architecture.md lists the
 * questions. The server passes the answers on; a recorded page holds them. */
#ifndef CLI_VIEW_VIEWER_H
#define CLI_VIEW_VIEWER_H

#include "allocate.h"
#include "compare_options.h"
#include "desk.h"

enum { DESK_FRAMES_A, DESK_FRAMES_B, DESK_SERIES, DESK_COMPARISON, DESKS };

struct viewer {
    size_t run_count;
    const char *names[SIDES];
    logctl_log *logs[SIDES]; /* only ever duplicated */
    const struct compare_request *request;
    logctl_compare_options options; /* as the flags gave them */
    struct question adjustable;     /* the flags that the page may change, as it would send them */
    struct desk desks[DESKS];
    pthread_mutex_t text_lock; /* for show.h, which has one buffer, and for `damage` */
    char *damage[SIDES];       /* the first that was met, or NULL */
};

/* Reads the request, and borrows it and the paths. Returns an exit code; close it either way. */
int viewer_open(struct viewer *viewer, char **paths, size_t count, struct compare_request *request);
void viewer_close(struct viewer *viewer);

/* Appends the answer; any thread may ask. A failure appends nothing, and sets *reason, which was
 * NULL and is the caller's to free. */
logctl_status viewer_ask(struct viewer *viewer, const char *name, const struct question *question,
                         struct bytes *answer, char **reason);

/* The same, but a failure appends {"error": REASON}. */
logctl_status viewer_answer(struct viewer *viewer, const char *topic,
                            const struct question *question, struct bytes *answer);

/* Serves the page until a signal ends it. Port 0 is any that is free. Returns an exit code. */
int viewer_serve(struct viewer *viewer, uint16_t port);

/* Writes the page with a window of ticks inside. Returns an exit code. */
int viewer_record(struct viewer *viewer, const char *path, size_t most_bytes);

#endif
