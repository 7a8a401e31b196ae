#include "stretches.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LEAST_AHEAD = 32 << 20,
    WORLD_ARRAYS = 4, /* a reader's own memory, counted in arrays */
};

/* A place in the stream. Each stretch at work ends with one that is not ready. */
struct read_piece {
    struct read_piece *next;
    bool is_ready;
    struct ArrowArray array; /* zero at the end of a stretch */
    size_t bytes;
    int error;
    const char *message;
};

static bool has_room(const struct stretches *stretches, size_t more) {
    size_t ahead = stretches->queued + more;
    return ahead < LEAST_AHEAD || stretches->queued + ahead < arena_bytes_alive();
}

/* Whether a reader may make that piece or, with NULL, begin a stretch. */
static bool may_go_on(const struct stretches *stretches, const struct read_piece *piece) {
    if (piece == stretches->first) {
        return true;
    }
    return piece != NULL
               ? has_room(stretches, 0)
               : stretches->largest > 0 &&
                     has_room(stretches, stretches->at_work * WORLD_ARRAYS * stretches->largest);
}

/* NULL for want of memory. */
static struct read_piece *add_piece(struct stretches *stretches, struct read_piece *before) {
    struct read_piece *piece = calloc(1, sizeof *piece);
    if (piece != NULL) {
        struct read_piece **link = before != NULL ? &before->next : &stretches->first;
        piece->next = *link;
        *link = piece;
        stretches->last = piece->next == NULL ? piece : stretches->last;
    }
    return piece;
}

static struct read_piece *begin_stretch(struct stretches *stretches, struct reader *reader) {
    struct read_piece *piece = add_piece(stretches, stretches->last);
    if (piece != NULL) {
        uint64_t last;
        logctl_window_stretch(reader->window, stretches->next_tick, &last);
        stretches->next_tick = last + 1;
        stretches->all_taken = last == UINT64_MAX;
        stretches->at_work++;
    }
    return piece;
}

/* Releases the lock meanwhile. Gives the stretch's next piece, if it has one. */
static struct read_piece *make_piece(struct stretches *stretches, struct reader *reader,
                                     struct read_piece *piece) {
    /* The cores of the readers that wait or have ended serve the others' logs. */
    stretches->making++;
    size_t sharing = stretches->largest > 0 ? stretches->making : stretches->thread_count;
    logctl_set_workers(reader->log, sharing < stretches->cores ? stretches->cores / sharing : 1);
    pthread_mutex_unlock(&stretches->lock);
    size_t given = reader->arena.given;
    piece->error = stretches->make(stretches->context, reader, &piece->array);
    piece->bytes = sizeof *piece + reader->arena.given - given;
    piece->message = reader->message;
    pthread_mutex_lock(&stretches->lock);
    struct read_piece *next = piece->array.release != NULL ? add_piece(stretches, piece) : NULL;
    piece->error = piece->array.release != NULL && next == NULL ? ENOMEM : piece->error;
    piece->is_ready = true;
    stretches->making--;
    stretches->all_taken |= piece->error != 0;
    stretches->at_work -= next == NULL;
    stretches->queued += piece->bytes;
    stretches->largest = piece->bytes > stretches->largest ? piece->bytes : stretches->largest;
    if (piece == stretches->first) {
        pthread_cond_signal(&stretches->has_piece);
    }
    return next;
}

static void *work(void *argument) {
    struct reader *reader = argument;
    struct stretches *stretches = reader->shared;
    pthread_mutex_lock(&stretches->lock);
    for (struct read_piece *piece = NULL;
         !stretches->stopping && (piece != NULL || !stretches->all_taken);) {
        if (!may_go_on(stretches, piece)) {
            pthread_cond_wait(&stretches->has_room, &stretches->lock);
        } else if (piece != NULL) {
            piece = make_piece(stretches, reader, piece);
        } else if ((piece = begin_stretch(stretches, reader)) == NULL) {
            break;
        }
    }
    stretches->working--;
    pthread_cond_signal(&stretches->has_piece);
    pthread_mutex_unlock(&stretches->lock);
    return NULL;
}

/* The threads take no signals, which are the program's. */
static void start(struct stretches *stretches) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    stretches->process = getpid();
    stretches->cores = logctl_worker_count(stretches->readers->log);
    pthread_mutex_init(&stretches->lock, NULL);
    pthread_cond_init(&stretches->has_piece, NULL);
    pthread_cond_init(&stretches->has_room, NULL);
    pthread_mutex_lock(&stretches->lock);
    for (; stretches->thread_count < stretches->reader_count; stretches->thread_count++) {
        struct reader *reader = &stretches->readers[stretches->thread_count];
        reader->shared = stretches;
        if (pthread_create(&reader->thread, NULL, work, reader) != 0) {
            break;
        }
    }
    stretches->working = stretches->thread_count;
    pthread_mutex_unlock(&stretches->lock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void drop_first(struct stretches *stretches) {
    struct read_piece *piece = stretches->first;
    stretches->first = piece->next;
    stretches->last = piece->next == NULL ? NULL : stretches->last;
    stretches->queued -= piece->bytes;
    if (piece->array.release != NULL) {
        piece->array.release(&piece->array);
    }
    free(piece);
}

static int take_array(struct stretches *stretches, struct ArrowArray *out) {
    while (out->release == NULL) {
        struct read_piece *piece = stretches->first;
        if (piece == NULL && stretches->working == 0) {
            return stretches->all_taken ? 0 : ENOMEM;
        }
        if (piece == NULL || !piece->is_ready) {
            pthread_cond_wait(&stretches->has_piece, &stretches->lock);
        } else if (piece->error != 0) {
            stretches->message = piece->message;
            return piece->error;
        } else {
            *out = piece->array;
            piece->array.release = NULL;
            drop_first(stretches);
            pthread_cond_broadcast(&stretches->has_room);
        }
    }
    return 0;
}

static bool is_forked(const struct stretches *stretches) {
    return stretches->process != 0 && stretches->process != getpid();
}

int stretches_next(struct stretches *stretches, struct ArrowArray *out) {
    if (is_forked(stretches)) {
        stretches->message = "the stream was begun before a fork; read the window again";
        return EIO;
    }
    if (stretches->process == 0 && stretches->reader_count > 1) {
        start(stretches);
    }
    if (stretches->thread_count == 0) {
        stretches->process = getpid(); /* since the log may start threads */
        stretches->message = stretches->readers->message;
        return stretches->reader_count > 0
                   ? stretches->make(stretches->context, stretches->readers, out)
                   : 0;
    }
    pthread_mutex_lock(&stretches->lock);
    int error = take_array(stretches, out);
    pthread_mutex_unlock(&stretches->lock);
    return error;
}

void stretches_close(struct stretches *stretches) {
    if (is_forked(stretches)) { /* it has no threads here, and they may have been anywhere */
        return;
    }
    if (stretches->thread_count > 0) {
        pthread_mutex_lock(&stretches->lock);
        stretches->stopping = true;
        pthread_cond_broadcast(&stretches->has_room);
        pthread_mutex_unlock(&stretches->lock);
    }
    for (size_t i = 0; i < stretches->thread_count; i++) {
        pthread_join(stretches->readers[i].thread, NULL);
    }
    while (stretches->first != NULL) {
        drop_first(stretches);
    }
    for (size_t i = 0; i < stretches->reader_count; i++) {
        logctl_window_close(stretches->readers[i].window);
        logctl_close(stretches->readers[i].log);
        arena_close(&stretches->readers[i].arena);
    }
}
