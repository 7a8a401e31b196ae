/* The calls of logctl and ecosim that differ between systems. posix.c implements this header, and
 * so does windows.c. A function that fails gives false, -1 or NULL, and sets errno.
 *
 * After system_start, arguments and paths are UTF-8 and every descriptor is binary. So open, close,
 * lseek, access, unlink and stdio may be used directly. */
#ifndef CLI_SYSTEM_H
#define CLI_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks a function whose nth argument is a format, and the rest its values. To MinGW's GCC, plain
 * `printf` means Microsoft's dialect. */
#ifdef __clang__
#define FORMATS(n) __attribute__((format(printf, n, (n) + 1)))
#else
#define FORMATS(n) __attribute__((format(gnu_printf, n, (n) + 1)))
#endif

/* ---- The process ---------------------------------------------------------------------------- */

/* Call it first. False if a standard stream is closed and its number cannot be kept from files. */
bool system_start(void);

/* Makes a closed pipe or a size limit an error from writing, instead of the end of the process. */
void system_survive_failed_writes(void);

/* The first request to stop, such as Ctrl-C, calls `notice`, as a signal handler or on another
 * thread. A second one ends the process. */
void system_catch_interrupt(void (*notice)(void));

/* A request to stop removes the file that `path` then names, and ends the process. */
void system_remove_at_interrupt(const char *path);

/* Replaces each word that has * or ? by the paths that it matches, if there are any and the shell
 * does not do so itself. The list ends with NULL. The result is not to be freed. */
char **system_expand(char **words);

/* The bytes of address space that the process may use; 0 if there is no such limit. */
uint64_t system_address_limit(void);

/* Asks that later threads reserve little of it. */
void system_spare_address_space(void);

/* The size is a multiple of the alignment. */
void *system_allocate_aligned(size_t alignment, size_t size);
void system_free_aligned(void *memory);

/* Loads a shared library, such as "zip" in version 5, and finds a function in it. After NULL,
 * system_library_problem says why. */
void *system_library(const char *name, int version);
void *system_function(void *library, const char *name);
const char *system_library_problem(void);

/* ---- Files ---------------------------------------------------------------------------------- */

enum { PATH_BYTES = 4096 };

/* The file that takes any bytes and keeps none. */
extern const char system_null_device[];

struct system_file {
    enum { FILE_REGULAR, FILE_FOLDER, FILE_PIPE, FILE_DEVICE } kind;
    int64_t size;
    unsigned mode;
    uint64_t device, number;
    int64_t changed_ns; /* for the viewer's server, so 0 on Windows */
};

bool system_describe(int fd, struct system_file *file);
bool system_describe_path(const char *path, struct system_file *file);

static inline bool system_same_file(const struct system_file *a, const struct system_file *b) {
    return a->kind == b->kind && a->device == b->device && a->number == b->number;
}

/* How many bytes of the path come before the file's own name. */
size_t system_folder_size(const char *path);

/* The path with its links followed, to be freed. */
char *system_real_path(const char *path);

/* $TMPDIR, or else the system's own. */
const char *system_temporary_folder(void);

/* Both replace the XXXXXX that ends the path, to make a new name. The file is open for reading and
 * writing, and may be unlinked while it is. */
int system_create_unique(char *path);
bool system_create_unique_folder(char *path);

/* Does nothing where files have no modes. */
void system_set_mode(int fd, unsigned mode);

/* Renames a file, also onto another. */
bool system_replace(const char *from, const char *to);

/* Removes a file or an empty folder: now or, if its being in use prevents that, at exit. */
void system_discard(const char *path);

/* Like read, but leaves the position as it is, so threads may share the descriptor. */
ptrdiff_t system_read_at(int fd, void *data, size_t size, int64_t offset);

/* Writes all the bytes, which for a terminal are UTF-8. */
bool system_write(int fd, const void *data, size_t size);

/* ---- Pipes and terminals -------------------------------------------------------------------- */

/* Like read, but fails with EAGAIN if nothing comes in time, and may fail with EINTR. */
ptrdiff_t system_read_within(int fd, void *data, size_t size, int timeout_ms);

/* Asks for a pipe that holds so many bytes, where its reader has a say. */
void system_deepen_pipe(int fd, int bytes);

/* After a failed write: whether the descriptor is a pipe that no one reads any more. */
bool system_reader_has_gone(int fd);

bool system_is_terminal(int fd);

/* In columns; 0 if it is not known. */
int system_terminal_width(int fd);

/* ---- For the viewer's server, which is not built for Windows --------------------------------- */

/* Up to 256 bytes that no one can guess. */
bool system_random(void *data, size_t size);

/* Asks that all threads allocate from one heap. */
void system_share_heap(void);

/* Asks that the heap's next megabytes be in large pages. A command that makes a few short replays
 * otherwise spends up to half its time on page faults. */
void system_use_large_pages(void);

#endif
