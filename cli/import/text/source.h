/* The bytes of a file or a pipe, decompressed and as UTF-8, through a sliding buffer.
 *
 * A source can be read twice: once to survey it and, after source_rewind, once to record it. A file
 * is simply read again. A pipe keeps in memory what the first reading saw, so that reading is
 * limited to a sample. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include "field.h"

#include <sys/types.h>

enum {
    SOURCE_PADDING = 64, /* this many bytes after data[end - 1] may be read; the first is \n */
    SIGNATURE_BYTES = 8  /* enough to recognise any coding or format */
};

struct source {
    char *data;
    size_t start; /* the unread bytes are data[start, end) */
    size_t end;
    size_t capacity;
    size_t block_bytes; /* the most that one fill adds */
    bool ended;         /* no byte comes after data[end - 1] */

    int fd; /* borrowed. Its position is never moved in a file, so sources can share it */
    bool is_file;
    off_t file_size;            /* 0 unless it is a file that can be entered anywhere */
    off_t offset;               /* in a file, of data[end] */
    bool keeping;               /* bytes that have been read stay, for the second reading */
    bool has_forgotten;         /* some have not */
    int64_t sample_deadline_ms; /* 0 unless a pipe is being sampled */

    /* A source that decodes takes its bytes from another. */
    struct transcoder *transcoder;
    struct source *encoded;
    const char *problem; /* with the encoded bytes */
    bool damaged;        /* even what was decoded before the problem may be wrong */
};

/* Functions that return false set errno, and source_problem then says why in words. */
const char *source_problem(const struct source *source);

/* Reads enough to recognise compression and UTF-16 or UTF-32, and passes a byte order mark. Close
 * the source even after a failure. */
bool source_open(struct source *source, int fd);
void source_close(struct source *source);

/* A source for the bytes of a file from `offset`, just as they are. */
struct source source_at(int fd, off_t offset, size_t block_bytes);

/* Adds whatever bytes are ready, waiting only for the first, or sets `ended`. The buffer may move.
 * Fails with EAGAIN at the end of a sample, and with EINTR once the user has asked to stop. */
bool source_fill(struct source *source);

static inline struct field source_unread(const struct source *source) {
    return (struct field){source->data + source->start, (uint32_t)(source->end - source->start), 0};
}

/* In a file, the offset of the first unread byte. */
static inline off_t source_position(const struct source *source) {
    return source->offset - (off_t)(source->end - source->start);
}

/* From now until the rewind, a pipe gives only its first 1.25 MiB; once hurried, only as much of
 * that as arrives promptly. */
void source_start_sample(struct source *source);
void source_hurry_sample(struct source *source);
bool source_rewind(struct source *source);

/* Allows another rewind. False for a pipe that has been read beyond its sample. */
bool source_recall_sample(struct source *source);

/* A logctl_read, for input that is not text. */
ptrdiff_t source_read(void *context, void *buffer, size_t size);

/* Turns the first SIGINT or SIGTERM into a failed read, so that the log is closed in order. */
void source_catch_signals(void);
bool source_is_stopped(void);

#endif
