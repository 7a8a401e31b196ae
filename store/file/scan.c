#include "scan.h"

#include "bits.h"
#include "lmdb_read.h"
#include "piece.h"

enum { BLOCK_BYTES = 1 << 20, MAGIC_BYTES = sizeof LOGCTL_STREAM_MAGIC - 1 };

/* Adds the record at `offset`, if there is one that this version knows. */
static logctl_status try_record(int fd, uint64_t offset, struct buffer *scratch,
                                struct buffer *found, struct buffer *pieces) {
    struct found_record record = {.offset = offset};
    TRY(lc_read_at(fd, &record.header, sizeof record.header, offset));
    TRY(lc_record_check_header(&record.header));
    TRY(buffer_reserve(scratch, record_body_at(&record.header)));
    TRY(lc_read_at(fd, scratch->data, record_body_at(&record.header), offset));
    TRY(lc_record_check_directory(scratch->data));
    if (is_piece(&record.header)) {
        return buffer_append(pieces, &record, sizeof record);
    }
    return lc_record_is_known(&record.header) ? buffer_append(found, &record, sizeof record)
                                              : LOGCTL_OK;
}

static const char *find_magic(const char *at, const char *end) {
    for (; (at = memchr(at, LOGCTL_STREAM_MAGIC[0], (size_t)(end - at))) != NULL; at++) {
        if (end - at >= MAGIC_BYTES && memcmp(at, LOGCTL_STREAM_MAGIC, MAGIC_BYTES) == 0) {
            return at;
        }
    }
    return NULL;
}

static logctl_status scan(int fd, struct buffer *block, struct buffer *scratch,
                          struct buffer *found, struct buffer *pieces) {
    uint64_t file_size;
    TRY(lc_file_size(fd, &file_size));
    TRY(buffer_reserve(block, BLOCK_BYTES + MAGIC_BYTES));
    const char *bytes = block->data;
    for (uint64_t start = 0; start < file_size; start += BLOCK_BYTES) {
        size_t size = min_size(file_size - start, BLOCK_BYTES + MAGIC_BYTES - 1);
        TRY(lc_read_at(fd, block->data, size, start));
        for (const char *at = bytes; (at = find_magic(at, bytes + size)) != NULL; at++) {
            logctl_status status =
                try_record(fd, start + (uint64_t)(at - bytes), scratch, found, pieces);
            TRY(status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status);
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_scan_records(int fd, struct buffer *found, struct buffer *pieces) {
    struct buffer block = {0};
    struct buffer scratch = {0};
    logctl_status status = scan(fd, &block, &scratch, found, pieces);
    lc_buffer_free(&block);
    lc_buffer_free(&scratch);
    return status;
}

/* Where a piece's bytes begin. A record without pieces, as in a stream, lies in one run. */
static uint64_t piece_offset(const struct found_record *found, const struct buffer *pieces,
                             size_t index) {
    const struct found_record *piece = pieces->data;
    for (size_t i = 0; index > 0 && i < pieces->size / sizeof *piece; i++) {
        if (piece[i].header.previous == found->header.checksum &&
            piece[i].header.kind == piece_kind(found->header.kind, index)) {
            return piece[i].offset + sizeof piece->header;
        }
    }
    return found->offset + index * PIECE_BYTES;
}

logctl_status lc_scan_read(int fd, const struct found_record *found, const struct buffer *pieces,
                           struct buffer *out) {
    for (size_t at = 0; at < found->header.size; at += PIECE_BYTES) {
        size_t size = min_size(found->header.size - at, PIECE_BYTES);
        TRY(buffer_reserve(out, at + size));
        TRY(lc_read_at(fd, (char *)out->data + at, size,
                       piece_offset(found, pieces, at / PIECE_BYTES)));
    }
    return memcmp(out->data, &found->header, sizeof found->header) == 0
               ? lc_record_check_directory(out->data)
               : FAIL(LOGCTL_E_DAMAGED, "a record was overwritten while it was being read");
}
