/* What the benchmark's programs share: clocks, and figures printed as "name value" lines. Any
 * failure ends the program. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <logctl.h>

/* The programs also run on release 2's library, which has only the function. */
#undef logctl_writer_open

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
void must(logctl_status status);
void *allocate(size_t count, size_t size);
size_t number_below(const char *text, size_t limit);

/* In seconds. */
double now(void);
double process_cpu(void); /* over all threads, those that have ended included */
double thread_cpu(void);

typedef struct instant {
    double wall;
    double cpu;
} instant;

instant instant_now(void);
double peak_resident_bytes(void);

void report(const char *name, double value);

/* Reports "seconds" and "cpu_seconds". */
void report_since(instant start);

#ifdef __cplusplus
}
#endif

#endif
