/* Each call must keep its plain name here, with the large-file name as an alias. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include "inject.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#ifdef __SANITIZE_ADDRESS__
#define REAL(name) __interceptor_##name
#else
#define REAL(name) __libc_##name
#endif
void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *block, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);
void REAL(free)(void *block);

/* The sanitizers allocate before they can check anything. */
#define EARLY __attribute__((no_sanitize("address", "undefined")))
#define ALSO(name, other) extern __typeof__(name)(other) __attribute__((alias(#name)))

enum { MAX_BLOCKS = 1 << 16 };

static bool armed;
static fault plan;
static disk_listener listen;
static atomic_long calls;
static atomic_int synced_fd = -1;
static _Thread_local bool exempt; /* the C library keeps what it allocates for a thread */

static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks[MAX_BLOCKS];
static size_t block_count;

void inject_begin(fault planned, disk_listener listener) {
    plan = planned;
    listen = listener;
    calls = 0;
    block_count = 0;
    armed = true;
}

size_t inject_end(void) {
    armed = false;
    return block_count;
}

bool inject_has_fired(void) {
    return calls > plan.at;
}

EARLY static bool fails(call_kind kind) {
    if (!armed || exempt || kind != plan.kind) {
        return false;
    }
    long number = calls++;
    if (number < plan.at || (number > plan.at && !plan.lasting)) {
        return false;
    }
    errno = plan.error;
    return true;
}

/* ---- Memory ---- */

EARLY static void *remember(void *block) {
    if (armed && !exempt && block != NULL) {
        pthread_mutex_lock(&blocks_lock);
        if (block_count == MAX_BLOCKS) {
            abort();
        }
        blocks[block_count++] = block;
        pthread_mutex_unlock(&blocks_lock);
    }
    return block;
}

EARLY static void forget(const void *block) {
    if (armed && block != NULL) {
        pthread_mutex_lock(&blocks_lock);
        for (size_t i = block_count; i-- > 0;) {
            if (blocks[i] == block) {
                blocks[i] = blocks[--block_count];
                break;
            }
        }
        pthread_mutex_unlock(&blocks_lock);
    }
}

EARLY void *malloc(size_t size) {
    return fails(CALL_ALLOCATE) ? NULL : remember(REAL(malloc)(size));
}

EARLY void *calloc(size_t count, size_t size) {
    return fails(CALL_ALLOCATE) ? NULL : remember(REAL(calloc)(count, size));
}

EARLY void *realloc(void *block, size_t size) {
    if (fails(CALL_ALLOCATE)) {
        return NULL;
    }
    forget(block);
    return remember(REAL(realloc)(block, size));
}

EARLY void *aligned_alloc(size_t alignment, size_t size) {
    return fails(CALL_ALLOCATE) ? NULL : remember(REAL(memalign)(alignment, size));
}

EARLY void free(void *block) {
    forget(block);
    REAL(free)(block);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset);
EARLY void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    long mapped =
        fails(CALL_ALLOCATE) ? -1 : syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    return (void *)mapped; // NOLINT(performance-no-int-to-ptr)
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
    if (fails(CALL_ALLOCATE)) {
        return EAGAIN;
    }
    exempt = true;
    __typeof__(pthread_create) *real = dlsym(RTLD_NEXT, "pthread_create");
    int error = real(thread, attributes, run, argument);
    exempt = false;
    return error;
}

/* ASan calls this as each thread starts, and aborts if it cannot allocate. */
EARLY int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
    exempt = true;
    int (*real)(pthread_t, pthread_attr_t *) = dlsym(RTLD_NEXT, "pthread_getattr_np");
    int error = real(thread, attributes);
    exempt = false;
    return error;
}

/* ---- Files ---- */

static void tell(disk_event_kind kind, size_t offset, const void *data, size_t size) {
    if (armed && listen != NULL) {
        exempt = true;
        listen(kind, offset, data, size);
        exempt = false;
    }
}

static bool is_cut_short(void) {
    return plan.partial && calls == plan.at + 1;
}

static ssize_t write_at(int fd, const void *data, size_t size, off_t offset) {
    tell(fd == synced_fd ? DISK_SYNCED_WRITE : DISK_WRITE, (size_t)offset, data, size);
    return syscall(SYS_pwrite64, fd, data, size, offset);
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset) {
    if (!fails(CALL_WRITE)) {
        return write_at(fd, data, size, offset);
    }
    /* A disk fills between blocks, so a write within one is all or nothing. */
    return is_cut_short() && size > 4096 ? write_at(fd, data, 4096, offset) : -1;
}
ALSO(pwrite, pwrite64);

/* LMDB seeks before each of these, so the file's position need not move. */
ssize_t writev(int fd, const struct iovec *parts, int count) {
    if (fails(CALL_WRITE)) {
        if (!is_cut_short()) {
            return -1;
        }
        count = (count + 1) / 2;
    }
    off_t start = lseek(fd, 0, SEEK_CUR);
    ssize_t done = 0;
    for (int i = 0; i < count; i++) {
        ssize_t written = write_at(fd, parts[i].iov_base, parts[i].iov_len, start + done);
        if (written < 0) {
            return done > 0 ? done : -1;
        }
        done += written;
    }
    return done;
}

ssize_t pread(int fd, void *data, size_t size, off_t offset) {
    return fails(CALL_READ) ? -1 : syscall(SYS_pread64, fd, data, size, offset);
}
ALSO(pread, pread64);

int fsync(int fd) {
    struct stat about;
    if (fails(CALL_SYNC) || fstat(fd, &about) != 0) {
        return -1;
    }
    tell(S_ISDIR(about.st_mode) ? DISK_FOLDER_SYNC : DISK_SYNC, 0, "", 0);
    return 0;
}
ALSO(fsync, fdatasync);

int open(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
    va_end(arguments);
    if (fails(CALL_NAME)) {
        return -1;
    }
    int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags & ~O_DSYNC, mode);
    if (flags & O_DSYNC) {
        synced_fd = fd;
    } else if (fd == synced_fd) {
        synced_fd = -1;
    }
    return fd;
}
ALSO(open, open64);

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    if (fails(CALL_NAME)) {
        return -1;
    }
    tell(DISK_RENAME, 0, "", 0);
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

/* The plain POSIX build renames with this. */
int link(const char *from, const char *to) {
    if (fails(CALL_NAME)) {
        return -1;
    }
    tell(DISK_RENAME, 0, "", 0);
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
