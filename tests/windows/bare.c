/* Streams one cell to standard output. It has no C runtime, so it shares none with the DLL. */
#include <logctl.h>

enum { STANDARD_OUTPUT = -11 };

void ExitProcess(unsigned status);
void *GetStdHandle(int which);
int WriteFile(void *file, const void *data, unsigned size, unsigned *written, void *overlapped);

static bool write_out(void *file, const void *data, size_t size) {
    unsigned written;
    return WriteFile(file, data, (unsigned)size, &written, NULL) && written == size;
}

void start(void) {
    logctl_writer *log;
    logctl_key x;
    ExitProcess(logctl_writer_open_callback(write_out, GetStdHandle(STANDARD_OUTPUT), NULL, &log) <
                    0 ||
                logctl_declare_key(log, "frog.x", LOGCTL_U64, &x) < 0 ||
                logctl_set_uint(log, x, 7, 42) < 0 || logctl_end_tick(log, 0) < 0 ||
                logctl_writer_close(log) < 0);
}
