/* The clock, and the report of --timing. */
#ifndef ECOSIM_TIMING_H
#define ECOSIM_TIMING_H

#include <stddef.h>
#include <stdint.h>

uint64_t timing_now_ns(void);

/* Prints one line of JSON, and leaves `ns` sorted. `creatures` is summed over the ticks. */
void timing_report(uint64_t *ns, size_t ticks, uint64_t creatures);

#endif
