/* What the zoo's programs share. Each is run as PROGRAM LOG bug|fixed [SETTING...]. */
#ifndef ZOO_H
#define ZOO_H

#include <logctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TICKS = 100 };

static inline void must(logctl_status status) {
    if (status < 0) {
        fprintf(stderr, "%s\n", logctl_error());
        exit(2);
    }
}

static inline bool is_fixed(int argc, char **argv) {
    if (argc < 3 || (strcmp(argv[2], "bug") != 0 && strcmp(argv[2], "fixed") != 0)) {
        fprintf(stderr, "usage: %s LOG bug|fixed [SETTING...]\n", argv[0]);
        exit(2);
    }
    return strcmp(argv[2], "fixed") == 0;
}

/* Counts from 0. A setting that is not given is 0. */
static inline int setting(int argc, char **argv, int index) {
    return argc > 3 + index ? atoi(argv[3 + index]) : 0;
}

static inline logctl_writer *open_log(const char *path) {
    logctl_writer *log;
    must(logctl_writer_open(path, NULL, &log));
    return log;
}

static inline logctl_key declare(logctl_writer *log, const char *name, logctl_type type) {
    logctl_key key;
    must(logctl_declare_key(log, name, type, &key));
    return key;
}

static inline const logctl_layout *declare_struct(logctl_writer *log, const logctl_struct *type) {
    const logctl_layout *layout;
    must(logctl_declare_struct(log, type, &layout));
    return layout;
}

static inline uint64_t scramble(uint64_t x) {
    for (int round = 0; round < 3; round++) {
        x = (x + 1) * 0x9e3779b97f4a7c15U;
        x ^= x >> 29;
    }
    return x;
}

/* A number from 0 up to 1 that depends on `x` alone. */
static inline double noise(uint64_t x) {
    return (double)(scramble(x) >> 11) / (double)((uint64_t)1 << 53);
}

#endif
