#include "read_ahead.h"

#include "os.h"

/* A smaller segment is read faster than a thread starts. */
enum { SMALLEST_BYTES = 48 << 10 };

static void *load(void *argument) {
    struct read_ahead_job *slot = argument;
    uint64_t found = 0;
    slot->status = lc_logfile_fetch(&slot->file, &slot->fetch, &slot->record, &found);
    if (slot->status == LOGCTL_OK) {
        slot->status = lc_decoder_open(&slot->decoder, slot->record.data, slot->fetch.world);
    }
    return NULL;
}

void lc_read_ahead_start(struct read_ahead *ahead, logctl_log *log, const struct world *world,
                         uint64_t after, uint64_t horizon) {
    for (; ahead->count < AHEAD_SEGMENTS; ahead->count++) {
        size_t next = ahead->first + ahead->count;
        after = ahead->count == 0 ? after : ahead->slots[(next - 1) % AHEAD_SEGMENTS].last_tick;
        struct place place;
        if (after >= horizon || after >= log->head.last_tick ||
            lc_lmdb_find(&log->file, RECORD_SEGMENT, after + 1, 1, &place) != LOGCTL_OK ||
            place.size < SMALLEST_BYTES || lc_os_core_count() <= 1 + ahead->busy_cores) {
            return;
        }
        struct read_ahead_job *slot = &ahead->slots[next % AHEAD_SEGMENTS];
        slot->file.fd = log->file.fd;
        slot->fetch = (struct fetch){RECORD_SEGMENT, after + 1, 1, FETCH_NEEDED, world};
        slot->last_tick = place.tick;
        if (lc_os_thread_start(&slot->thread, load, slot) != 0) {
            return;
        }
    }
}

static struct read_ahead_job *finish_first(struct read_ahead *ahead) {
    assert(ahead->count > 0);
    struct read_ahead_job *slot = &ahead->slots[ahead->first];
    lc_os_thread_join(&slot->thread);
    ahead->first = (ahead->first + 1) % AHEAD_SEGMENTS;
    ahead->count--;
    return slot;
}

bool lc_read_ahead_take(struct read_ahead *ahead, uint64_t from, struct buffer *record,
                        struct decoder *decoder) {
    struct read_ahead_job *slot = ahead->count > 0 ? finish_first(ahead) : NULL;
    if (slot == NULL || slot->status != LOGCTL_OK || slot->fetch.tick != from) {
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
