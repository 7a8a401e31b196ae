/* windows.manifest makes UTF-8 the process's code page, so the calls that end in A take UTF-8, as
 * do the C library's. */
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <shlwapi.h>

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, IO_BYTES = 256 << 10 };

static HANDLE handle_of(int fd) {
    return LongToHandle(_get_osfhandle(fd));
}

static bool fail_with(DWORD error) {
    static const struct {
        DWORD error;
        int number;
    } known[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},   {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_BAD_NETPATH, ENOENT},      {ERROR_INVALID_NAME, ENOENT},
        {ERROR_ACCESS_DENIED, EACCES},    {ERROR_LOCK_VIOLATION, EACCES},
        {ERROR_SHARING_VIOLATION, EBUSY}, {ERROR_WRITE_PROTECT, EROFS},
        {ERROR_FILE_EXISTS, EEXIST},      {ERROR_ALREADY_EXISTS, EEXIST},
        {ERROR_DISK_FULL, ENOSPC},        {ERROR_HANDLE_DISK_FULL, ENOSPC},
        {ERROR_BROKEN_PIPE, EPIPE},       {ERROR_PIPE_NOT_CONNECTED, EPIPE},
        {ERROR_NO_DATA, EPIPE},           {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
        {ERROR_INVALID_HANDLE, EBADF},    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
    };
    errno = EIO;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        errno = known[i].error == error ? known[i].number : errno;
    }
    return false;
}

static bool check(BOOL succeeded) {
    return succeeded || fail_with(GetLastError());
}

/* ---- The process ---------------------------------------------------------------------------- */

/* The C library would expand every argument, and so the glob in --keys pos* too. */
int _dowildcard = 0; // NOLINT(bugprone-reserved-identifier)

bool system_start(void) {
    _fmode = _O_BINARY;
    SetDllDirectoryA(""); /* no library is taken from the current folder */
    for (int fd = 0; fd <= 2; fd++) {
        DWORD mode;
        _setmode(fd, _O_BINARY);
        if (fd > 0 && GetConsoleMode(handle_of(fd), &mode)) {
            SetConsoleMode(handle_of(fd), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        }
    }
    return true;
}

void system_survive_failed_writes(void) {
}

static void (*_Atomic notice_interrupt)(void);
static const char *_Atomic doomed_path;

/* The process ends as soon as this gives FALSE, or returns at all from a closed console. */
static BOOL WINAPI interrupted(DWORD event) {
    void (*notice)(void) = atomic_exchange(&notice_interrupt, NULL);
    if (notice != NULL) {
        notice();
        Sleep(event == CTRL_CLOSE_EVENT ? INFINITE : 0);
    } else if (doomed_path != NULL) {
        DeleteFileA(doomed_path);
    }
    return notice != NULL;
}

void system_catch_interrupt(void (*notice)(void)) {
    notice_interrupt = notice;
    SetConsoleCtrlHandler(interrupted, TRUE);
}

void system_remove_at_interrupt(const char *path) {
    doomed_path = path;
    SetConsoleCtrlHandler(interrupted, TRUE);
}

struct paths {
    char **items; /* ends with NULL */
    size_t count;
};

static void add_path(struct paths *paths, const char *path) {
    paths->items = realloc(paths->items, (paths->count + 2) * sizeof *paths->items);
    if (paths->items == NULL || (paths->items[paths->count++] = strdup(path)) == NULL) {
        fputs("out of memory\n", stderr);
        _Exit(2);
    }
    paths->items[paths->count] = NULL;
}

/* Expands the first part of the path that has a wildcard, and then the rest. */
static void add_matches(struct paths *paths, const char *pattern) {
    const char *wildcard = strpbrk(pattern, "*?");
    if (wildcard == NULL) {
        if (GetFileAttributesA(pattern) != INVALID_FILE_ATTRIBUTES) {
            add_path(paths, pattern);
        }
        return;
    }
    const char *rest = wildcard + strcspn(wildcard, "/\\");
    char path[PATH_BYTES];
    WCHAR wide[PATH_BYTES];
    snprintf(path, sizeof path, "%.*s", (int)(rest - pattern), pattern);
    const int folder = (int)system_folder_size(path);
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, PATH_BYTES);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide, &entry);
    for (bool more = search != INVALID_HANDLE_VALUE; more; more = FindNextFileW(search, &entry)) {
        char name[3 * MAX_PATH];
        WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL);
        /* The search also matches short names, by which *.log would find run.log2. */
        if ((name[0] != '.' || pattern[folder] == '.') && strpbrk(name, "*?") == NULL &&
            PathMatchSpecW(entry.cFileName, PathFindFileNameW(wide))) {
            snprintf(path, sizeof path, "%.*s%s%s", folder, pattern, name, rest);
            add_matches(paths, path);
        }
    }
    FindClose(search);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char **system_expand(char **words) {
    struct paths paths = {words[0] == NULL ? words : NULL, 0};
    for (; *words != NULL; words++) {
        const size_t first = paths.count;
        add_matches(&paths, *words);
        if (paths.count == first) {
            add_path(&paths, *words);
        }
        qsort(paths.items + first, paths.count - first, sizeof *paths.items, compare_paths);
    }
    return paths.items;
}

uint64_t system_address_limit(void) {
    return 0;
}

void system_spare_address_space(void) {
}

void *system_allocate_aligned(size_t alignment, size_t size) {
    return _aligned_malloc(size, alignment);
}

void system_free_aligned(void *memory) {
    _aligned_free(memory);
}

static char library_problem[MAX_PATH];

void *system_library(const char *name, int version) {
    (void)version;
    char file[MAX_PATH / 2];
    snprintf(file, sizeof file, "%s.dll", name);
    snprintf(library_problem, sizeof library_problem, "%s cannot be loaded", file);
    return LoadLibraryA(file);
}

void *system_function(void *library, const char *name) {
    snprintf(library_problem, sizeof library_problem, "the one that was found lacks %s", name);
    return (void *)GetProcAddress(library, name);
}

const char *system_library_problem(void) {
    return library_problem;
}

/* ---- Files ---------------------------------------------------------------------------------- */

const char system_null_device[] = "NUL";

/* Pipes and devices have no numbers, so each is given a new one, and is the same as no other. */
static bool describe(HANDLE handle, struct system_file *file) {
    static _Atomic uint64_t unnumbered;
    const DWORD type = GetFileType(handle);
    BY_HANDLE_FILE_INFORMATION about;
    if (type == FILE_TYPE_PIPE || type == FILE_TYPE_CHAR) {
        *file = (struct system_file){type == FILE_TYPE_PIPE ? FILE_PIPE : FILE_DEVICE,
                                     .number = ++unnumbered};
        return true;
    }
    if (!check(GetFileInformationByHandle(handle, &about))) {
        return false;
    }
    *file = (struct system_file){
        .kind = about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER : FILE_REGULAR,
        .size = (int64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow,
        .device = about.dwVolumeSerialNumber,
        .number = (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow};
    return true;
}

bool system_describe(int fd, struct system_file *file) {
    return describe(handle_of(fd), file);
}

static HANDLE open_to_look(const char *path) {
    return CreateFileA(path, 0, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

bool system_describe_path(const char *path, struct system_file *file) {
    static const char pipes[] = "\\\\.\\pipe\\";
    if (_strnicmp(path, pipes, strlen(pipes)) == 0) { /* opening it would use it up */
        *file = (struct system_file){.kind = FILE_PIPE};
        return true;
    }
    HANDLE handle = open_to_look(path);
    if (!check(handle != INVALID_HANDLE_VALUE)) {
        return false;
    }
    const bool ok = describe(handle, file);
    CloseHandle(handle);
    return ok;
}

size_t system_folder_size(const char *path) {
    size_t size = strlen(path);
    while (size > 0 && strchr("/\\:", path[size - 1]) == NULL) {
        size--;
    }
    return size;
}

char *system_real_path(const char *path) {
    char real[PATH_BYTES];
    DWORD size = 0;
    if (GetFileAttributesA(path) & FILE_ATTRIBUTE_REPARSE_POINT) {
        HANDLE handle = open_to_look(path);
        size = GetFinalPathNameByHandleA(handle, real, sizeof real, 0);
        CloseHandle(handle);
    }
    return strdup(size > 0 && size < sizeof real ? real : path);
}

const char *system_temporary_folder(void) {
    static char own[PATH_BYTES];
    const char *folder = getenv("TMPDIR");
    if (folder != NULL && *folder != '\0') {
        return folder;
    }
    return GetTempPathA(sizeof own, own) > 0 ? own : ".";
}

static void choose_name(char *path) {
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    const uint64_t mixed = ((uint64_t)now.QuadPart + GetCurrentProcessId()) * 0x9e3779b97f4a7c15;
    snprintf(path + strlen(path) - strlen("XXXXXX"), sizeof "XXXXXX", "%06x",
             (unsigned)(mixed >> 40));
}

int system_create_unique(char *path) {
    HANDLE handle;
    do {
        choose_name(path);
        handle = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, NULL, CREATE_NEW,
                             FILE_ATTRIBUTE_NORMAL, NULL);
    } while (!check(handle != INVALID_HANDLE_VALUE) && errno == EEXIST);
    return handle != INVALID_HANDLE_VALUE ? _open_osfhandle((intptr_t)handle, _O_BINARY) : -1;
}

bool system_create_unique_folder(char *path) {
    bool made;
    do {
        choose_name(path);
        made = check(CreateDirectoryA(path, NULL));
    } while (!made && errno == EEXIST);
    return made;
}

void system_set_mode(int fd, unsigned mode) {
    (void)fd;
    (void)mode;
}

/* A virus scanner or an indexer holds a new file open for a moment. */
bool system_replace(const char *from, const char *to) {
    enum { TRIES = 100, PAUSE_MS = 20 };
    for (int tries = 1; !MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING); tries++) {
        const DWORD error = GetLastError();
        if ((error != ERROR_SHARING_VIOLATION && error != ERROR_ACCESS_DENIED) || tries == TRIES) {
            return check(FALSE);
        }
        Sleep(PAUSE_MS);
    }
    return true;
}

static struct paths discarded;

static void remove_discarded(void) {
    for (size_t i = 0; i < discarded.count; i++) {
        DeleteFileA(discarded.items[i]);
        RemoveDirectoryA(discarded.items[i]);
    }
}

void system_discard(const char *path) {
    if (discarded.count == 0) {
        atexit(remove_discarded);
    }
    add_path(&discarded, path);
}

/* ReadFile moves the position even when it is given an offset, so that is put back. */
ptrdiff_t system_read_at(int fd, void *data, size_t size, int64_t offset) {
    static SRWLOCK moving = SRWLOCK_INIT;
    HANDLE handle = handle_of(fd);
    OVERLAPPED at = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
    LARGE_INTEGER position = {0};
    DWORD got = 0;
    AcquireSRWLockExclusive(&moving);
    SetFilePointerEx(handle, position, &position, FILE_CURRENT);
    const bool ok = check(ReadFile(handle, data, (DWORD)min(size, IO_BYTES), &got, &at) ||
                          GetLastError() == ERROR_HANDLE_EOF);
    SetFilePointerEx(handle, position, NULL, FILE_BEGIN);
    ReleaseSRWLockExclusive(&moving);
    return ok ? (ptrdiff_t)got : -1;
}

/* A console is given UTF-16, since its code page belongs to all the programs that share it. The
 * text is converted in pieces, each of which ends between two characters. */
static bool write_console(HANDLE console, const char *text, size_t size) {
    WCHAR wide[4096];
    while (size > 0) {
        size_t part = min(size, ARRAYSIZE(wide));
        for (int back = 0; back < 3 && part < size && (text[part] & 0xc0) == 0x80; back++) {
            part--;
        }
        const int count = MultiByteToWideChar(CP_UTF8, 0, text, (int)part, wide, ARRAYSIZE(wide));
        if (!check(WriteConsoleW(console, wide, (DWORD)count, &(DWORD){0}, NULL))) {
            return false;
        }
        text += part;
        size -= part;
    }
    return true;
}

bool system_write(int fd, const void *data, size_t size) {
    HANDLE handle = handle_of(fd);
    if (GetConsoleMode(handle, &(DWORD){0})) {
        return write_console(handle, data, size);
    }
    DWORD written = 0;
    for (size_t done = 0; done < size; done += written) {
        if (!check(WriteFile(handle, (const char *)data + done, (DWORD)min(size - done, IO_BYTES),
                             &written, NULL))) {
            return false;
        }
    }
    return true;
}

/* ---- Pipes and terminals -------------------------------------------------------------------- */

/* A pipe cannot be waited for with a time limit, so each is read by a thread, which can. */
struct pipe_reader {
    int fd;
    HANDLE pipe, emptied, filled;
    bool waiting; /* for `filled`; until then the rest is the thread's */
    DWORD start, end, error;
    char data[IO_BYTES];
    struct pipe_reader *next;
};

static DWORD WINAPI read_pipe(void *context) {
    struct pipe_reader *reader = context;
    for (bool more = true; more; SetEvent(reader->filled)) {
        WaitForSingleObject(reader->emptied, INFINITE);
        reader->start = 0;
        /* Without an OVERLAPPED, the end of a pipe from Linux to Wine looks like an empty write. */
        more = ReadFile(reader->pipe, reader->data, IO_BYTES, &reader->end, &(OVERLAPPED){0});
        reader->error = more ? ERROR_SUCCESS : GetLastError();
    }
    return 0;
}

static struct pipe_reader *reader_of(int fd) {
    static struct pipe_reader *readers;
    struct pipe_reader *reader = readers;
    while (reader != NULL && reader->fd != fd) {
        reader = reader->next;
    }
    if (reader != NULL || (reader = calloc(1, sizeof *reader)) == NULL) {
        return reader;
    }
    HANDLE self = GetCurrentProcess();
    if (!check(DuplicateHandle(self, handle_of(fd), self, &reader->pipe, 0, FALSE,
                               DUPLICATE_SAME_ACCESS) &&
               (reader->emptied = CreateEventA(NULL, FALSE, FALSE, NULL)) != NULL &&
               (reader->filled = CreateEventA(NULL, FALSE, FALSE, NULL)) != NULL &&
               CreateThread(NULL, 0, read_pipe, reader, 0, NULL) != NULL)) {
        free(reader);
        return NULL;
    }
    reader->fd = fd;
    reader->next = readers;
    return readers = reader;
}

ptrdiff_t system_read_within(int fd, void *data, size_t size, int timeout_ms) {
    struct pipe_reader *reader = reader_of(fd);
    if (reader == NULL) {
        return -1;
    }
    if (!reader->waiting && reader->start == reader->end && reader->error == ERROR_SUCCESS) {
        reader->waiting = SetEvent(reader->emptied);
    }
    if (reader->waiting && WaitForSingleObject(reader->filled, timeout_ms) != WAIT_OBJECT_0) {
        errno = EAGAIN;
        return -1;
    }
    reader->waiting = false;
    const DWORD error = reader->error;
    if (error != ERROR_SUCCESS && error != ERROR_BROKEN_PIPE && error != ERROR_HANDLE_EOF) {
        fail_with(error);
        return -1;
    }
    /* A pipe's writer may send no bytes, and only from a device does that mean the end. */
    if (error == ERROR_SUCCESS && reader->end == 0 && GetFileType(reader->pipe) == FILE_TYPE_PIPE) {
        errno = EINTR;
        return -1;
    }
    size = min(size, reader->end - reader->start);
    memcpy(data, reader->data + reader->start, size);
    reader->start += (DWORD)size;
    return (ptrdiff_t)size;
}

void system_use_large_pages(void) {
}

void system_deepen_pipe(int fd, int bytes) {
    (void)fd;
    (void)bytes;
}

bool system_reader_has_gone(int fd) {
    return !check(WriteFile(handle_of(fd), "", 0, &(DWORD){0}, NULL)) && errno == EPIPE;
}

/* isatty would take NUL for one. */
bool system_is_terminal(int fd) {
    return GetConsoleMode(handle_of(fd), &(DWORD){0});
}

int system_terminal_width(int fd) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(handle_of(fd), &screen)
               ? screen.srWindow.Right - screen.srWindow.Left + 1
               : 0;
}
