/* A world of any size whose every tick is known beforehand, so that a test may write or check any.
 *
 * Its rows come and go, and are written in chunks and in an order that changes now and then. Each
 * velocity is noise. A position is noise too until tick `linked_from`, and then integrates its
 * velocity. */
#ifndef TESTS_SWARM_H
#define TESTS_SWARM_H

#include <logctl.h>

enum { SWARM_X, SWARM_VX, SWARM_Y, SWARM_VY, SWARM_KEYS };

typedef struct swarm {
    size_t rows, ticks;
    float *values; /* by tick, key and rid */
} swarm;

/* `rows` must be a power of two. Free `values` afterwards. */
swarm swarm_new(size_t rows, size_t ticks, uint64_t linked_from);
bool swarm_has(uint64_t tick, uint64_t rid);
float swarm_value(const swarm *s, uint64_t tick, logctl_key key, uint64_t rid);

/* Declares the keys, and writes the ticks from `from` up to `end`. Gives the first failure. */
logctl_status swarm_write(const swarm *s, logctl_writer *writer, uint64_t from, uint64_t end);

/* Whether the cursor has the rows of its tick, and the values of this key. */
bool swarm_matches(const swarm *s, logctl_cursor *cursor, logctl_key key);

#endif
