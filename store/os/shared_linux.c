/* The part of os.h that is about disks which other machines share, on Linux. */
#include "unix.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

static bool is_remote(uint32_t magic) {
    static const uint32_t remote[] = {
        0x6969,                             /* NFS */
        0x0bd00bd0,                         /* Lustre */
        0x47504653,                         /* GPFS */
        0x19830326,                         /* BeeGFS */
        0x00c36400,                         /* Ceph */
        0xaad7aaea,                         /* PanFS */
        0x5346414f, 0x6b414653,             /* AFS */
        0x517b,     0xff534d42, 0xfe534d42, /* SMB */
        0x01021997,                         /* 9P */
    };
    bool found = false;
    for (size_t i = 0; i < sizeof remote / sizeof *remote; i++) {
        found |= magic == remote[i];
    }
    return found;
}

bool lc_os_is_shared(int fd) {
    struct statfs about;
    return ((fstatfs(fd, &about) == 0 && is_remote((uint32_t)about.f_type)) ||
            fcntl(fd, F_OFD_GETLK, &(struct flock){.l_type = F_RDLCK}) != 0) &&
           !lc_unix_holds_lock(fd);
}

static int find_path(int fd, char path[OS_PATH_BYTES]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t size = readlink(link, path, OS_PATH_BYTES - 1);
    path[size < 0 ? 0 : size] = '\0';
    return result_of(size);
}

/* NFS asks its server about a file or folder when it is opened, and otherwise only now and then. */
static bool open_again(const char *path) {
    int fd;
    return lc_os_open(path, OS_READ, &fd) == 0 && close(fd) == 0;
}

void lc_os_forget_cached(int fd) {
    char path[OS_PATH_BYTES];
    if (find_path(fd, path) != 0 || !open_again(path)) { /* another machine has renamed it */
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        open_again(path);
    }
}

int lc_os_find_folder(int fd, char folder[OS_PATH_BYTES]) {
    int error = find_path(fd, folder);
    char *slash = strrchr(folder, '/');
    if (slash != NULL) {
        slash[1] = '\0';
        open_again(folder);
    }
    return error;
}

uint64_t lc_os_identify(char node[OS_NODE_BYTES]) {
    enum { BOOT_BYTES = 36 };
    int fd;
    size_t got = 0;
    memset(node, 0, OS_NODE_BYTES);
    if (lc_os_open("/proc/sys/kernel/random/boot_id", OS_READ, &fd) == 0) {
        (void)lc_os_read_at(fd, node, BOOT_BYTES, 0, &got);
        close(fd);
    }
    /* Each container numbers its own processes. */
    if (got != BOOT_BYTES || readlink("/proc/self/ns/pid", node + got, OS_NODE_BYTES - got) < 0) {
        node[0] = '\0';
    }
    return (uint64_t)getpid();
}

bool lc_os_is_gone(uint64_t process) {
    return process <= INT32_MAX && kill((pid_t)process, 0) != 0 && errno == ESRCH;
}

int64_t lc_os_date(void) {
    return time(NULL);
}
