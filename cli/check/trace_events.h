/* What a traced run reports about one cell, and the stores that are read from that.
 *
 * The request is the variable LOGCTL_TRACE, with commas between: the check's process; the tick from
 * which to watch; the guilty tick; a hint's size, or 0, and the hint; the rid as a number; and in
 * hex the rid as a string, the key, the guilty phase and a folder.
 *
 * A writer leaves the file "linked" in the folder. Once it has something to watch, it makes a file
 * of events, named 0, 1, 2... It and its tracer append lines to that. Values are bits, in decimal.
 * A place is 0 or 1 for an address of the logctl_watch, or one of the two below.
 *
 *   from the writer
 *     attach PROCESS FUNCTION WATCH   first: it waits for gdb, and then calls FUNCTION as a tracer
 *     own                             first: a binding has set a tracer
 *     recorded PLACE VALUE HINT       with the hint, a next run watches there
 *     phase IS_GUILTY, tick TICK      one has ended
 *     restart                         it has started again, or rewound
 *     done
 *   from the tracer
 *     caller                          it has been called; frames follow
 *     temporary                       nothing of the program's holds what was just recorded
 *     holds PLACE VALUE               it begins to watch there
 *     read PLACE                      the program has read it; at least the first time after a
 * store store PLACE VALUE BY_ALLOCATOR  frames follow frame LINE FUNCTION<tab>FILE    the program's
 * own, from the innermost; the line may be 0 failed MESSAGE
 */
#ifndef CLI_TRACE_EVENTS_H
#define CLI_TRACE_EVENTS_H

#include "check.h"

#define APPEND(array, count, capacity, item)                                                       \
    (RESERVE(array, capacity, (count) + 1), (array)[(count)++] = (item))

enum { PLACE_UNWATCHED = 2, PLACE_BY_VALUE = 3 };

struct trace_frame {
    uint64_t line;
    const char *function, *file;
};

struct trace_event {
    const char *kind;
    uint64_t numbers[3];
    size_t first_frame, frame_count;
};

/* The values that the cell took in turn. */
struct trace_history {
    uint64_t initial;
    const struct trace_event *allocation; /* that gave it that value, or NULL */
    const struct trace_event **stores;
    size_t count, capacity;
};

enum trace_outcome {
    TRACE_NOT_RECORDED,
    TRACE_BY_VALUE,
    TRACE_TEMPORARY,
    TRACE_UNWATCHED,
    TRACE_WATCHED
};

struct trace_side {
    char *text; /* of the file, which all else points into */
    struct trace_event *events;
    struct trace_frame *frames;
    size_t event_count, event_capacity, frame_count, frame_capacity;
    bool has_own_tracer;
    const char *failure;

    enum trace_outcome outcome;
    const struct trace_event
        *recording;               /* the last in the guilty phase, with its caller's frames */
    struct trace_history history; /* from the last recording before that phase */
    bool is_new;                  /* there was no such recording */
    bool is_state; /* the program reads or keeps that memory, so it is no copy made for the log */
};

static inline uint64_t event_value(const struct trace_event *event) {
    return event->numbers[1];
}

/* The guilty phase is the one of that `occurrence` in the tick, or all of the tick if that is 0. */
void trace_side_read(struct trace_side *side, const char *path, uint64_t tick, size_t occurrence);
void trace_side_free(struct trace_side *side);

#endif
