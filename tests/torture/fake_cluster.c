/* Preloaded into a program, it puts it on one node of a cluster.
 *
 *   FAKE_NODE   a digit
 *   FAKE_DISK   "no-locks": Lustre without flock. "local-locks": only that node sees a lock.
 *               "caching": the same on NFS, where what was read stays until the file is opened
 * again FAKE_CLOCK  the seconds by which the node's date is wrong */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, MAX_PAGES = 1024, BOOT_BYTES = 36, NFS = 0x6969, LUSTRE = 0x0bd00bd0 };

static pthread_mutex_t caching = PTHREAD_MUTEX_INITIALIZER;
static struct page {
    ino64_t inode; /* 0 if it is unused */
    off64_t offset;
    ssize_t size;
    char data[PAGE_BYTES];
} pages[MAX_PAGES];

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool disk_is(const char *kind) {
    const char *text = getenv("FAKE_DISK");
    return text && strcmp(text, kind) == 0;
}

static ino64_t inode_of(int fd) {
    struct stat64 about;
    return fstat64(fd, &about) == 0 ? about.st_ino : 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int fstatfs64(int fd, struct statfs64 *about) {
    (void)fd;
    *about = (struct statfs64){.f_type = disk_is("caching") ? NFS : LUSTRE};
    return 0;
}

time_t time(time_t *result) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    now.tv_sec += setting("FAKE_CLOCK");
    return result ? *result = now.tv_sec : now.tv_sec;
}

int fcntl64(int fd, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (command == F_OFD_SETLK || command == F_OFD_GETLK) {
        if (disk_is("no-locks")) {
            errno = ENOSYS;
            return -1;
        }
        struct flock *lock = argument;
        lock->l_start = setting("FAKE_NODE");
        lock->l_len = 1;
    }
    return (int)syscall(SYS_fcntl, fd, command, argument);
}

int open64(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (strcmp(path, "/proc/sys/kernel/random/boot_id") == 0) {
        char boot[BOOT_BYTES];
        memset(boot, '0' + (int)setting("FAKE_NODE"), sizeof boot);
        const int fd = memfd_create("boot", MFD_CLOEXEC);
        return write(fd, boot, sizeof boot) == sizeof boot ? fd : -1;
    }
    const int fd = (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    const ino64_t inode = fd < 0 ? 0 : inode_of(fd);
    pthread_mutex_lock(&caching);
    for (size_t i = 0; i < MAX_PAGES; i++) {
        pages[i].inode = pages[i].inode == inode ? 0 : pages[i].inode;
    }
    pthread_mutex_unlock(&caching);
    return fd;
}

ssize_t pread64(int fd, void *data, size_t size, off64_t offset) {
    if (!disk_is("caching") || (syscall(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) != O_RDONLY) {
        return syscall(SYS_pread64, fd, data, size, offset);
    }
    const ino64_t inode = inode_of(fd);
    const off64_t skipped = offset % PAGE_BYTES;
    pthread_mutex_lock(&caching);
    struct page *page = &pages[(inode * 61 + (size_t)offset / PAGE_BYTES) % MAX_PAGES];
    if (page->inode != inode || page->offset != offset - skipped) {
        page->inode = inode;
        page->offset = offset - skipped;
        page->size = syscall(SYS_pread64, fd, page->data, PAGE_BYTES, page->offset);
    }
    const size_t left = page->size > skipped ? (size_t)(page->size - skipped) : 0;
    size = size < left ? size : left;
    memcpy(data, page->data + skipped, size);
    pthread_mutex_unlock(&caching);
    return (ssize_t)size;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
