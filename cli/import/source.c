#include "source.h"

#include "array.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 256 << 10, /* stays in the second-level cache between the read and the parse */
    PIPE_BYTES = 1 << 20,
    SAMPLE_BYTES = 1 << 20,
    SAMPLE_MS = 100,
    SIGNAL_CHECK_MS = 250
};

static atomic_bool stop_requested;

static void request_stop(int signal_number) {
    (void)signal_number;
    stop_requested = true;
}

void source_catch_signals(void) {
    const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN) {
            continue;
        }
        action = (struct sigaction){.sa_handler = request_stop, .sa_flags = SA_RESETHAND};
        sigaction(signals[i], &action, NULL);
    }
}

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool fail_with(int error) {
    errno = error;
    return false;
}

static bool make_room(struct source *source) {
    if (!source->keeping && source->start > 0) {
        memmove(source->data, source->data + source->start, source->end - source->start);
        source->end -= source->start;
        source->start = 0;
    }
    size_t needed = source->end + BLOCK_BYTES + SOURCE_PADDING;
    if (!array_reserve(&source->data, &source->capacity, needed, 1)) {
        return fail_with(ENOMEM);
    }
    source->data[source->end] = '\n';
    return true;
}

bool source_open(struct source *source, const char *path) {
    *source = (struct source){.fd = path ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO};
    struct stat status;
    if (source->fd < 0 || fstat(source->fd, &status) != 0) {
        return false;
    }
    source->origin = lseek(source->fd, 0, SEEK_CUR);
    source->offset = source->origin;
    source->file_size = status.st_size;
    source->is_file = S_ISREG(status.st_mode) && source->origin >= 0;
    source->keeping = !source->is_file;
#ifdef F_SETPIPE_SZ
    /* Best effort: a deeper pipe stalls the simulator less often. */
    if (S_ISFIFO(status.st_mode)) {
        fcntl(source->fd, F_SETPIPE_SZ, PIPE_BYTES);
    }
#endif
    return make_room(source);
}

bool source_open_part(struct source *part, const struct source *source, off_t offset) {
    *part = (struct source){.fd = source->fd, .is_file = true, .is_part = true, .offset = offset};
    return make_room(part);
}

bool source_decode(struct source *source, const struct coding *coding) {
    struct source *encoded = malloc(sizeof *encoded);
    struct decoder *decoder = encoded ? decoder_new(coding) : NULL;
    if (!decoder) {
        free(encoded);
        return false;
    }
    *encoded = *source;
    encoded->keeping = false;
    *source = (struct source){.fd = -1,
                              .is_file = encoded->is_file,
                              .keeping = !encoded->is_file,
                              .decoder = decoder,
                              .encoded = encoded};
    return make_room(source);
}

void source_close(struct source *source) {
    if (source->decoder) {
        decoder_free(source->decoder);
        source_close(source->encoded);
        free(source->encoded);
    }
    if (source->fd > STDIN_FILENO && !source->is_part) {
        close(source->fd);
    }
    free(source->data);
}

const char *source_problem(const struct source *source) {
    if (source->problem) {
        return source->problem;
    }
    return errno == EINTR ? "interrupted" : strerror(errno);
}

static bool wait_for_bytes(const struct source *source) {
    while (!stop_requested) {
        int64_t timeout_ms = SIGNAL_CHECK_MS;
        if (source->sample_deadline_ms) {
            timeout_ms = source->sample_deadline_ms - now_ms();
            if (timeout_ms <= 0 || source->end >= SAMPLE_BYTES) {
                return fail_with(EAGAIN);
            }
        }
        struct pollfd request = {.fd = source->fd, .events = POLLIN};
        int ready = poll(&request, 1, (int)timeout_ms);
        if (ready > 0) {
            return true;
        }
        if (ready < 0 && errno != EINTR) {
            return false;
        }
    }
    return fail_with(EINTR);
}

/* Like read. What comes before a problem is given first, and the next call fails. */
static ssize_t read_decoded(struct source *source, char *room) {
    struct source *encoded = source->encoded;
    if (source->sample_deadline_ms && source->end >= SAMPLE_BYTES) {
        errno = EAGAIN;
        return -1;
    }
    encoded->sample_deadline_ms = source->sample_deadline_ms;
    while (!source->problem) {
        size_t available = encoded->end - encoded->start;
        struct transfer transfer = {encoded->data + encoded->start, available, room, BLOCK_BYTES};
        source->problem = decoder_step(source->decoder, &transfer);
        source->damaged = source->problem != NULL;
        encoded->start = encoded->end - transfer.in_size;
        if (transfer.out > room) {
            return transfer.out - room;
        }
        if (source->problem || transfer.in_size < available) {
            continue;
        }
        if (encoded->ended && decoder_is_whole(source->decoder)) {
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

static ssize_t read_plain(const struct source *source, char *room) {
    if (!source->is_file && !wait_for_bytes(source)) {
        return -1;
    }
    return source->is_part ? pread(source->fd, room, BLOCK_BYTES, source->offset)
                           : read(source->fd, room, BLOCK_BYTES);
}

bool source_fill(struct source *source) {
    if (!make_room(source)) {
        return false;
    }
    char *room = source->data + source->end;
    ssize_t count = source->decoder ? read_decoded(source, room) : read_plain(source, room);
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
    if (!source->is_file) {
        source->sample_deadline_ms = now_ms() + SAMPLE_MS;
    }
}

bool source_rewind(struct source *source) {
    source->start = 0;
    source->keeping = false;
    source->sample_deadline_ms = 0;
    if (!source->is_file) {
        return true;
    }
    source->end = 0;
    source->offset = source->origin;
    source->ended = false;
    if (source->decoder) {
        source->problem = NULL;
        decoder_reset(source->decoder);
        return make_room(source) && source_rewind(source->encoded);
    }
    return make_room(source) && lseek(source->fd, source->origin, SEEK_SET) >= 0;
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
