#include "stream.h"

#include "bits.h"

#include <errno.h>

/* Memory grows with the bytes that arrive, not with the size that a header claims. */
static logctl_status fill(struct stream *stream, size_t size) {
    struct buffer *record = &stream->record;
    while (record->size < size) {
        size_t wanted = min_size(size - record->size, record->size + (1 << 20));
        TRY(buffer_reserve(record, record->size + wanted));
        ptrdiff_t got = stream->read(stream->source, buffer_end(record), wanted);
        if (got < 0) {
            return FAIL(LOGCTL_E_IO, "cannot read: %s", strerror(errno));
        }
        if (got == 0) {
            return record->size == 0 ? LOGCTL_END
                                     : FAIL(LOGCTL_E_DAMAGED, "the stream is cut short inside a "
                                                              "record, so it has no end record");
        }
        record->size += (size_t)got;
    }
    return LOGCTL_OK;
}

logctl_status lc_stream_next(struct stream *stream) {
    do {
        stream->offset += stream->record.size;
        stream->record.size = 0;
        logctl_status status = fill(stream, sizeof LOGCTL_STREAM_MAGIC - 1);
        if (status != LOGCTL_OK) {
            return status;
        }
        if (stream->offset == 0 &&
            memcmp(stream->record.data, LOGCTL_STREAM_MAGIC, stream->record.size) != 0) {
            return FAIL(LOGCTL_E_FORMAT, "not a logctl stream");
        }
        TRY(fill(stream, sizeof(struct record_header)));
        TRY(lc_record_check_header(stream->record.data));
        TRY(fill(stream, record_body_at(stream->record.data)));
        TRY(lc_record_check_directory(stream->record.data));
        TRY(fill(stream, ((const struct record_header *)stream->record.data)->size));
    } while (!lc_record_is_known(stream->record.data));
    return LOGCTL_OK;
}
