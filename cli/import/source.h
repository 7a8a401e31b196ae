/* The bytes of a file or a pipe, through a sliding window.
 *
 * A source can be read twice: once to survey it and, after source_rewind, once to record it. A file
 * is simply read again. A pipe keeps in memory what the first reading saw, so that reading is
 * limited to a sample.
 *
 * A source that decodes takes its bytes from another, and is a file if that one is. */
#ifndef CLI_IN_SOURCE_H
#define CLI_IN_SOURCE_H

#include "decoder.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* This many bytes after the window may be read, and the first is a line feed. */
enum { SOURCE_PADDING = 64 };

struct source {
    int fd;
    bool is_file;
    bool is_part; /* so `fd`, and its position, are another source's */
    bool ended;
    char *data;
    size_t start; /* the unread bytes are data[start, end) */
    size_t end;
    size_t capacity;
    off_t origin;
    off_t file_size; /* when it was opened; 0 if decoded, as there is no entering midway */
    off_t offset;    /* in a file, of data[end] */
    bool keeping;
    int64_t sample_deadline_ms; /* 0 unless a pipe is being sampled */

    struct decoder *decoder;
    struct source *encoded;
    const char *problem; /* with the encoded bytes; final until a file is rewound */
    bool damaged;        /* so even what was decoded before the problem may be wrong */
};

/* Those that return false set errno. A NULL path is standard input. */
bool source_open(struct source *source, const char *path);

/* Opens a second window on the file of `source`, at `offset`. */
bool source_open_part(struct source *part, const struct source *source, off_t offset);
void source_close(struct source *source);

/* From now on the window shows the bytes decoded. None may have been taken yet. */
bool source_decode(struct source *source, const struct coding *coding);

/* Why the latest call failed, in words. */
const char *source_problem(const struct source *source);

/* Adds whatever bytes are ready, waiting only for the first, or sets `ended`. The window may move.
 * Fails with EAGAIN at the end of a sample, and with EINTR once the user has asked to stop. */
bool source_fill(struct source *source);

/* In a file, the offset of the first unread byte. */
static inline off_t source_position(const struct source *source) {
    return source->offset - (off_t)(source->end - source->start);
}

/* From now until the rewind, a pipe gives only what arrives promptly. */
void source_start_sample(struct source *source);
bool source_rewind(struct source *source);

/* A logctl_read, for input that is not text. */
ptrdiff_t source_read(void *context, void *buffer, size_t size);

/* Turns the first SIGINT or SIGTERM into a failed read, so that the log is closed in order. */
void source_catch_signals(void);

#endif
