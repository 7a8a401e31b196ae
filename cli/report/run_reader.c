#include "run_reader.h"

#include "ingest.h"

#include <unistd.h>

enum { FIRST_BYTES = 1 << 20, STACK_BYTES = 8 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;

/* Gives the turn to the reader or takes it away, and waits for the reverse unless it is done. */
static void pass_turn(struct run_reader *reader, bool to_reader) {
    pthread_mutex_lock(&lock);
    reader->has_turn = to_reader;
    pthread_cond_broadcast(&turn_changed);
    while (reader->has_turn == to_reader && (to_reader || !reader->is_done)) {
        pthread_cond_wait(&turn_changed, &lock);
    }
    pthread_mutex_unlock(&lock);
}

/* False if only reading on would tell. */
static bool find_last_tick(const struct append_request *request, uint64_t *last) {
    bool is_known = !request->text.rewind;
    *last = 0;
    for (size_t i = 0; i < request->input_count; i++) {
        const struct append_input *input = &request->inputs[i];
        is_known &= input->surveyed_whole;
        *last = input->last_tick > *last ? input->last_tick : *last;
    }
    return is_known;
}

static bool goes_on(struct append_watch *watch, const uint64_t *tick) {
    struct run_reader *reader = (struct run_reader *)watch;
    logctl_writer *writer = reader->request.schema.writer;
    if (tick == NULL) {
        pass_turn(reader, false);
        return !reader->must_stop;
    }
    if (!reader->pauses || *tick < reader->first_pause) {
        return true;
    }
    logctl_counters counters = {.size = sizeof counters};
    logctl_writer_counters(writer, &counters);
    uint64_t last = 0;
    if ((counters.buffered_bytes < reader->next_bytes &&
         (*tick == 0 || *tick != reader->first_pause)) ||
        !find_last_tick(&reader->request, &last) || *tick >= last || logctl_flush(writer) < 0) {
        return true;
    }
    reader->next_bytes = 2 * counters.buffered_bytes;
    reader->tick = *tick;
    pass_turn(reader, false);
    if (reader->must_stop) {
        /* Closing the writer gives any failure again. */
        (void)logctl_end_tick(writer, last);
    }
    return !reader->must_stop;
}

static void *run(void *context) {
    struct run_reader *reader = context;
    pthread_mutex_lock(&lock); /* which the starter holds until it waits */
    pthread_mutex_unlock(&lock);
    cli_hold_notes(&reader->notes);
    reader->has_failed = !ingest(&reader->request);
    pthread_mutex_lock(&lock);
    reader->is_done = true;
    pthread_mutex_unlock(&lock);
    pass_turn(reader, false);
    return NULL;
}

static void start(struct run_reader *reader) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_lock(&lock);
    const int error = pthread_create(&reader->thread, &attributes, run, reader);
    reader->has_turn = reader->has_thread = error == 0;
    while (reader->has_turn) {
        pthread_cond_wait(&turn_changed, &lock);
    }
    pthread_mutex_unlock(&lock);
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        cli_note("cannot start a thread: %s", strerror(error));
        reader->is_done = reader->has_failed = true;
    }
}

void run_reader_advance(struct run_reader *reader) {
    if (!reader->is_done && reader->has_thread) {
        pass_turn(reader, true);
    } else if (!reader->is_done) {
        start(reader);
    }
}

void run_reader_stop(struct run_reader *reader) {
    reader->must_stop = true;
    if (reader->has_thread) {
        run_reader_advance(reader);
        pthread_join(reader->thread, NULL);
        reader->has_thread = false;
    }
    reader->is_done = true;
}

/* A request cuts its items up, and frees its lists. So this is one block, with the items' text. */
static void copy_list(struct cli_list *list) {
    size_t size = list->count * sizeof(char *);
    for (size_t i = 0; i < list->count; i++) {
        size += strlen(list->items[i]) + 1;
    }
    char **items = (char **)allocate(size, 1);
    char *text = (char *)(items + list->count);
    for (size_t i = 0; i < list->count; i++) {
        const size_t item_size = strlen(list->items[i]) + 1;
        items[i] = memcpy(text, list->items[i], item_size);
        text += item_size;
    }
    list->items = items;
}

bool run_reader_prepare(struct run_reader *reader, char **paths,
                        const struct append_request *reading, const char *log) {
    struct append_request *request = &reader->request;
    *request = *reading;
    request->log = log;
    request->operands = paths;
    request->text.omits_summary = true;
    request->watch = &reader->watch;
    reader->watch.goes_on = goes_on;
    reader->next_bytes = FIRST_BYTES;
    copy_list(&request->types);
    copy_list(&request->text.columns);
    copy_list(&request->text.nulls);
    unlink(log);
    struct bytes *outer = cli_hold_notes(&reader->notes);
    reader->is_done = reader->has_failed = !request_prepare(request);
    cli_hold_notes(outer);
    return !reader->has_failed;
}

void run_reader_tell(const struct run_reader *reader) {
    const struct bytes *notes = &reader->notes;
    const char *log = reader->request.log;
    for (size_t at = 0; at < notes->size; at += strlen(notes->data + at) + 1) {
        if (strncmp(notes->data + at, log, strlen(log)) != 0) {
            cli_note("%s", notes->data + at);
        }
    }
}

void run_reader_free(struct run_reader *reader) {
    run_reader_stop(reader);
    request_free(&reader->request);
    free(reader->notes.data);
}
