/* The child is this program, started again. A variable gives it the handle of the shared memory,
 * and how far `life` lies from doom_run. */
#include "doom.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { KILLED = 137 };

static HANDLE memory;

static void *map(void) {
    return MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0);
}

void *doom_share(size_t size) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    memory =
        CreateFileMappingW(INVALID_HANDLE_VALUE, &inherited, PAGE_READWRITE, 0, (DWORD)size, NULL);
    return map();
}

bool doom_run(void (*life)(void *shared), void *shared) {
    (void)shared;
    char orders[64];
    snprintf(orders, sizeof orders, "%ld %td", HandleToLong(memory),
             (char *)life - (char *)doom_run);
    STARTUPINFOW start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    if (!SetEnvironmentVariableA("DOOM", orders) ||
        !CreateProcessW(NULL, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
        return false;
    }
    DWORD status = 0;
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    return status == KILLED;
}

__attribute__((constructor)) static void live_if_child(void) {
    char *orders = getenv("DOOM");
    if (orders != NULL) {
        memory = LongToHandle(strtol(orders, &orders, 10));
        ((void (*)(void *))((char *)doom_run + strtoll(orders, NULL, 10)))(map());
        _Exit(1);
    }
}

static _Atomic bool is_counting;

/* It spins, since a sleep lasts a millisecond or more. */
static DWORD WINAPI count_down(void *ns) {
    LARGE_INTEGER per_second;
    LARGE_INTEGER now;
    QueryPerformanceFrequency(&per_second);
    QueryPerformanceCounter(&now);
    const LONGLONG end = now.QuadPart + *(long *)ns * per_second.QuadPart / 1000000000;
    for (is_counting = true; now.QuadPart < end; QueryPerformanceCounter(&now)) {
        SwitchToThread();
    }
    return TerminateProcess(GetCurrentProcess(), KILLED);
}

void doom_after(long ns) {
    if (CreateThread(NULL, 0, count_down, &ns, 0, NULL) == NULL) {
        _Exit(1);
    }
    while (!is_counting) {
        SwitchToThread();
    }
}
