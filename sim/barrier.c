#include "barrier.h"

#include "fatal.h"

void barrier_init(barrier *b, size_t parties) {
    *b = (barrier){.parties = parties};
    if (pthread_mutex_init(&b->lock, NULL) != 0 || pthread_cond_init(&b->round_ended, NULL) != 0) {
        die("cannot make a barrier: out of memory");
    }
}

void barrier_free(barrier *b) {
    pthread_cond_destroy(&b->round_ended);
    pthread_mutex_destroy(&b->lock);
}

uint64_t barrier_arrive(barrier *b) {
    pthread_mutex_lock(&b->lock);
    uint64_t earlier = b->arrivals++;
    pthread_mutex_unlock(&b->lock);
    if ((earlier + 1) % b->parties == 0) {
        pthread_cond_broadcast(&b->round_ended);
    }
    return earlier / b->parties;
}

void barrier_await(barrier *b, uint64_t round) {
    pthread_mutex_lock(&b->lock);
    while (b->arrivals / b->parties <= round) {
        pthread_cond_wait(&b->round_ended, &b->lock);
    }
    pthread_mutex_unlock(&b->lock);
}
