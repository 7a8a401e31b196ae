#include "cli.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_DRAW_MS = 500, REDRAW_MS = 100, LINE_BYTES = 256 };

static struct {
    bool started;
    bool terminal;
    bool drawn;
    int64_t due_ms;
} line;

int64_t cli_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void cli_progress_line(const char *format, ...) {
    if (!line.started) {
        line.started = true;
        line.terminal = system_is_terminal(STDERR_FILENO);
        line.due_ms = cli_now_ms() + FIRST_DRAW_MS;
    }
    if (line.terminal && cli_now_ms() >= line.due_ms) {
        char text[LINE_BYTES];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        fprintf(stderr, "\rlogctl: %s\033[K", text);
        line.drawn = true;
        line.due_ms = cli_now_ms() + REDRAW_MS;
    }
}

bool cli_progress(void *activity, uint64_t tick) {
    cli_progress_line("%s, at tick %" PRIu64, (const char *)activity, tick);
    return true;
}

void cli_progress_clear(void) {
    if (line.drawn) {
        fputs("\r\033[K", stderr);
        line.drawn = false;
    }
}
