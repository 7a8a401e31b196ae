/* usage: crash NEW_LOG ENDING
 *
 * A program that links to the DLL, and has no manifest to make its code page UTF-8. It finishes
 * ticks 1 to 45, none of them stored yet, and then ends in mid-tick: by a `fault`, by one on
 * another `thread`, by `abort`, by `exit`, or by a fault that is `unguarded`. */
#include <logctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

void guard(logctl_writer *writer); /* the manual's */

static logctl_writer *writer;

static void must(logctl_status status) {
    if (status != LOGCTL_OK) {
        fprintf(stderr, "crash: %s\n", logctl_error());
        _Exit(2);
    }
}

/* Inside a write call. */
static DWORD WINAPI fault(void *unreadable) {
    return logctl_set_column(writer, 0, NULL, unreadable, NULL, 100);
}

int wmain(int argc, wchar_t **argv) {
    char path[MAX_PATH];
    if (argc != 3 || !WideCharToMultiByte(CP_UTF8, 0, argv[1], -1, path, sizeof path, NULL, NULL)) {
        return 2;
    }
    logctl_writer_options options = {.size = sizeof options, .rollback_ticks = 100};
    must(logctl_writer_open(path, &options, &writer));
    must(logctl_declare_key(writer, "t.x", LOGCTL_U64, NULL));
    if (wcscmp(argv[2], L"unguarded") != 0) {
        guard(writer);
    }
    for (uint64_t tick = 1; tick <= 45; tick++) {
        must(logctl_set_uint(writer, 0, 0, tick * tick));
        must(logctl_end_tick(writer, tick));
    }
    must(logctl_set_uint(writer, 0, 0, 0));

    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    void *unreadable = VirtualAlloc(NULL, 4096, MEM_RESERVE, PAGE_NOACCESS);
    if (wcscmp(argv[2], L"exit") == 0) {
        exit(1);
    } else if (wcscmp(argv[2], L"abort") == 0) {
        abort();
    } else if (wcscmp(argv[2], L"thread") == 0) {
        WaitForSingleObject(CreateThread(NULL, 0, fault, unreadable, 0, NULL), INFINITE);
    } else {
        fault(unreadable);
    }
    return 0;
}
