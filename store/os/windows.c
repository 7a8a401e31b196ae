/* os.h on 64-bit Windows 10 and later. A file's `fd` is its HANDLE, which always fits in an int.
 * Only lc_os_write takes a descriptor of the C runtime, since that one is the caller's. */
#include "os.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum {
    MOST_PER_CALL = 1 << 24,
    QUOTA_EXCEEDED = 1295, /* ERROR_DISK_QUOTA_EXCEEDED, which MinGW 10 lacks */
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE
};

int lc_os_errno(int code) {
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
        return EACCES;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_SHARING_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EBUSY;
    case ERROR_LOCK_VIOLATION:
        return EAGAIN;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case QUOTA_EXCEEDED:
        return ENOSPC;
    case ERROR_FILE_TOO_LARGE:
        return EFBIG;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
    case ENOMEM: /* LMDB gives this one as it is */
        return ENOMEM;
    case ERROR_TOO_MANY_OPEN_FILES:
        return EMFILE;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_PARAMETER:
        return EINVAL;
    default:
        return EIO;
    }
}

bool lc_os_is_out_of_room(int error) {
    return error == ENOSPC || error == EFBIG;
}

static int result_of(BOOL succeeded) {
    return succeeded ? 0 : lc_os_errno((int)GetLastError());
}

/* ---- Files ---------------------------------------------------------------------------------- */

static HANDLE handle_of(int fd) {
    return LongToHandle(fd);
}

static OVERLAPPED place_of(uint64_t offset) {
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

static DWORD one_call(size_t size) {
    return size < MOST_PER_CALL ? (DWORD)size : MOST_PER_CALL;
}

/* From UTF-8, whatever the program's code page is. The caller frees `wide`. */
static int widen(const char *text, wchar_t **wide) {
    int room = (int)strlen(text) + 1;
    *wide = calloc((size_t)room, sizeof **wide);
    if (*wide == NULL) {
        return ENOMEM;
    }
    return result_of(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, *wide, room));
}

/* No child inherits the handle. A folder opens too, so that it can be described. */
static int open_path(const char *path, DWORD rights, DWORD creation, DWORD flags, int *fd) {
    wchar_t *wide;
    int error = widen(path, &wide);
    *fd = -1;
    if (error == 0) {
        HANDLE file = CreateFileW(wide, rights, SHARE_ALL, NULL, creation,
                                  flags | FILE_FLAG_BACKUP_SEMANTICS, NULL);
        error = result_of(file != INVALID_HANDLE_VALUE);
        *fd = HandleToLong(file);
    }
    free(wide);
    return error;
}

int lc_os_open(const char *path, enum os_access access, int *fd) {
    bool creates = access == OS_CREATE;
    return open_path(path, access == OS_READ ? GENERIC_READ : GENERIC_READ | GENERIC_WRITE,
                     creates                   ? OPEN_ALWAYS
                     : access == OS_CREATE_NEW ? CREATE_NEW
                                               : OPEN_EXISTING,
                     creates ? FILE_FLAG_OPEN_REPARSE_POINT : 0, fd);
}

int lc_os_duplicate(int fd, int *copy) {
    HANDLE self = GetCurrentProcess();
    HANDLE made;
    int error = result_of(
        DuplicateHandle(self, handle_of(fd), self, &made, 0, FALSE, DUPLICATE_SAME_ACCESS));
    *copy = error == 0 ? HandleToLong(made) : -1;
    return error;
}

void lc_os_close(int fd) {
    CloseHandle(handle_of(fd));
}

/* A new handle never becomes a standard one. */
int lc_os_open_above_standard(int (*open_files)(void *), void *context) {
    return open_files(context);
}

/* LMDB's handles are not inherited as they are. */
int lc_os_adopt(intptr_t handle, struct os_file_info *info) {
    return lc_os_describe((int)handle, info);
}

/* The device is left 0, because Wine forgets it when the file is renamed. The index is enough to
 * tell whether a path still leads to the same file. */
int lc_os_describe(int fd, struct os_file_info *info) {
    BY_HANDLE_FILE_INFORMATION about;
    *info = (struct os_file_info){0};
    if (GetFileType(handle_of(fd)) != FILE_TYPE_DISK) {
        info->links = 1;
        return 0;
    }
    int error = result_of(GetFileInformationByHandle(handle_of(fd), &about));
    if (error == 0) {
        *info = (struct os_file_info){
            .size = (uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow,
            .links = about.nNumberOfLinks,
            .inode = (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow,
            .is_regular = !(about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)};
    }
    return error;
}

int lc_os_describe_path(const char *path, struct os_file_info *info) {
    int fd;
    int error =
        open_path(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT, &fd);
    *info = (struct os_file_info){0};
    if (error == 0) {
        error = lc_os_describe(fd, info);
        lc_os_close(fd);
    }
    return error;
}

int lc_os_read_at(int fd, void *data, size_t size, uint64_t offset, size_t *got) {
    DWORD count = 1;
    for (*got = 0; *got < size && count > 0 && offset <= INT64_MAX / 2; *got += count) {
        OVERLAPPED place = place_of(offset + *got);
        if (!ReadFile(handle_of(fd), (char *)data + *got, one_call(size - *got), &count, &place)) {
            return result_of(GetLastError() == ERROR_HANDLE_EOF);
        }
    }
    return 0;
}

int lc_os_write_at(int fd, const void *data, size_t size, uint64_t offset) {
    DWORD count;
    for (size_t done = 0; done < size; done += count) {
        OVERLAPPED place = place_of(offset + done);
        if (!WriteFile(handle_of(fd), (const char *)data + done, one_call(size - done), &count,
                       &place)) {
            return result_of(FALSE);
        }
    }
    return 0;
}

/* A descriptor starts in text mode, which would put a carriage return before every byte 10. */
int lc_os_write(int fd, const void *data, size_t size) {
    if (_setmode(fd, _O_BINARY) < 0) {
        return EBADF;
    }
    for (size_t done = 0; done < size;) {
        int count = _write(fd, (const char *)data + done, one_call(size - done));
        if (count < 0) {
            return _doserrno == ERROR_NO_DATA ? EPIPE : errno;
        }
        done += (size_t)count;
    }
    return 0;
}

int lc_os_sync(int fd) {
    return result_of(FlushFileBuffers(handle_of(fd)));
}

int lc_os_resize(int fd, uint64_t size) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    return result_of(
        SetFileInformationByHandle(handle_of(fd), FileEndOfFileInfo, &end, sizeof end));
}

/* A virus scanner or an indexer holds a new file open for a moment. */
static int move_patiently(const wchar_t *from, const wchar_t *to) {
    enum { TRIES = 100, PAUSE_MS = 20 };
    for (int tries = 1;; tries++) {
        int error = result_of(MoveFileExW(from, to, MOVEFILE_WRITE_THROUGH));
        if ((error != EBUSY && error != EACCES) || tries == TRIES) {
            return error;
        }
        Sleep(PAUSE_MS);
    }
}

int lc_os_rename_new(const char *from, const char *to) {
    wchar_t *wide_from;
    wchar_t *wide_to = NULL;
    int error = widen(from, &wide_from);
    error = error ? error : widen(to, &wide_to);
    error = error ? error : move_patiently(wide_from, wide_to);
    free(wide_from);
    free(wide_to);
    return error;
}

/* A file that is open can be renamed and deleted, but not replaced. So it steps aside first. */
int lc_os_rename_over(const char *from, const char *to) {
    char aside[OS_PATH_BYTES + 32];
    snprintf(aside, sizeof aside, "%s.%llx", to, (unsigned long long)lc_os_now_ns());
    int error = lc_os_rename_new(to, aside);
    if (error != 0) {
        return error;
    }
    error = lc_os_rename_new(from, to);
    if (error == 0) {
        lc_os_remove(aside);
    } else {
        (void)lc_os_rename_new(aside, to);
    }
    return error;
}

int lc_os_real_path(const char *path, char real[OS_PATH_BYTES]) {
    wchar_t *wide;
    wchar_t full[OS_PATH_BYTES];
    int error = widen(path, &wide);
    DWORD size = error ? 0 : GetFullPathNameW(wide, OS_PATH_BYTES, full, NULL);
    error = error ? error : size >= OS_PATH_BYTES ? ENAMETOOLONG : result_of(size > 0);
    free(wide);
    return error ? error
                 : result_of(
                       WideCharToMultiByte(CP_UTF8, 0, full, -1, real, OS_PATH_BYTES, NULL, NULL));
}

int lc_os_list_folder(const char *path, void (*visit)(void *context, const char *name),
                      void *context) {
    char pattern[OS_PATH_BYTES];
    wchar_t *wide = NULL;
    WIN32_FIND_DATAW entry;
    (void)snprintf(pattern, sizeof pattern, "%s\\*", path);
    int error = *path == '\0' ? ENOENT : widen(pattern, &wide);
    if (error != 0) {
        free(wide);
        return error;
    }
    HANDLE search = FindFirstFileW(wide, &entry);
    error = result_of(search != INVALID_HANDLE_VALUE);
    free(wide);
    for (bool more = error == 0 && visit != NULL; more; more = FindNextFileW(search, &entry)) {
        char name[3 * MAX_PATH];
        WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL);
        visit(context, name);
    }
    if (error == 0) {
        FindClose(search);
    }
    return error;
}

/* A new file takes its folder's. */
int lc_os_copy_permissions(int from, int to) {
    (void)from;
    (void)to;
    return 0;
}

/* Flushing a file stores its name too. */
int lc_os_sync_name(const char *path) {
    int fd;
    int error = lc_os_open(path, OS_WRITE, &fd);
    if (error == 0) {
        error = lc_os_sync(fd);
        lc_os_close(fd);
    }
    return error;
}

void lc_os_remove(const char *path) {
    wchar_t *wide;
    if (widen(path, &wide) == 0) {
        DeleteFileW(wide);
    }
    free(wide);
}

/* Windows has no such limit. */
void lc_os_survive_size_limit(bool survive) {
    (void)survive;
}

/* ---- The writer's lock ---------------------------------------------------------------------- */

/* Locked bytes cannot be read, so these lie past the end of any file. And the only test for a lock
 * is to take it, which must not turn a writer away. So writers compete for one byte, and the winner
 * then locks a second as a sign, which is the one that readers try. */
#define WRITER_BYTE ((uint64_t)INT64_MAX - 8)
#define SIGN_BYTE (WRITER_BYTE + 1)

/* How long a writer waits for a dead process's lock to end, and for readers to leave the sign. */
enum { LINGER_MS = 1000, SIGN_MS = 10000 };

static int lock_bytes(int fd, uint64_t first, DWORD count, DWORD kind) {
    OVERLAPPED place = place_of(first);
    return result_of(
        LockFileEx(handle_of(fd), kind | LOCKFILE_FAIL_IMMEDIATELY, 0, count, 0, &place));
}

static void unlock_bytes(int fd, uint64_t first, DWORD count) {
    OVERLAPPED place = place_of(first);
    UnlockFileEx(handle_of(fd), 0, count, 0, &place);
}

static int lock_within(int fd, uint64_t byte, uint64_t ms) {
    const uint64_t deadline = GetTickCount64() + ms;
    int error;
    while ((error = lock_bytes(fd, byte, 1, LOCKFILE_EXCLUSIVE_LOCK)) == EAGAIN &&
           GetTickCount64() < deadline) {
        Sleep(1);
    }
    return error;
}

int lc_os_lock(int fd, struct os_lock *lock) {
    int error = lock_within(fd, WRITER_BYTE, LINGER_MS);
    if (error != 0) {
        return error;
    }
    error = lock_within(fd, SIGN_BYTE, SIGN_MS);
    if (error != 0) {
        unlock_bytes(fd, WRITER_BYTE, 1);
        return error;
    }
    *lock = (struct os_lock){.held = true, .fd = fd};
    return 0;
}

void lc_os_unlock(struct os_lock *lock) {
    if (lock->held) {
        unlock_bytes(lock->fd, SIGN_BYTE, 1);
        unlock_bytes(lock->fd, WRITER_BYTE, 1);
        lock->held = false;
    }
}

/* It tries two bytes: on the writer's own handle, unlocking just the one would end the sign. */
bool lc_os_is_locked(int fd) {
    int error = lock_bytes(fd, SIGN_BYTE, 2, 0);
    if (error == 0) {
        unlock_bytes(fd, SIGN_BYTE, 2);
    }
    return error == EAGAIN;
}

/* ---- Threads and clocks --------------------------------------------------------------------- */

_Static_assert(sizeof(HANDLE) <= sizeof(struct os_thread) &&
                   sizeof(SRWLOCK) <= sizeof(struct os_mutex),
               "os.h leaves room for the system's types");

enum { STACK_BYTES = 8 << 20, NS_PER_MS = 1000000, NS_PER_S = 1000000000 };

struct thread_start {
    void *(*run)(void *);
    void *argument;
};

static unsigned __stdcall run_thread(void *given) {
    struct thread_start start = *(struct thread_start *)given;
    free(given);
    start.run(start.argument);
    return 0;
}

/* For debuggers and profilers. The first releases of Windows 10 lack the call. */
static void name_thread(HANDLE thread, const char *name) {
    typedef HRESULT(WINAPI * describer)(HANDLE, PCWSTR);
    describer describe = (describer)(void (*)(void))GetProcAddress(
        GetModuleHandleW(L"kernel32.dll"), "SetThreadDescription");
    wchar_t *wide;
    if (widen(name, &wide) == 0 && describe != NULL) {
        describe(thread, wide);
    }
    free(wide);
}

/* A new thread may run on all of its process's cores, even if its creator is pinned. */
int lc_os_thread_start(struct os_thread *thread, const char *name, void *(*run)(void *),
                       void *argument) {
    struct thread_start *start = malloc(sizeof *start);
    if (start == NULL) {
        return ENOMEM;
    }
    *start = (struct thread_start){run, argument};
    thread->storage = _beginthreadex(NULL, STACK_BYTES, run_thread, start,
                                     STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (thread->storage == 0) {
        free(start);
        return EAGAIN;
    }
    name_thread(handle_of((int)thread->storage), name);
    /* Without the boost, it does not push the simulation aside when it wakes. */
    SetThreadPriorityBoost(handle_of((int)thread->storage), TRUE);
    return 0;
}

void lc_os_thread_join(struct os_thread *thread) {
    WaitForSingleObject(handle_of((int)thread->storage), INFINITE);
    CloseHandle(handle_of((int)thread->storage));
}

size_t lc_os_core_count(void) {
    DWORD_PTR cores = 0;
    DWORD_PTR of_system;
    size_t count = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &cores, &of_system);
    for (; cores != 0; cores &= cores - 1) {
        count++;
    }
    /* A process that spans several groups of cores has no mask. */
    return count > 0 ? count : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void lc_os_mutex_init(struct os_mutex *mutex) {
    InitializeSRWLock((SRWLOCK *)mutex);
}

void lc_os_mutex_lock(struct os_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void lc_os_mutex_unlock(struct os_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void lc_os_mutex_free(struct os_mutex *mutex) {
    (void)mutex;
}

void lc_os_event_wait(struct os_event *event, uint32_t seen, uint64_t deadline) {
    DWORD ms = INFINITE;
    if (deadline != OS_NEVER) {
        uint64_t now = lc_os_now_ns();
        uint64_t left = deadline > now ? (deadline - now - 1) / NS_PER_MS + 1 : 0;
        ms = left < INFINITE ? (DWORD)left : INFINITE - 1;
    }
    event->waiters++;
    WaitOnAddress((void *)&event->count, &seen, sizeof seen, ms);
    event->waiters--;
}

void lc_os_event_signal(struct os_event *event) {
    event->count++;
    if (event->waiters > 0) {
        WakeByAddressAll((void *)&event->count);
    }
}

uint64_t lc_os_now_ns(void) {
    LARGE_INTEGER now;
    LARGE_INTEGER per_second;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&per_second);
    return (uint64_t)(now.QuadPart / per_second.QuadPart * NS_PER_S +
                      now.QuadPart % per_second.QuadPart * NS_PER_S / per_second.QuadPart);
}

void lc_os_describe_c_library(char *text, size_t size) {
#ifdef _UCRT
    snprintf(text, size, "ucrt");
#else
    snprintf(text, size, "msvcrt");
#endif
}

bool lc_os_invite_debugger(uint64_t starter, uint64_t *process) {
    (void)starter;
    (void)process;
    return false;
}
