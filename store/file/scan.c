#include "scan.h"

#include "bits.h"
#include "lmdb_read.h"

enum { BLOCK_BYTES = 1 << 20, MAGIC_BYTES = sizeof LOGCTL_STREAM_MAGIC - 1 };

/* Adds the record at `offset`, if there is one that this version knows. */
static logctl_status try_record(int fd, uint64_t offset, struct buffer *scratch,
                                struct buffer *found) {
    struct found_record record = {.offset = offset};
    TRY(lc_read_at(fd, &record.header, sizeof record.header, offset));
    TRY(lc_record_check_header(&record.header));
    TRY(buffer_reserve(scratch, record_body_at(&record.header)));
    TRY(lc_read_at(fd, scratch->data, record_body_at(&record.header), offset));
    TRY(lc_record_check_directory(scratch->data));
    return lc_record_is_known(&record.header) ? buffer_append(found, &record, sizeof record)
                                              : LOGCTL_OK;
}

static logctl_status scan(int fd, struct buffer *block, struct buffer *scratch,
                          struct buffer *found) {
    uint64_t file_size;
    TRY(lc_file_size(fd, &file_size));
    TRY(buffer_reserve(block, BLOCK_BYTES + MAGIC_BYTES));
    const char *bytes = block->data;
    for (uint64_t start = 0; start < file_size; start += BLOCK_BYTES) {
        size_t size = min_size(file_size - start, BLOCK_BYTES + MAGIC_BYTES - 1);
        TRY(lc_read_at(fd, block->data, size, start));
        for (const char *at = bytes;
             (at = memmem(at, size - (size_t)(at - bytes), LOGCTL_STREAM_MAGIC, MAGIC_BYTES));
             at++) {
            logctl_status status = try_record(fd, start + (uint64_t)(at - bytes), scratch, found);
            TRY(status == LOGCTL_E_DAMAGED ? LOGCTL_OK : status);
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_scan_records(int fd, struct buffer *found) {
    struct buffer block = {0};
    struct buffer scratch = {0};
    logctl_status status = scan(fd, &block, &scratch, found);
    lc_buffer_free(&block);
    lc_buffer_free(&scratch);
    return status;
}

logctl_status lc_scan_read(int fd, const struct found_record *found, struct buffer *out) {
    char last;
    TRY(lc_read_at(fd, &last, 1, found->offset + found->header.size - 1)); /* before allocating */
    TRY(buffer_reserve(out, found->header.size));
    TRY(lc_read_at(fd, out->data, found->header.size, found->offset));
    return memcmp(out->data, &found->header, sizeof found->header) == 0
               ? lc_record_check_directory(out->data)
               : FAIL(LOGCTL_E_DAMAGED, "a record was overwritten while it was being read");
}
