/* Records an input of append in a scratch log, a stretch at a time. It has a thread to keep its
 * place, which runs only while the caller waits. */
#ifndef CLI_RUN_READER_H
#define CLI_RUN_READER_H

#include "request.h"

#include <pthread.h>

struct run_reader {
    struct append_watch watch; /* first, for its callback */
    struct append_request request;
    struct bytes notes; /* append's messages */
    bool is_done, has_failed;

    bool pauses;          /* now and then, with its ticks stored: */
    uint64_t first_pause; /* at this tick, or if that is 0 after some bytes; then at longer spans */
    uint64_t tick;        /* the last that is recorded */
    uint64_t next_bytes;
    bool must_stop;

    bool has_thread, has_turn;
    pthread_t thread;
};

/* Fills in a zeroed reader. It borrows the paths, and `reading`, which holds what READING_OPTIONS
 * gave. Free the reader even after a failure, which is among its notes. */
bool run_reader_prepare(struct run_reader *reader, char **paths,
                        const struct append_request *reading, const char *log);

/* Lets it run to its next pause or to its end. It always pauses once its types are settled, and
 * they may then be changed. */
void run_reader_advance(struct run_reader *reader);

/* Ends the log where it is, but for an empty tick with the number of the input's last. */
void run_reader_stop(struct run_reader *reader);

/* Prints what append said of the input after settling its types, or all if it never did. */
void run_reader_tell(const struct run_reader *reader);

void run_reader_free(struct run_reader *reader);

#endif
