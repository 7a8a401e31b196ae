#include "measure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(2);
}

void must(logctl_status status) {
    if (status != LOGCTL_OK) {
        fail("status %d: %s", status, logctl_error());
    }
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) {
        fail("out of memory");
    }
    return memory;
}

size_t number_below(const char *text, size_t limit) {
    char *end = NULL;
    size_t number = strtoull(text, &end, 10);
    if (end == text || *end || number >= limit) {
        fail("expected a number below %zu, found \"%s\"", limit, text);
    }
    return number;
}

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double process_cpu(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

double thread_cpu(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

instant instant_now(void) {
    return (instant){.wall = now(), .cpu = process_cpu()};
}

/* Not getrusage, whose peak includes that of the process that started this one. */
double peak_resident_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, "VmHWM:", 6) == 0) {
            fclose(status);
            return strtod(line + 6, NULL) * 1024;
        }
    }
    fail("cannot read the peak memory from /proc/self/status");
}

void report(const char *name, double value) {
    printf("%s %.12g\n", name, value);
}

void report_since(instant start) {
    instant end = instant_now();
    report("seconds", end.wall - start.wall);
    report("cpu_seconds", end.cpu - start.cpu);
}
