/* The writer's part in `logctl check --trace`. It says where one cell is copied from, so that a
 * tracer can watch that memory. cli/check/trace_events.h describes the request and the events. */
#ifndef STORE_TRACING_H
#define STORE_TRACING_H

#include "writer.h"

/* Sets writer->tracing if the environment asks for it. No other call here is made otherwise. */
logctl_status lc_trace_open(struct writer *writer);
void lc_trace_close(struct writer *writer);

/* These go around a write of columns, whose reads are not the program's own. */
COLD void lc_trace_begin_copy(logctl_writer *lane);
COLD void lc_trace_end_copy(logctl_writer *lane);

/* A column of the lane's latest rows has been copied from `values`. */
COLD void lc_trace_column(logctl_writer *lane, logctl_key key, const char *values, ptrdiff_t stride,
                          const uint8_t *mask);

/* One cell has been given by value. */
COLD void lc_trace_cell(logctl_writer *lane, logctl_key key, uint64_t rid, uint64_t bits);

COLD void lc_trace_phase(struct writer *writer, const char *name);
COLD void lc_trace_tick(struct writer *writer);

/* The writer has started, or has dropped its unfinished tick and perhaps others. */
COLD void lc_trace_restart(struct writer *writer);

#endif
