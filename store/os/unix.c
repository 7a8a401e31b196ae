#include "unix.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int lc_os_errno(int code) {
    return code;
}

bool lc_os_is_out_of_room(int error) {
    return error == ENOSPC || error == EDQUOT || error == EFBIG;
}

/* ---- Descriptors and forks ------------------------------------------------------------------ */

/* Guards the list of held locks, and the placeholders on descriptors 0 to 2. */
static pthread_mutex_t descriptors = PTHREAD_MUTEX_INITIALIZER;
static struct os_lock *held_locks;

static void before_fork(void) {
    pthread_mutex_lock(&descriptors);
}

static void release_descriptors(void) {
    pthread_mutex_unlock(&descriptors);
}

/* A lock lasts as long as any copy of its descriptor, so a child gives its copies up at once. */
static void after_fork_in_child(void) {
    for (; held_locks != NULL; held_locks = held_locks->next) {
        close(held_locks->fd);
        held_locks->held = false;
    }
    release_descriptors();
}

static void watch_forks(void) {
    pthread_atfork(before_fork, release_descriptors, after_fork_in_child);
}

static void hold_descriptors(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&descriptors);
}

int lc_os_open_above_standard(int (*open_files)(void *), void *context) {
    int placeholders[STANDARD_DESCRIPTORS];
    int count = 0;
    int error = 0;
    hold_descriptors();
    for (int fd = 0; fd < STANDARD_DESCRIPTORS && error == 0; fd++) {
        if (fcntl(fd, F_GETFD) < 0) { /* writing to a placeholder fails, as it did before */
            placeholders[count] = open("/", O_RDONLY | O_CLOEXEC);
            error = result_of(placeholders[count]);
            count += error == 0;
        }
    }
    error = error != 0 ? error : open_files(context);
    while (count > 0) {
        close(placeholders[--count]);
    }
    release_descriptors();
    return error;
}

/* ---- Files ---------------------------------------------------------------------------------- */

struct open_request {
    const char *path;
    int flags;
    int fd;
};

static int open_requested(void *context) {
    struct open_request *request = context;
    request->fd = open(request->path, request->flags, 0666);
    return result_of(request->fd);
}

int lc_os_open(const char *path, enum os_access access, int *fd) {
    static const int flags[] = {[OS_READ] = O_RDONLY,
                                [OS_WRITE] = O_RDWR,
                                [OS_CREATE] = O_RDWR | O_CREAT | O_NOFOLLOW,
                                [OS_CREATE_NEW] = O_RDWR | O_CREAT | O_EXCL};
    /* Without O_NONBLOCK, opening a named pipe would hang. */
    struct open_request request = {path, flags[access] | O_CLOEXEC | O_NONBLOCK, -1};
    int error = lc_os_open_above_standard(open_requested, &request);
    *fd = request.fd;
    return error;
}

int lc_os_duplicate(int fd, int *copy) {
    *copy = fcntl(fd, F_DUPFD_CLOEXEC, STANDARD_DESCRIPTORS);
    return result_of(*copy);
}

void lc_os_close(int fd) {
    close(fd);
}

static int describe(int returned, const struct stat *about, struct os_file_info *info) {
    *info = (struct os_file_info){0};
    if (returned == 0) {
        *info =
            (struct os_file_info){(uint64_t)about->st_size, about->st_nlink,
                                  (uint64_t)about->st_dev, about->st_ino, S_ISREG(about->st_mode)};
    }
    return result_of(returned);
}

int lc_os_describe(int fd, struct os_file_info *info) {
    struct stat about;
    return describe(fstat(fd, &about), &about, info);
}

int lc_os_describe_path(const char *path, struct os_file_info *info) {
    struct stat about;
    return describe(lstat(path, &about), &about, info);
}

int lc_os_adopt(intptr_t handle, struct os_file_info *info) {
    fcntl((int)handle, F_SETFD, FD_CLOEXEC);
    return lc_os_describe((int)handle, info);
}

int lc_os_read_at(int fd, void *data, size_t size, uint64_t offset, size_t *got) {
    for (*got = 0; *got < size && offset <= INT64_MAX / 2;) {
        ssize_t count = pread(fd, (char *)data + *got, size - *got, (off_t)(offset + *got));
        if (count == 0 || (count < 0 && errno != EINTR)) {
            return result_of(count);
        }
        *got += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

int lc_os_write_at(int fd, const void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) {
            return errno;
        }
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

int lc_os_write(int fd, const void *data, size_t size) {
#ifdef F_SETNOSIGPIPE
    /* macOS signals the process, so it is not enough that this thread blocks the signal. */
    fcntl(fd, F_SETNOSIGPIPE, 1);
#endif
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)data + done, size - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

int lc_os_resize(int fd, uint64_t size) {
    return result_of(ftruncate(fd, (off_t)size));
}

/* The second way is for filesystems such as exFAT, which have no links. It is not atomic, but the
 * caller's lock on `from` keeps out every other logctl. */
int lc_unix_rename_by_link(const char *from, const char *to) {
    int error = result_of(link(from, to));
    bool has_no_links = error == EPERM || error == ENOSYS || error == EOPNOTSUPP;
    if (!has_no_links && error != ENOTSUP) { /* on macOS, that is another number */
        return error != 0 ? error : result_of(unlink(from));
    }
    struct os_file_info existing;
    return lc_os_describe_path(to, &existing) == 0 ? EEXIST : result_of(rename(from, to));
}

int lc_os_rename_over(const char *from, const char *to) {
    return result_of(rename(from, to));
}

int lc_os_real_path(const char *path, char real[OS_PATH_BYTES]) {
    _Static_assert(PATH_MAX <= OS_PATH_BYTES, "realpath has room");
    if (realpath(path, real) != NULL) {
        return 0;
    }
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    if (errno != ENOENT || realpath(dirname(copy), real) == NULL) {
        return errno;
    }
    size_t used = strlen(real);
    snprintf(copy, sizeof copy, "%s", path);
    int added = snprintf(real + used, OS_PATH_BYTES - used, "/%s", basename(copy));
    return used + (size_t)added < OS_PATH_BYTES ? 0 : ENAMETOOLONG;
}

int lc_os_list_folder(const char *path, void (*visit)(void *context, const char *name),
                      void *context) {
    DIR *folder = opendir(path);
    if (folder == NULL) {
        return errno;
    }
    for (const struct dirent *entry; errno = 0, visit != NULL && (entry = readdir(folder));) {
        visit(context, entry->d_name);
    }
    const int error = errno;
    closedir(folder);
    return error;
}

int lc_os_copy_permissions(int from, int to) {
    struct stat old;
    struct stat new;
    if (fstat(from, &old) != 0 || fstat(to, &new) != 0) {
        return errno;
    }
    /* Some filesystems give every file one mode, and refuse to set it. */
    return old.st_mode == new.st_mode ? 0 : result_of(fchmod(to, old.st_mode & 0777));
}

int lc_os_sync_name(const char *path) {
    char copy[PATH_MAX];
    int folder;
    snprintf(copy, sizeof copy, "%s", path);
    int error = lc_os_open(dirname(copy), OS_READ, &folder);
    if (error == 0) {
        error = result_of(fsync(folder));
        close(folder);
    }
    /* Some folders may not be read, and some filesystems cannot sync one. */
    return error == EACCES || error == EINVAL ? 0 : error;
}

void lc_os_remove(const char *path) {
    unlink(path);
}

void lc_os_survive_size_limit(bool survive) {
    static _Thread_local sigset_t callers_mask;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    if (survive) {
        pthread_sigmask(SIG_BLOCK, &set, &callers_mask);
    } else {
        sigset_t pending;
        if (sigpending(&pending) == 0 && sigismember(&pending, SIGXFSZ)) {
            sigwait(&set, &(int){0});
        }
        pthread_sigmask(SIG_SETMASK, &callers_mask, NULL);
    }
}

/* ---- The writer's lock ---------------------------------------------------------------------- */

int lc_os_lock(int fd, struct os_lock *lock) {
    bool is_shared = lc_os_is_shared(fd);
    hold_descriptors();
    int error = lc_unix_take_lock(fd);
    error = is_shared && error != EAGAIN ? 0 : error;
    if (error == 0) {
        *lock = (struct os_lock){.held = true, .fd = fd, .next = held_locks};
        held_locks = lock;
    }
    release_descriptors();
    return error;
}

void lc_os_unlock(struct os_lock *lock) {
    if (!lock->held) {
        return;
    }
    hold_descriptors();
    struct os_lock **link = &held_locks;
    while (*link != lock) {
        link = &(*link)->next;
    }
    *link = lock->next;
    lock->held = false;
    lc_unix_drop_lock(lock->fd);
    release_descriptors();
}

bool lc_unix_holds_lock(int fd) {
    hold_descriptors();
    const struct os_lock *lock = held_locks;
    while (lock != NULL && lock->fd != fd) {
        lock = lock->next;
    }
    release_descriptors();
    return lock != NULL;
}

/* ---- Threads and clocks --------------------------------------------------------------------- */

_Static_assert(sizeof(pthread_t) <= sizeof(struct os_thread) &&
                   sizeof(pthread_mutex_t) <= sizeof(struct os_mutex),
               "os.h leaves room for the system's types");

int lc_os_thread_start(struct os_thread *thread, const char *name, void *(*run)(void *),
                       void *argument) {
    sigset_t all;
    sigset_t old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int error = lc_unix_create_thread((pthread_t *)thread, name, run, argument);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    return error;
}

void lc_os_mutex_init(struct os_mutex *mutex) {
    pthread_mutex_init((pthread_mutex_t *)mutex, NULL);
}

void lc_os_mutex_lock(struct os_mutex *mutex) {
    pthread_mutex_lock((pthread_mutex_t *)mutex);
}

void lc_os_mutex_unlock(struct os_mutex *mutex) {
    pthread_mutex_unlock((pthread_mutex_t *)mutex);
}

void lc_os_mutex_free(struct os_mutex *mutex) {
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}

uint64_t lc_os_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void lc_os_describe_c_library(char *text, size_t size) {
    text[0] = '\0';
#if defined(__APPLE__)
    snprintf(text, size, "libSystem");
#elif defined(_CS_GNU_LIBC_VERSION)
    (void)confstr(_CS_GNU_LIBC_VERSION, text, size);
#else
    (void)size;
#endif
}
