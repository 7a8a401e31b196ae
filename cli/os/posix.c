#include "system.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- What POSIX leaves to each system ------------------------------------------------------- */

#ifdef __APPLE__
#define LIBRARY_FILE "lib%s.%d.dylib"
#else
#define LIBRARY_FILE "lib%s.so.%d"
#endif

#if defined(__linux__) && defined(_GNU_SOURCE) /* not with -Dposix=true */
#include <malloc.h>
#include <sys/mman.h>

void system_deepen_pipe(int fd, int bytes) {
    fcntl(fd, F_SETPIPE_SZ, bytes);
}

void system_share_heap(void) {
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
#endif
}

/* The library asks for large pages itself for blocks of OWN_BYTES or more. */
void system_use_large_pages(void) {
#ifdef M_TOP_PAD
    enum { OWN_BYTES = 4 << 20, HEAP_BYTES = 64 << 20 };
    system_share_heap();
    mallopt(M_MMAP_THRESHOLD, OWN_BYTES);
    mallopt(M_TOP_PAD, HEAP_BYTES);
    char *start = sbrk(0);
    void *volatile grower = malloc(OWN_BYTES / 2);
    free(grower);
    start -= (uintptr_t)start % (size_t)getpagesize();
    madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
#endif
}
#else
void system_deepen_pipe(int fd, int bytes) {
    (void)fd;
    (void)bytes;
}

void system_share_heap(void) {
}

void system_use_large_pages(void) {
}
#endif

bool system_random(void *data, size_t size) {
    const int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC); /* glibc 2.17 has no getentropy */
    if (fd < 0) {
        return false;
    }
    const bool is_whole = read(fd, data, size) == (ssize_t)size;
    close(fd);
    return is_whole;
}

/* ---- The process ---------------------------------------------------------------------------- */

/* A file opened while descriptor 0, 1 or 2 is closed would get that number, and with it whatever is
 * meant for that stream. So each closed one is taken by something on which reading (for 0) or
 * writing (for 1 and 2) still fails. */
bool system_start(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 &&
            (fd == STDIN_FILENO ? open(system_null_device, O_WRONLY) : open("/", O_RDONLY)) != fd) {
            return false;
        }
    }
    return true;
}

void system_survive_failed_writes(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static void (*notice_interrupt)(void);
static const char *doomed_path;

/* A signal that the parent has set to be ignored stays so. */
static void handle_once(int number, void (*handler)(int)) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
        action = (struct sigaction){.sa_handler = handler, .sa_flags = SA_RESETHAND};
        sigaction(number, &action, NULL);
    }
}

static void give_notice(int number) {
    (void)number;
    notice_interrupt();
}

void system_catch_interrupt(void (*notice)(void)) {
    notice_interrupt = notice;
    handle_once(SIGINT, give_notice);
    handle_once(SIGTERM, give_notice);
}

static void remove_and_die(int number) {
    unlink(doomed_path);
    raise(number);
}

void system_remove_at_interrupt(const char *path) {
    doomed_path = path;
    handle_once(SIGHUP, remove_and_die);
    handle_once(SIGINT, remove_and_die);
    handle_once(SIGTERM, remove_and_die);
}

char **system_expand(char **words) {
    return words;
}

uint64_t system_address_limit(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                                : 0;
}

/* glibc reserves 8 MiB for each thread's stack, and 64 MiB for its heap. */
void system_spare_address_space(void) {
#if __GLIBC_MINOR__ >= 18 && defined(_GNU_SOURCE)
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
#endif
    system_share_heap();
}

void *system_allocate_aligned(size_t alignment, size_t size) {
    return aligned_alloc(alignment, size);
}

void system_free_aligned(void *memory) {
    free(memory);
}

void *system_library(const char *name, int version) {
    char file[PATH_BYTES];
    snprintf(file, sizeof file, LIBRARY_FILE, name, version);
    return dlopen(file, RTLD_LAZY);
}

void *system_function(void *library, const char *name) {
    return dlsym(library, name);
}

const char *system_library_problem(void) {
    return dlerror();
}

/* ---- Files ---------------------------------------------------------------------------------- */

const char system_null_device[] = "/dev/null";

static bool describe(const struct stat *status, struct system_file *file) {
    *file = (struct system_file){.kind = S_ISREG(status->st_mode)    ? FILE_REGULAR
                                         : S_ISDIR(status->st_mode)  ? FILE_FOLDER
                                         : S_ISFIFO(status->st_mode) ? FILE_PIPE
                                                                     : FILE_DEVICE,
                                 .size = status->st_size,
                                 .mode = status->st_mode & 0777,
                                 .device = status->st_dev,
                                 .number = status->st_ino};
#ifdef __APPLE__
    const struct timespec changed = status->st_ctimespec;
#else
    const struct timespec changed = status->st_ctim;
#endif
    file->changed_ns = changed.tv_sec * INT64_C(1000000000) + changed.tv_nsec;
    return true;
}

bool system_describe(int fd, struct system_file *file) {
    struct stat status;
    return fstat(fd, &status) == 0 && describe(&status, file);
}

bool system_describe_path(const char *path, struct system_file *file) {
    struct stat status;
    return stat(path, &status) == 0 && describe(&status, file);
}

size_t system_folder_size(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? (size_t)(slash - path) + 1 : 0;
}

char *system_real_path(const char *path) {
    return realpath(path, NULL);
}

const char *system_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder != NULL && *folder != '\0' ? folder : "/tmp";
}

int system_create_unique(char *path) {
    return mkstemp(path);
}

bool system_create_unique_folder(char *path) {
    return mkdtemp(path) != NULL;
}

void system_set_mode(int fd, unsigned mode) {
    fchmod(fd, (mode_t)mode);
}

bool system_replace(const char *from, const char *to) {
    return rename(from, to) == 0;
}

void system_discard(const char *path) {
    remove(path);
}

ptrdiff_t system_read_at(int fd, void *data, size_t size, int64_t offset) {
    return pread(fd, data, size, offset);
}

bool system_write(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(fd, (const char *)data + done, size - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

/* ---- Pipes and terminals -------------------------------------------------------------------- */

/* macOS's poll never reports that a named pipe's last writer has gone, so it serves only for the
 * descriptors that select cannot take. */
static int await_input(int fd, int timeout_ms) {
    if (fd >= FD_SETSIZE) {
        return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms);
    }
    fd_set watched;
    FD_ZERO(&watched);
    FD_SET(fd, &watched);
    struct timeval timeout = {timeout_ms / 1000, (suseconds_t)(timeout_ms % 1000) * 1000};
    return select(fd + 1, &watched, NULL, NULL, timeout_ms < 0 ? NULL : &timeout);
}

ptrdiff_t system_read_within(int fd, void *data, size_t size, int timeout_ms) {
    const int ready = await_input(fd, timeout_ms);
    if (ready == 0) {
        errno = EAGAIN;
    }
    return ready > 0 ? read(fd, data, size) : -1;
}

bool system_reader_has_gone(int fd) {
    struct pollfd pipe = {.fd = fd, .events = POLLOUT};
    return poll(&pipe, 1, 0) > 0 && (pipe.revents & (POLLERR | POLLHUP)) != 0;
}

bool system_is_terminal(int fd) {
    return isatty(fd) != 0;
}

int system_terminal_width(int fd) {
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}
