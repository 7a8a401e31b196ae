/* Bugs planted on purpose, for bisect to find. Each says on stderr what it did. */
#ifndef ECOSIM_FAULT_H
#define ECOSIM_FAULT_H

#include "schedule.h"

typedef enum fault_kind { NO_FAULT, ULP, ORDER, RACE, BLIP } fault_kind;

typedef struct fault {
    fault_kind kind;
    uint64_t tick;
    bool announced;
} fault;

/* Call these before and after a tick's systems. */
void fault_before(fault *f, world *w, scheduler *s);
void fault_after(fault *f, world *w);

#endif
