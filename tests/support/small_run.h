/* A run of one table, whose cells follow from a seed, and a log as text to compare. */
#ifndef TESTS_SMALL_RUN_H
#define TESTS_SMALL_RUN_H

#include "scratch.h"

#define OPEN_WRITER(name, ...)                                                                     \
    small_run_open(name,                                                                           \
                   (logctl_writer_options){.size = sizeof(logctl_writer_options), __VA_ARGS__})
logctl_writer *small_run_open(const char *name, logctl_writer_options options);

/* Makes rows `first` to `last` the table's only ones, with the values of that tick and seed. */
void small_run_frame(logctl_writer *writer, const char *table, int seed, uint64_t tick,
                     uint64_t first, uint64_t last);

/* Writes such frames of rows 0 to 3, and gives the first status that is negative or else the last.
 */
logctl_status small_run_ticks(logctl_writer *writer, const char *table, int seed, uint64_t from,
                              uint64_t to);

/* Records ticks 0 to `last` of the table "t", with the seed as metadata. */
void small_run_record(const char *name, int seed, uint64_t last);

/* A checksum of a sound log's span, hashes, keys and metadata. */
uint64_t small_run_digest(const char *name);

/* The log's info; its pointers are valid until the next call. */
logctl_log_info small_run_info(const char *name);

#endif
