#include "record.h"

#include "kernels.h"

_Static_assert(sizeof(struct record_header) == 64, "the header is 64 bytes, with no padding");
_Static_assert(sizeof(struct record_entry) == 16, "an entry is 16 bytes, with no padding");

static uint64_t header_checksum(const struct record_header *header) {
    uint64_t seed = checksum(header, offsetof(struct record_header, checksum), 0);
    return checksum(header + 1, record_body_at(header) - sizeof *header, seed);
}

void lc_records_free(struct buffer *list) {
    for (size_t i = 0; i < records_count(list); i++) {
        lc_buffer_free(records_at(list, i));
    }
    lc_buffer_free(list);
}

bool lc_record_is_known(const struct record_header *header) {
    return header->kind != 0 && strchr("ACEHKPST", header->kind) != NULL &&
           header->flags <= (RECORD_OPTIONAL | RECORD_RESTART | RECORD_KEY_NOTES);
}

logctl_status lc_record_begin(struct buffer *out, struct record_header header) {
    memcpy(header.magic, LOGCTL_STREAM_MAGIC, sizeof header.magic);
    header.version = header.version != 0 ? header.version : FORMAT_VERSION;
    header.size = (uint32_t)record_body_at(&header);
    TRY(buffer_assign(out, &header, sizeof header));
    return buffer_resize(out, header.size);
}

logctl_status lc_record_name_section(struct buffer *out, size_t index, uint32_t section,
                                     size_t start) {
    if (out->size > MAX_RECORD_BYTES) {
        return FAIL(LOGCTL_E_LIMIT, "one tick or keyframe takes more than 4 GiB; split the world "
                                    "over several logs");
    }
    struct record_header *header = out->data;
    size_t size = out->size - start;
    record_entries(header)[index] = (struct record_entry){
        section, (uint32_t)size, checksum((const char *)out->data + start, size, 0)};
    header->size = (uint32_t)out->size;
    return LOGCTL_OK;
}

void lc_record_seal(struct record_header *header) {
    header->checksum = header_checksum(header);
}

logctl_status lc_record_wrap(struct buffer *out, struct record_header header, const void *data,
                             size_t size) {
    header.section_count = 1;
    TRY(lc_record_begin(out, header));
    TRY(buffer_append(out, data, size));
    TRY(lc_record_name_section(out, 0, 0, record_body_at(&header)));
    lc_record_seal(out->data);
    return LOGCTL_OK;
}

logctl_status lc_record_check_header(const struct record_header *header) {
    if (memcmp(header->magic, LOGCTL_STREAM_MAGIC, sizeof header->magic) != 0) {
        return FAIL(LOGCTL_E_DAMAGED, "a record does not begin with the magic bytes");
    }
    if (header->section_count > MAX_SECTIONS || header->size < record_body_at(header) ||
        header->size - 1 >= MAX_RECORD_BYTES) {
        return FAIL(LOGCTL_E_DAMAGED, "a record states an impossible size");
    }
    return LOGCTL_OK;
}

logctl_status lc_record_check_directory(const struct record_header *header) {
    if (header->checksum != header_checksum(header)) {
        return FAIL(LOGCTL_E_DAMAGED, "a record's header fails its checksum");
    }
    if (header->version > FORMAT_VERSION ||
        !(lc_record_is_known(header) || (header->flags & RECORD_OPTIONAL))) {
        return FAIL(LOGCTL_E_VERSION,
                    "written in a newer format (version %u, record type %u) than this logctl reads "
                    "(version %d); upgrade logctl",
                    header->version, header->kind, FORMAT_VERSION);
    }
    const struct record_entry *entries = record_entries(header);
    uint64_t size = record_body_at(header);
    for (size_t i = 0; i < header->section_count; i++) {
        size += entries[i].size;
        if (i > 0 && entries[i].section <= entries[i - 1].section) {
            return FAIL(LOGCTL_E_DAMAGED, "a record's sections are out of order");
        }
    }
    return size == header->size ? LOGCTL_OK
                                : FAIL(LOGCTL_E_DAMAGED, "a record's sections do not fill it");
}

logctl_status lc_record_check_section(const struct record_entry *entry, const void *data) {
    return checksum(data, entry->size, 0) == entry->checksum
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_DAMAGED, "a record's contents fail their checksum");
}

logctl_status lc_record_check_sections(const struct record_header *header) {
    const char *data = (const char *)header + record_body_at(header);
    for (size_t i = 0; i < header->section_count; data += record_entries(header)[i++].size) {
        TRY(lc_record_check_section(&record_entries(header)[i], data));
    }
    return LOGCTL_OK;
}

logctl_status lc_record_unwrap(const struct record_header *header, logctl_str *contents) {
    if (header->section_count == 0) {
        return FAIL(LOGCTL_E_DAMAGED, "a record is empty");
    }
    *contents =
        (logctl_str){(const char *)header + record_body_at(header), record_entries(header)->size};
    return lc_record_check_section(record_entries(header), contents->data);
}
