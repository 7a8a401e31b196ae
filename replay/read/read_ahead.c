#include "read_ahead.h"

/* A smaller segment is read faster than a thread wakes. */
enum { SMALLEST_BYTES = 48 << 10 };

static logctl_status load(void *context, size_t index, size_t worker) {
    (void)index;
    (void)worker;
    struct read_ahead_job *slot = context;
    uint64_t found = 0;
    logctl_status status = lc_logfile_fetch(&slot->file, &slot->fetch, &slot->record, &found);
    if (status != LOGCTL_OK) {
        return status < 0 ? status : LOGCTL_E_MISSING;
    }
    return lc_decoder_open(&slot->decoder, slot->record.data, slot->fetch.world, NULL);
}

void lc_read_ahead_start(struct read_ahead *ahead, logctl_log *log, const struct world *world,
                         const struct buffer *record, uint64_t horizon) {
    const struct record_header *header = record->data;
    uint64_t after = header->last_tick;
    double share = (double)record->size / header->size; /* that the world needs */
    for (; ahead->count < AHEAD_SEGMENTS; ahead->count++) {
        size_t next = ahead->first + ahead->count;
        after = ahead->count == 0 ? after : ahead->slots[(next - 1) % AHEAD_SEGMENTS].last_tick;
        struct place place;
        /* A job reads the file, which may have lost what is held in memory. */
        if (log->file.in_memory.segments.size > 0 || after >= horizon ||
            after >= log->head.last_tick ||
            lc_lmdb_find(&log->file, RECORD_SEGMENT, after + 1, 1, &place) != LOGCTL_OK ||
            (double)place.size * share < SMALLEST_BYTES ||
            log->workers.size <= 1 + log->workers.spared) {
            return;
        }
        struct read_ahead_job *slot = &ahead->slots[next % AHEAD_SEGMENTS];
        slot->file.fd = log->file.fd;
        slot->fetch = (struct fetch){RECORD_SEGMENT, after + 1, 1, FETCH_NEEDED, world};
        slot->last_tick = place.tick;
        slot->job.task = load;
        slot->job.context = slot;
        slot->job.count = 1;
        ahead->workers = &log->workers;
        lc_job_begin(ahead->workers, &slot->job);
    }
}

static struct read_ahead_job *finish_first(struct read_ahead *ahead) {
    assert(ahead->count > 0);
    struct read_ahead_job *slot = &ahead->slots[ahead->first];
    (void)lc_job_finish(ahead->workers, &slot->job);
    ahead->first = (ahead->first + 1) % AHEAD_SEGMENTS;
    ahead->count--;
    return slot;
}

bool lc_read_ahead_take(struct read_ahead *ahead, uint64_t from, struct buffer *record,
                        struct decoder *decoder) {
    struct read_ahead_job *slot = ahead->count > 0 ? finish_first(ahead) : NULL;
    if (slot == NULL || slot->job.status != LOGCTL_OK || slot->fetch.tick != from) {
        lc_read_ahead_drop(ahead);
        return false;
    }
    struct decoder spent = *decoder;
    *decoder = slot->decoder;
    slot->decoder = spent;
    buffer_swap(record, &slot->record);
    return true;
}

void lc_read_ahead_drop(struct read_ahead *ahead) {
    while (ahead->count > 0) {
        finish_first(ahead);
    }
}

void lc_read_ahead_free(struct read_ahead *ahead) {
    lc_read_ahead_drop(ahead);
    for (size_t i = 0; i < AHEAD_SEGMENTS; i++) {
        lc_buffer_free(&ahead->slots[i].file.pages);
        lc_buffer_free(&ahead->slots[i].record);
        lc_decoder_free(&ahead->slots[i].decoder);
    }
}
