/* The command line. */
#ifndef ECOSIM_OPTIONS_H
#define ECOSIM_OPTIONS_H

#include <stdint.h>

typedef struct options {
    uint64_t creatures;
    uint64_t ticks;
    uint64_t seed;
    uint64_t ulp_fault_tick; /* UINT64_MAX: never */
    const char *log;         /* NULL: none; "-": the stream, on stdout */
} options;

/* Ends the program on --help or on a mistake. */
options options_parse(int argc, char **argv);

#endif
