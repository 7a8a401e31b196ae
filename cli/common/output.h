/* Buffered output to stdout, or to a file that appears only when it is complete. After a failure
 * later writes are dropped, and output_close reports it. One output is open at a time. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "allocate.h"
#include "logctl.h"
#include "text.h"

#include <assert.h>
#include <string.h>

enum { OUTPUT_BYTES = 256 << 10 };

struct output {
    const char *name;
    int fd;
    bool terminal;
    int error;         /* the errno of the first failure; long work stops once it is set */
    char *destination; /* what the temporary file becomes; NULL if fd is written in place */
    bool staged;       /* fd is a temporary file, which is copied to final_fd at the end */
    int final_fd;
    struct bytes *memory; /* takes the place of fd, unless it is NULL */
    char *buffer;
    char *end;
};

/* NULL or "-" is stdout. Returns an exit code; after a failure there is nothing to close. */
int output_open(struct output *output, const char *path);

/* Appends to `memory` instead, completely once it is closed. Any number of these may be open. */
void output_open_memory(struct output *output, struct bytes *memory);

/* For a binary format that must seek: makes fd an empty regular file, also where the output is a
 * pipe, and gives its path. Call it before writing. NULL after a failure, which it has reported. */
const char *output_stage(struct output *output);

/* Publishes the file unless `code` is EXIT_ERROR. Returns `code`, or EXIT_ERROR if writing failed.
 * A reader that closed the pipe is no failure. */
int output_close(struct output *output, int code);

/* Refuses an output path that is the log being read. Returns an exit code. */
int output_check_path(const char *path, const char *log_path);

void output_flush(struct output *output);

/* Gives room for `size` bytes, at most OUTPUT_BYTES. Afterwards move output->end past the text. */
static inline char *output_room(struct output *output, size_t size) {
    assert(size <= OUTPUT_BYTES && output->end <= output->buffer + OUTPUT_BYTES);
    if ((size_t)(output->end - output->buffer) + size > OUTPUT_BYTES) {
        output_flush(output);
    }
    return output->end;
}

static inline void output_char(struct output *output, char c) {
    *output_room(output, 1) = c;
    output->end++;
}

void output_bytes(struct output *output, const char *data, size_t size);
void output_format(struct output *output, const char *format, ...) FORMATS(2);

static inline void output_text(struct output *output, const char *text) {
    output_bytes(output, text, strlen(text));
}

#endif
