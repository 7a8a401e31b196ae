/* A barrier at which arriving and waiting are two calls. macOS has neither pthread_barrier_t nor
 * unnamed semaphores, and this does for both. */
#ifndef ECOSIM_BARRIER_H
#define ECOSIM_BARRIER_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

typedef struct barrier {
    pthread_mutex_t lock;
    pthread_cond_t round_ended;
    uint64_t parties, arrivals;
} barrier;

/* A round ends at every `parties`th arrival. The first round is 0. */
void barrier_init(barrier *b, size_t parties);
void barrier_free(barrier *b);

/* Gives the round that it arrived in. */
uint64_t barrier_arrive(barrier *b);

/* Waits until that round has ended. */
void barrier_await(barrier *b, uint64_t round);

#endif
