/* The child is this program, started again. A variable gives it the handle of the shared memory.
 * Its parent kills it, because under Wine a process that kills itself may hang. */
#include "doom.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { KILLED = 137 };

static SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
static HANDLE memory;

static struct orders {
    ptrdiff_t life; /* how far that function lies from doom_run */
    HANDLE asked;   /* an event, which the child sets after `ns` */
    _Atomic long ns;
    _Atomic bool is_counting;
    max_align_t shared[];
} * orders;

void *doom_share(size_t size) {
    memory = CreateFileMappingW(INVALID_HANDLE_VALUE, &inherited, PAGE_READWRITE, 0,
                                (DWORD)(sizeof *orders + size), NULL);
    orders = MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0);
    if (orders == NULL) {
        return NULL;
    }
    orders->asked = CreateEventW(&inherited, FALSE, FALSE, NULL);
    return orders->shared;
}

/* It spins, since a sleep lasts a millisecond or more. */
static void count_down(void) {
    LARGE_INTEGER per_second;
    LARGE_INTEGER now;
    QueryPerformanceFrequency(&per_second);
    QueryPerformanceCounter(&now);
    const LONGLONG end = now.QuadPart + orders->ns * per_second.QuadPart / 1000000000;
    for (orders->is_counting = true; now.QuadPart < end; QueryPerformanceCounter(&now)) {
        SwitchToThread();
    }
}

bool doom_run(void (*life)(void *shared), void *shared) {
    (void)shared;
    orders->life = (char *)life - (char *)doom_run;
    orders->is_counting = false;
    char handle[16];
    snprintf(handle, sizeof handle, "%ld", HandleToLong(memory));
    STARTUPINFOW start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    if (!SetEnvironmentVariableA("DOOM", handle) ||
        !CreateProcessW(NULL, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
        return false;
    }
    const HANDLE awaited[] = {orders->asked, child.hProcess};
    if (WaitForMultipleObjects(2, awaited, FALSE, INFINITE) == WAIT_OBJECT_0) {
        count_down();
        TerminateProcess(child.hProcess, KILLED);
    }
    DWORD status = 0;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    Sleep(50); /* Wine reports the end before Linux has stopped every thread */
    return status == KILLED;
}

__attribute__((constructor)) static void live_if_child(void) {
    const char *handle = getenv("DOOM");
    if (handle != NULL) {
        orders = MapViewOfFile(LongToHandle(strtol(handle, NULL, 10)), FILE_MAP_WRITE, 0, 0, 0);
        ((void (*)(void *))((char *)doom_run + orders->life))(orders->shared);
        _Exit(1);
    }
}

void doom_after(long ns) {
    orders->ns = ns;
    SetEvent(orders->asked);
    while (!orders->is_counting) {
        SwitchToThread();
    }
}
