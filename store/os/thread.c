#include "thread.h"

#include <sched.h>
#include <signal.h>
#include <stdbool.h>

/* Linux may queue a new thread behind its creator for longer than a seek takes, with another core
 * idle. So it is created on one of the caller's other cores, and then given them all again. */
static bool start_elsewhere(pthread_t *thread, void *(*run)(void *), void *argument) {
    cpu_set_t cores;
    pthread_attr_t attributes;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || pthread_attr_init(&attributes) != 0) {
        return false;
    }
    cpu_set_t others = cores;
    CPU_CLR((size_t)sched_getcpu(), &others);
    bool started = CPU_COUNT(&others) > 0 &&
                   pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0 &&
                   pthread_create(thread, &attributes, run, argument) == 0;
    if (started) {
        pthread_setaffinity_np(*thread, sizeof cores, &cores);
    }
    pthread_attr_destroy(&attributes);
    return started;
}

int lc_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int error =
        start_elsewhere(thread, run, argument) ? 0 : pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return error;
}

static sigset_t size_signal_set(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    return set;
}

struct size_signal lc_size_signal_hold(void) {
    struct size_signal held;
    sigset_t set = size_signal_set();
    pthread_sigmask(SIG_BLOCK, &set, &held.callers_mask);
    return held;
}

void lc_size_signal_release(const struct size_signal *held) {
    sigset_t set = size_signal_set();
    sigtimedwait(&set, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &held->callers_mask, NULL);
}

size_t lc_core_count(void) {
    cpu_set_t cores;
    /* It fails only where there are more cores than the set holds. */
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : CPU_SETSIZE;
}
