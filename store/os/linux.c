/* The part of os.h that unix.c leaves, on Linux. */
#include "large_pages.h"
#include "unix.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- Files ---------------------------------------------------------------------------------- */

int lc_os_sync(int fd) {
    return result_of(fdatasync(fd));
}

int lc_os_rename_new(const char *from, const char *to) {
#ifdef RENAME_NOREPLACE
    int error = result_of(renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE));
#else /* before glibc 2.28 */
    int error = ENOSYS;
#endif
    return error == EINVAL || error == ENOSYS ? lc_unix_rename_by_link(from, to) : error;
}

/* ---- The writer's lock ---------------------------------------------------------------------- */

#ifndef F_OFD_SETLK /* before glibc 2.20 */
enum { F_OFD_GETLK = 36, F_OFD_SETLK = 37 };
#endif

int lc_unix_take_lock(int fd) {
    int error = result_of(fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}));
    return error == EACCES ? EAGAIN : error;
}

void lc_unix_drop_lock(int fd) {
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
}

bool lc_os_is_locked(int fd) {
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* ---- Events --------------------------------------------------------------------------------- */

void lc_os_event_wait(struct os_event *event, uint32_t seen, uint64_t deadline) {
    int callers_errno = errno;
    struct timespec until = {(time_t)(deadline / 1000000000), (long)(deadline % 1000000000)};
    event->waiters++;
    syscall(SYS_futex, &event->count, FUTEX_WAIT_BITSET_PRIVATE, seen,
            deadline == OS_NEVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
    event->waiters--;
    errno = callers_errno;
}

void lc_os_event_signal(struct os_event *event) {
    event->count++;
    if (event->waiters > 0) {
        syscall(SYS_futex, &event->count, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    }
}

/* ---- Threads and memory --------------------------------------------------------------------- */

static cpu_set_t cores_at_start;

__attribute__((constructor)) static void remember_cores(void) {
    sched_getaffinity(0, sizeof cores_at_start, &cores_at_start);
}

/* An engine pins a thread to keep that core for it, so our threads must go elsewhere. They stay
 * within what the process was started with, as by taskset. Fails if there are too many cores to
 * list. */
static bool find_cores(cpu_set_t *cores) {
    cpu_set_t main_thread;
    if (sched_getaffinity(0, sizeof *cores, cores) != 0) {
        return false;
    }
    if (CPU_COUNT(cores) == 1 &&
        sched_getaffinity(getpid(), sizeof main_thread, &main_thread) == 0) {
        CPU_OR(cores, cores, &main_thread);
        CPU_OR(cores, cores, &cores_at_start);
    }
    return true;
}

/* Linux may queue a new thread behind its creator for longer than a seek takes, with another core
 * idle. So it is created on one of the caller's other cores, and then given them all again. */
static bool start_elsewhere(pthread_t *thread, void *(*run)(void *), void *argument) {
    cpu_set_t cores;
    pthread_attr_t attributes;
    if (!find_cores(&cores) || pthread_attr_init(&attributes) != 0) {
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

int lc_unix_create_thread(pthread_t *thread, const char *name, void *(*run)(void *),
                          void *argument) {
    int error =
        start_elsewhere(thread, run, argument) ? 0 : pthread_create(thread, NULL, run, argument);
    if (error == 0) {
        pthread_setname_np(*thread, name);
        /* A batch thread gets its fair share, but does not push the simulation aside on waking. */
        pthread_setschedparam(*thread, SCHED_BATCH, &(struct sched_param){0});
    }
    return error;
}

void lc_os_thread_join(struct os_thread *thread) {
    pthread_join(*(pthread_t *)thread, NULL);
}

size_t lc_os_core_count(void) {
    cpu_set_t cores;
    return find_cores(&cores) ? (size_t)CPU_COUNT(&cores) : CPU_SETSIZE;
}

/* Whole pages are named, so that a mapping is not split and realloc can still move it cheaply. */
void lc_os_prefer_large_pages(void *memory, size_t size) {
    size_t before = (uintptr_t)memory % (size_t)getpagesize();
    madvise((char *)memory - before, before + size, MADV_HUGEPAGE);
}

void *lc_os_allocate_large(size_t size) {
    size_t whole = (size + LARGE_PAGE - 1) / LARGE_PAGE * LARGE_PAGE;
    void *memory = aligned_alloc(LARGE_PAGE, whole);
    if (memory != NULL) { /* a last page that would be mostly empty stays small */
        lc_os_prefer_large_pages(memory, (size + LARGE_PAGE / 2) / LARGE_PAGE * LARGE_PAGE);
    }
    return memory;
}

void lc_os_fetch_pages(void *memory, size_t size) {
    enum { POPULATE_WRITE = 23, WORTH_A_CALL = 16 << 10 }; /* Linux before 5.14 refuses it */
    size_t before = (uintptr_t)memory % (size_t)getpagesize();
    if (size >= LARGE_PAGE) {
        lc_os_prefer_large_pages(memory, size);
    }
    if (size >= WORTH_A_CALL) {
        madvise((char *)memory - before, before + size, POPULATE_WRITE);
    }
}

void lc_os_discard_pages(void *memory, size_t size) {
    size_t page = (size_t)getpagesize();
    size_t before = (0 - (uintptr_t)memory) % page;
    if (size >= before + page) {
        madvise((char *)memory + before, (size - before) / page * page, MADV_DONTNEED);
    }
}

/* ---- Debuggers ------------------------------------------------------------------------------ */

bool lc_os_invite_debugger(uint64_t starter, uint64_t *process) {
    if (getauxval(AT_SECURE) != 0) {
        return false;
    }
    prctl(PR_SET_PTRACER, (unsigned long)starter); /* fails where no leave is needed */
    *process = (uint64_t)getpid();
    return true;
}
