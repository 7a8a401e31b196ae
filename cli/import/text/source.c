#include "source.h"

#include "cli.h"
#include "transcoder.h"

#include <assert.h>
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 256 << 10, /* stays in the second-level cache between the read and the parse */
    PIPE_BYTES = 1 << 20,
    SAMPLE_BYTES = 1280 << 10,
    SAMPLE_MS = 100,
    SIGNAL_CHECK_MS = 250
};

static atomic_bool stop_requested;

static void request_stop(void) {
    stop_requested = true;
}

void source_catch_signals(void) {
    system_catch_interrupt(request_stop);
}

bool source_is_stopped(void) {
    return stop_requested;
}

static bool fail_with(int error) {
    errno = error;
    return false;
}

static void make_room(struct source *source) {
    assert(source->start <= source->end);
    if (!source->keeping && source->start > 0) {
        memmove(source->data, source->data + source->start, source->end - source->start);
        source->end -= source->start;
        source->start = 0;
        source->has_forgotten = true;
    }
    RESERVE(source->data, source->capacity, source->end + source->block_bytes + SOURCE_PADDING);
    source->data[source->end] = '\n';
}

struct source source_at(int fd, off_t offset, size_t block_bytes) {
    struct source source = {
        .fd = fd, .is_file = true, .offset = offset, .block_bytes = block_bytes};
    make_room(&source);
    return source;
}

/* Buffers a signature, or the first line if that is shorter. */
static bool peek(struct source *source) {
    while (!source->ended && source->end < SIGNATURE_BYTES &&
           !memchr(source->data, '\n', source->end)) {
        if (!source_fill(source)) {
            return false;
        }
    }
    return true;
}

/* If the first bytes show a coding of this layer, makes the source give the bytes decoded. */
static bool unwrap(struct source *source, enum coding_layer layer) {
    struct transcoder *transcoder = transcoder_new(layer, source->data, source->end);
    if (transcoder) {
        struct source *encoded = allocate(1, sizeof *encoded);
        *encoded = *source;
        encoded->keeping = false;
        *source = source_at(encoded->fd, 0, BLOCK_BYTES);
        source->is_file = encoded->is_file;
        source->keeping = !encoded->is_file;
        source->transcoder = transcoder;
        source->encoded = encoded;
    }
    return peek(source);
}

static void pass_byte_order_mark(struct source *source) {
    static const char mark[] = "\xef\xbb\xbf";
    source->start = 0;
    source->start = field_starts_with(source_unread(source), mark) ? strlen(mark) : 0;
}

bool source_open(struct source *source, int fd) {
    *source = source_at(fd, lseek(fd, 0, SEEK_CUR), BLOCK_BYTES);
    struct system_file about;
    if (!system_describe(fd, &about)) {
        return false;
    }
    source->is_file = about.kind == FILE_REGULAR && source->offset >= 0;
    source->file_size = source->is_file ? about.size : 0;
    source->keeping = !source->is_file;
    /* A deeper pipe stalls the simulator less often. It does no harm if this is refused. */
    if (about.kind == FILE_PIPE) {
        system_deepen_pipe(fd, PIPE_BYTES);
    }
    if (!peek(source) || !unwrap(source, LAYER_COMPRESSION) || !unwrap(source, LAYER_CHARSET)) {
        return false;
    }
    pass_byte_order_mark(source);
    return true;
}

void source_close(struct source *source) {
    if (source->transcoder) {
        transcoder_free(source->transcoder);
        source_close(source->encoded);
        free(source->encoded);
    }
    free(source->data);
}

const char *source_problem(const struct source *source) {
    if (source->problem) {
        return source->problem;
    }
    return errno == EINTR ? "interrupted" : strerror(errno);
}

static ssize_t read_pipe(const struct source *source, char *room, size_t size) {
    while (!stop_requested) {
        int64_t timeout_ms =
            source->sample_deadline_ms ? source->sample_deadline_ms - cli_now_ms() : INT64_MAX;
        timeout_ms = timeout_ms < 0                 ? 0
                     : timeout_ms < SIGNAL_CHECK_MS ? timeout_ms
                                                    : SIGNAL_CHECK_MS;
        const ssize_t count = system_read_within(source->fd, room, size, (int)timeout_ms);
        if (count >= 0 || (errno == EAGAIN ? timeout_ms == 0 : errno != EINTR)) {
            return count;
        }
    }
    errno = EINTR;
    return -1;
}

/* Like read. If the bytes have a problem, it gives those before it, and the next call fails. */
static ssize_t read_decoded(struct source *source, char *room, size_t size) {
    struct source *encoded = source->encoded;
    encoded->sample_deadline_ms = source->sample_deadline_ms;
    while (!source->problem) {
        size_t available = encoded->end - encoded->start;
        struct transfer transfer = {encoded->data + encoded->start, available, room,
                                    .out_size = size};
        source->problem = transcoder_step(source->transcoder, &transfer);
        source->damaged = source->problem != NULL;
        encoded->start = encoded->end - transfer.in_size;
        if (transfer.out_size < size) {
            return (ssize_t)(size - transfer.out_size);
        }
        if (source->problem || transfer.in_size < available) {
            continue;
        }
        if (encoded->ended && transfer.whole) {
            return 0;
        }
        if (encoded->ended) {
            source->problem = "the input is cut short, inside compressed data or a character";
        } else if (!source_fill(encoded)) {
            source->problem = encoded->problem;
            source->damaged = encoded->damaged;
            return -1;
        }
    }
    errno = EBADMSG;
    return -1;
}

static ssize_t read_plain(const struct source *source, char *room, size_t size) {
    return source->is_file ? system_read_at(source->fd, room, size, source->offset)
                           : read_pipe(source, room, size);
}

bool source_fill(struct source *source) {
    if (source->sample_deadline_ms && source->end >= SAMPLE_BYTES) {
        return fail_with(EAGAIN);
    }
    make_room(source);
    char *room = source->data + source->end;
    const size_t left = source->sample_deadline_ms ? SAMPLE_BYTES - source->end : SIZE_MAX;
    const size_t size = left < source->block_bytes ? left : source->block_bytes;
    ssize_t count =
        source->transcoder ? read_decoded(source, room, size) : read_plain(source, room, size);
    if (count < 0) {
        *room = '\n';
        return false;
    }
    source->end += (size_t)count;
    source->offset += count;
    source->data[source->end] = '\n';
    /* Ctrl-C stops the simulator too, and the end of input that follows must not finish a tick. */
    if (stop_requested) {
        return fail_with(EINTR);
    }
    source->ended = count == 0;
    return true;
}

void source_start_sample(struct source *source) {
    source->sample_deadline_ms = source->is_file ? 0 : INT64_MAX;
}

void source_hurry_sample(struct source *source) {
    if (source->sample_deadline_ms == INT64_MAX) {
        source->sample_deadline_ms = cli_now_ms() + SAMPLE_MS;
    }
}

bool source_rewind(struct source *source) {
    if (!source->is_file) {
        assert(source->keeping);
        source->keeping = false;
        source->sample_deadline_ms = 0;
        pass_byte_order_mark(source);
        return true;
    }
    /* A checksum fails only after the wrong bytes, so none of a damaged file is read again. */
    if (source->damaged) {
        return fail_with(EBADMSG);
    }
    source_close(source);
    return source_open(source, source->fd);
}

bool source_recall_sample(struct source *source) {
    source->keeping = !source->is_file && !source->has_forgotten;
    return source->is_file || source->keeping;
}

ptrdiff_t source_read(void *context, void *buffer, size_t size) {
    struct source *source = context;
    source->keeping = false;
    if (source->start == source->end && !source->ended && !source_fill(source)) {
        return -1;
    }
    if (size > source->end - source->start) {
        size = source->end - source->start;
    }
    memcpy(buffer, source->data + source->start, size);
    source->start += size;
    return (ptrdiff_t)size;
}
