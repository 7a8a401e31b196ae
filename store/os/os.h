/* The library's only way to the operating system: files, locks, threads and clocks. Each platform
 * implements this header in this folder. A function that returns an int gives 0 or an errno value,
 * and leaves the message to its caller. */
#ifndef STORE_OS_H
#define STORE_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The errno value for an error that the system gave to LMDB. */
int lc_os_errno(int code);

/* Whether an errno value means a full disk, or a quota or size limit. */
bool lc_os_is_out_of_room(int error);

/* ---- Files ---------------------------------------------------------------------------------- */

enum os_access { OS_READ, OS_WRITE, OS_CREATE, OS_CREATE_NEW /* or fail with EEXIST */ };

struct os_file_info {
    uint64_t size;
    uint64_t links; /* how many names the file has; 0 once it is deleted */
    uint64_t device, inode;
    bool is_regular;
};

static inline bool os_same_file(const struct os_file_info *a, const struct os_file_info *b) {
    return a->device == b->device && a->inode == b->inode;
}

/* On macOS, LMDB's own syncs may leave a commit in the drive's cache. */
#ifdef __APPLE__
enum { OS_MUST_SYNC_AFTER_LMDB = true };
#else
enum { OS_MUST_SYNC_AFTER_LMDB = false };
#endif

/* Neither gives descriptor 0, 1 or 2, where the program's own output would land on the file. */
int lc_os_open(const char *path, enum os_access access, int *fd);
int lc_os_duplicate(int fd, int *copy);
void lc_os_close(int fd);

/* Calls `open_files`, which opens files by itself, while descriptors 0 to 2 are all in use. */
int lc_os_open_above_standard(int (*open_files)(void *), void *context);

/* Describes a file that LMDB has opened, and keeps it from programs that this one starts. */
int lc_os_adopt(intptr_t handle, struct os_file_info *info);

int lc_os_describe(int fd, struct os_file_info *info);
int lc_os_describe_path(const char *path, struct os_file_info *info);

/* Reads `size` bytes, or as many as the file has, and gives their number in `got`. */
int lc_os_read_at(int fd, void *data, size_t size, uint64_t offset, size_t *got);
int lc_os_write_at(int fd, const void *data, size_t size, uint64_t offset);

/* Writes all the bytes to a file, pipe or socket, and waits for room if it must. */
int lc_os_write(int fd, const void *data, size_t size);
int lc_os_sync(int fd);
int lc_os_resize(int fd, uint64_t size);

/* Renames a file, but fails with EEXIST instead of replacing another. */
int lc_os_rename_new(const char *from, const char *to);

/* Renames a file over another, which may be open. */
int lc_os_rename_over(const char *from, const char *to);

/* The path of a file from the root, through any links. Only the file's folder must exist. */
enum { OS_PATH_BYTES = 4096 };
int lc_os_real_path(const char *path, char real[OS_PATH_BYTES]);

/* Gives `visit` each name in a folder. With NULL, it only tests that there is such a folder. */
int lc_os_list_folder(const char *path, void (*visit)(void *context, const char *name),
                      void *context);

/* Lets no one read `to` who may not read `from`. */
int lc_os_copy_permissions(int from, int to);

/* Makes the name `path` survive a power loss, where the filesystem has a way to. */
int lc_os_sync_name(const char *path);
void lc_os_remove(const char *path);

/* Until the call with `false`, a write past the size limit fails instead of ending the process. */
void lc_os_survive_size_limit(bool survive);

/* ---- The writer's lock ---------------------------------------------------------------------- */

/* It excludes every other descriptor of the file, in this process too. It ends with the process
 * that took it, even if a forked child lives on. The struct may not move while it is held. */
struct os_lock {
    bool held;
    int fd;
    struct os_lock *next;
};

/* Fails with EAGAIN if someone else has the lock. On a shared disk without locks it does not fail.
 */
int lc_os_lock(int fd, struct os_lock *lock);
void lc_os_unlock(struct os_lock *lock);

/* Tests for the lock without taking it. */
bool lc_os_is_locked(int fd);

/* ---- Disks that other machines share -------------------------------------------------------- */

/* Whether the file may have a writer whose lock cannot be seen from here. So it is false for the
 * descriptor that holds the lock. The calls below serve only where it is true. */
bool lc_os_is_shared(int fd);

/* Makes later reads show what other machines have written by now. */
void lc_os_forget_cached(int fd);

/* The folder that has the file now, with a slash at its end. Its cached names are forgotten too. */
int lc_os_find_folder(int fd, char folder[OS_PATH_BYTES]);

/* Gives this process's number, and fills `node` with bytes that are the same wherever that number
 * means this process. The first is 0 if they are not known. */
enum { OS_NODE_BYTES = 80 };
uint64_t lc_os_identify(char node[OS_NODE_BYTES]);
bool lc_os_is_gone(uint64_t process);

/* Seconds since 1970, as this machine has it. */
int64_t lc_os_date(void);

/* ---- Threads and clocks --------------------------------------------------------------------- */

struct os_thread {
    uint64_t storage;
};

struct os_mutex {
    uint64_t storage[8];
};

/* Something to wait for. Read `count`, test whatever is awaited, and then wait with that count. A
 * zeroed one is ready for use. */
struct os_event {
    _Atomic uint32_t count, waiters;
};

#define OS_NEVER UINT64_MAX

/* The thread takes no signals: the caller's handlers are not its to run, and a broken pipe or a
 * size limit becomes an error. It may run on any of lc_os_core_count's cores. */
int lc_os_thread_start(struct os_thread *thread, const char *name, void *(*run)(void *),
                       void *argument);
void lc_os_thread_join(struct os_thread *thread);

/* How many cores the calling thread may run on or, if it has been pinned to one, its process. */
size_t lc_os_core_count(void);

void lc_os_mutex_init(struct os_mutex *mutex);
void lc_os_mutex_lock(struct os_mutex *mutex);
void lc_os_mutex_unlock(struct os_mutex *mutex);
void lc_os_mutex_free(struct os_mutex *mutex);

/* Waits until the count is not `seen`, or less long. The deadline is a time of lc_os_now_ns, or
 * OS_NEVER. Both may be called from a signal handler. A signal that no one awaits costs no system
 * call. */
void lc_os_event_wait(struct os_event *event, uint32_t seen, uint64_t deadline);
void lc_os_event_signal(struct os_event *event);

/* Such as "glibc 2.36", for the one that the process runs with; empty if it does not say. */
void lc_os_describe_c_library(char *text, size_t size);

/* A clock that never goes back. */
uint64_t lc_os_now_ns(void);

/* ---- Debuggers ------------------------------------------------------------------------------ */

/* Lets the process `starter` and its children attach to this one, and gives this one's number.
 * False on systems other than Linux, and in a program that runs with more rights than its user. */
bool lc_os_invite_debugger(uint64_t starter, uint64_t *process);

#endif
