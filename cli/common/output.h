/* Buffered output to stdout, or to a file that appears only when it is complete. After a failure
 * later writes are dropped, and output_close reports it. One output is open at a time. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "allocate.h"
#include "json_writer.h"
#include "text.h"

/* Where the open output goes. */
struct output_file {
    const char *name;
    int fd;
    bool terminal;
    char *destination; /* what the temporary file becomes; NULL if fd is written in place */
    bool staged;       /* fd is a temporary file, which is copied to final_fd at the end */
    int final_fd;
};

/* Not for an output to memory. */
static inline struct output_file *output_file(const struct output *output) {
    return output->sink;
}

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

void output_format(struct output *output, const char *format, ...) FORMATS(2);

/* Options that send one of the library's reports to the output. If the output fails, so does the
 * report, and it is left to output_close to say why. */
logctl_report_options output_report(struct output *output, logctl_report_format format);

#endif
