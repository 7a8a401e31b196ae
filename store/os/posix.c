/* The part of os.h that unix.c leaves, for macOS and the BSDs. Beyond POSIX, it needs only flock
 * and the number of processors, which they all have. So does Linux, where it is tested. */
#include "unix.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { MILLISECOND_NS = 1000000 };

/* ---- Files ---------------------------------------------------------------------------------- */

/* macOS's fsync stops at the drive's cache, but some of its filesystems can do no more. */
int lc_os_sync(int fd) {
#ifdef F_FULLFSYNC
    int error = result_of(fcntl(fd, F_FULLFSYNC));
    if (error != ENOTSUP && error != EINVAL && error != ENOTTY) {
        return error;
    }
#endif
    return result_of(fsync(fd));
}

int lc_os_rename_new(const char *from, const char *to) {
    return lc_unix_rename_by_link(from, to);
}

/* ---- The writer's lock ---------------------------------------------------------------------- */

/* POSIX's own locks would not do: they do not exclude a second writer in the same process, and they
 * end when it closes any descriptor of the file. But flock cannot be tested without being taken.
 * So a reader takes it shared for an instant, and a writer waits up to a second for that. */

enum { LOCK_TRIES = 1000 };

/* Elsewhere flock and fcntl see each other's locks, but on Linux they do not. So there this file
 * also takes and tests linux.c's lock. glibc hides the numbers of F_OFD_GETLK and F_OFD_SETLK. */
enum { OFD_GET_LOCK = 36, OFD_SET_LOCK = 37 };

#ifdef __linux__
enum { IS_LINUX = true };
#else
enum { IS_LINUX = false };
#endif

static int set_linux_lock(int fd, short type) {
    int error = IS_LINUX ? result_of(fcntl(fd, OFD_SET_LOCK, &(struct flock){.l_type = type})) : 0;
    return error == EACCES ? EAGAIN : error;
}

static bool has_linux_writer(int fd) {
    struct flock lock = {.l_type = F_RDLCK};
    return IS_LINUX && fcntl(fd, OFD_GET_LOCK, &lock) == 0 && lock.l_type != F_UNLCK;
}

void lc_unix_drop_lock(int fd) {
    set_linux_lock(fd, F_UNLCK);
    flock(fd, LOCK_UN);
}

static bool has_writer(int fd) {
    if (flock(fd, LOCK_SH | LOCK_NB) != 0) {
        return errno == EWOULDBLOCK;
    }
    flock(fd, LOCK_UN);
    return false;
}

static int take_flock(int fd) {
    for (int tries = 1;; tries++) {
        int error = result_of(flock(fd, LOCK_EX | LOCK_NB));
        if (error != EWOULDBLOCK || tries == LOCK_TRIES || has_writer(fd)) {
            return error;
        }
        poll(NULL, 0, 1);
    }
}

int lc_unix_take_lock(int fd) {
    int error = take_flock(fd);
    error = error != 0 ? error : set_linux_lock(fd, F_WRLCK);
    if (error != 0) {
        flock(fd, LOCK_UN);
    }
    return error;
}

/* Through the writer's own descriptor, the test would replace its lock. */
bool lc_os_is_locked(int fd) {
    return !lc_unix_holds_lock(fd) && (has_writer(fd) || has_linux_writer(fd));
}

/* ---- Events --------------------------------------------------------------------------------- */

/* A signal handler may not use a condition variable, and macOS has no semaphore with a timeout. So
 * a waiter borrows a bell, which is a pipe, and sleeps until a byte is written to it. The bells are
 * made as the library starts threads, and closed when the last has been joined. A waiter that finds
 * none free takes naps instead. */

enum { MAX_BELLS = 32, BELLS_FOR_CALLERS = 2, SHORTEST_NAP_NS = 50000, LONGEST_NAP_NS = 20000000 };

static struct os_event no_event;

static struct bell {
    struct os_event *_Atomic awaited; /* NULL without a pipe, and &no_event while it is free */
    int ends[2];
} bells[MAX_BELLS];

static _Atomic unsigned ringers; /* no pipe is closed while someone may be writing to it */

/* Guards the count, and the making and closing of pipes. */
static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static size_t thread_count;

static bool borrow(struct bell *bell, struct os_event *event) {
    struct os_event *expected = &no_event;
    return bell->awaited == expected &&
           atomic_compare_exchange_strong(&bell->awaited, &expected, event);
}

static int make_bell(void *context) {
    struct bell *bell = context;
    if (pipe(bell->ends) != 0) {
        return errno;
    }
    for (int end = 0; end < 2; end++) {
        fcntl(bell->ends[end], F_SETFD, FD_CLOEXEC);
        fcntl(bell->ends[end], F_SETFL, O_NONBLOCK);
    }
    bell->awaited = &no_event;
    return 0;
}

static void close_pipe(const struct bell *bell) {
    close(bell->ends[0]);
    close(bell->ends[1]);
}

static void close_free_bells(void) {
    for (struct bell *bell = bells; bell < bells + MAX_BELLS; bell++) {
        if (borrow(bell, NULL)) {
            while (ringers > 0) {
                sched_yield();
            }
            close_pipe(bell);
        }
    }
}

/* A child has none of the threads, and must not take the bytes meant for its parent's. */
static void after_fork_in_child(void) {
    for (struct bell *bell = bells; bell < bells + MAX_BELLS; bell++) {
        if (atomic_exchange(&bell->awaited, NULL) != NULL) {
            close_pipe(bell);
        }
    }
    pthread_mutex_init(&threads_lock, NULL);
    thread_count = 0;
    ringers = 0;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

static void count_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&threads_lock);
    thread_count++;
    for (size_t i = 0; i < MAX_BELLS && i < thread_count + BELLS_FOR_CALLERS; i++) {
        if (bells[i].awaited == NULL) {
            (void)lc_os_open_above_standard(make_bell, &bells[i]);
        }
    }
    pthread_mutex_unlock(&threads_lock);
}

static void uncount_thread(void) {
    pthread_mutex_lock(&threads_lock);
    if (--thread_count == 0) {
        close_free_bells();
    }
    pthread_mutex_unlock(&threads_lock);
}

static uint64_t time_until(uint64_t deadline, uint64_t most) {
    uint64_t now = lc_os_now_ns();
    return deadline <= now ? 0 : deadline - now < most ? deadline - now : most;
}

static void listen_to(const struct bell *bell, uint64_t deadline) {
    uint64_t left = time_until(deadline, (uint64_t)INT_MAX * MILLISECOND_NS);
    int timeout = deadline == OS_NEVER ? -1 : (int)((left + MILLISECOND_NS - 1) / MILLISECOND_NS);
    char rings[256];
    if (poll(&(struct pollfd){.fd = bell->ends[0], .events = POLLIN}, 1, timeout) > 0) {
        (void)!read(bell->ends[0], rings, sizeof rings);
    }
}

/* Each nap is twice the last, so a short wait ends promptly and a long one costs little. */
static void take_naps(const struct os_event *event, uint32_t seen, uint64_t deadline) {
    for (uint64_t nap = SHORTEST_NAP_NS; event->count == seen && nap > 0;
         nap = time_until(deadline, nap < LONGEST_NAP_NS / 2 ? 2 * nap : LONGEST_NAP_NS)) {
        nanosleep(&(struct timespec){.tv_nsec = (long)nap}, NULL);
    }
}

void lc_os_event_wait(struct os_event *event, uint32_t seen, uint64_t deadline) {
    int callers_errno = errno;
    struct bell *bell = bells;
    while (bell < bells + MAX_BELLS && !borrow(bell, event)) {
        bell++;
    }
    if (bell < bells + MAX_BELLS) {
        event->waiters++;
        if (event->count == seen) {
            listen_to(bell, deadline);
        }
        event->waiters--;
        bell->awaited = &no_event;
    } else {
        take_naps(event, seen, deadline);
    }
    errno = callers_errno;
}

void lc_os_event_signal(struct os_event *event) {
    event->count++;
    if (event->waiters == 0) {
        return;
    }
    int callers_errno = errno;
    ringers++;
    for (const struct bell *bell = bells; bell < bells + MAX_BELLS; bell++) {
        if (bell->awaited == event) {
            (void)!write(bell->ends[1], "", 1); /* a full pipe has rung already */
        }
    }
    ringers--;
    errno = callers_errno;
}

/* ---- Threads and memory --------------------------------------------------------------------- */

/* As on Linux. macOS would give a sixteenth of it. */
enum { STACK_BYTES = 8 << 20 };

/* POSIX has no way to name a thread or to choose its cores. */
int lc_unix_create_thread(pthread_t *thread, const char *name, void *(*run)(void *),
                          void *argument) {
    (void)name;
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error != 0) {
        return error;
    }
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    count_thread();
    error = pthread_create(thread, &attributes, run, argument);
    if (error != 0) {
        uncount_thread();
    }
    pthread_attr_destroy(&attributes);
    return error;
}

void lc_os_thread_join(struct os_thread *thread) {
    pthread_join(*(pthread_t *)thread, NULL);
    uncount_thread();
}

size_t lc_os_core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

bool lc_os_invite_debugger(uint64_t starter, uint64_t *process) {
    (void)starter;
    (void)process;
    return false;
}
