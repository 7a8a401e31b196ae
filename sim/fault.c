#include "fault.h"

#include "systems.h"

#include <inttypes.h>
#include <stdio.h>

static void announce(fault *f, const world *w, const char *name, const char *what, uint64_t rid) {
    fprintf(stderr, "ecosim: planted %s at tick %" PRIu64 ": %s", name, w->tick, what);
    if (rid != NOBODY) {
        fprintf(stderr, ", rid %" PRIu64, rid);
    }
    fputc('\n', stderr);
    f->announced = true;
}

void fault_before(fault *f, world *w, scheduler *s) {
    w->must_nudge = f->kind == ULP && w->tick == f->tick;
    w->racy_cleanup = f->kind == RACE && w->tick >= f->tick;
    if (f->kind == ORDER && w->tick >= f->tick && !f->announced) {
        schedule_swap(s, MOTION, NEXT_EVENT);
        announce(f, w, "order", "next_event runs before motion from here on", NOBODY);
    }
    if (f->kind == BLIP && w->tick == f->tick) {
        w->miscount = 1;
        announce(f, w, "blip", "population.creatures is one too many", 0);
    } else {
        w->miscount = 0;
    }
}

void fault_after(fault *f, world *w) {
    if (f->kind == ULP && f->tick == 0 && w->tick == 0) { /* in which no system runs */
        w->must_nudge = true;
        systems_nudge(w);
    }
    if (f->kind == ULP && w->tick == f->tick && !w->must_nudge) {
        announce(f, w, "ulp", "creature.energy is one ULP too high", w->nudged);
    }
    size_t removals = w->tables[DEAD].count + w->tables[BORN].count / 2;
    if (w->racy_cleanup && removals > 1 && !f->announced) {
        announce(f, w, "race", "cleanup takes removals last first from here on", NOBODY);
    }
}
