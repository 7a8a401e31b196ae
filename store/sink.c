#include "sink.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static logctl_status write_record(int fd, const struct record_header *record) {
    for (size_t done = 0; done < record->size;) {
        ssize_t written = write(fd, (const char *)record + done, record->size - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return FAIL(LOGCTL_E_IO, "cannot write: %s", strerror(errno));
        }
    }
    return LOGCTL_OK;
}

/* Packs a segment or keyframe as the next link in the chain, and moves the head past a segment. */
static logctl_status chain(struct sink *sink, struct segment *segment, struct head *head,
                           struct buffer *out) {
    struct record_header *header = &segment->header;
    bool is_keyframe = header->kind == RECORD_KEYFRAME;
    header->generation = head->generation;
    header->ordinal = head->first_ordinal + head->tick_count - is_keyframe;
    header->previous = head->link;
    TRY(lc_segment_pack(segment, &sink->packer, out));
    if (!is_keyframe) {
        head->first_tick = head->tick_count == 0 ? header->first_tick : head->first_tick;
        head->last_tick = header->last_tick;
        head->tick_count += header->tick_count;
        head->link = record_link(out->data);
    }
    return LOGCTL_OK;
}

logctl_status lc_sink_store(struct sink *sink, struct delivery *delivery, uint64_t *bytes) {
    struct head head = sink->env.head;
    struct edit edits[4] = {0};
    struct buffer *records = sink->records;
    size_t count = 0;
    *bytes = 0;
    if (delivery->codebook.size > 0) {
        TRY(lc_record_wrap(&records[count++], (struct record_header){.kind = RECORD_CODEBOOK},
                           delivery->codebook.data, delivery->codebook.size));
    }
    struct segment *segments[] = {&delivery->segment, &delivery->keyframe};
    for (size_t i = 0; i < 2 && segments[i]->header.tick_count > 0; i++) {
        TRY(chain(sink, segments[i], &head, &records[count]));
        *bytes += records[count++].size;
    }
    if (sink->stream_fd < 0) {
        for (size_t i = 0; i < count; i++) {
            edits[i].record = records[i].data;
        }
        head.open = !delivery->closing;
        return lc_env_commit(&sink->env, head, edits, count);
    }
    if (delivery->closing) {
        struct record_header end = {.kind = RECORD_END, .previous = head.link};
        TRY(lc_record_begin(&records[count], end));
        lc_record_seal(records[count++].data);
    }
    for (size_t i = 0; i < count; i++) {
        TRY(write_record(sink->stream_fd, records[i].data));
    }
    sink->env.head = head;
    return LOGCTL_OK;
}

void lc_sink_close(struct sink *sink) {
    lc_env_close(&sink->env);
    lc_packer_free(&sink->packer);
    for (size_t i = 0; i < sizeof sink->records / sizeof sink->records[0]; i++) {
        lc_buffer_free(&sink->records[i]);
    }
    free(sink->name);
}
