/* A record: a header, a directory of sections, and the sections' bytes. The header's checksum
 * covers the directory, which holds each section's checksum; so a reader can fetch and verify only
 * the sections that it wants. Logs and streams hold the same records. See docs/format.md. */
#ifndef CODEC_RECORD_H
#define CODEC_RECORD_H

#include "buffer.h"

/* A writer holds a larger record only once: each copy gives up its source as it goes. That costs
 * time, which smaller records are spared. */
enum { HUGE_RECORD_BYTES = 16 << 20 };

enum { FORMAT_VERSION = 3, MAX_SECTIONS = 1 << 20 };

/* No record is larger, packed or unpacked.  */
#ifdef FUZZ_RECORD_BYTES
#define MAX_RECORD_BYTES ((uint64_t)FUZZ_RECORD_BYTES)
#else
#define MAX_RECORD_BYTES ((uint64_t)UINT32_MAX)
#endif

enum record_kind {
    RECORD_ADDITION = 'A', /* to the codebook */
    RECORD_CODEBOOK = 'C',
    RECORD_END = 'E',  /* closes a stream */
    RECORD_HEAD = 'H', /* a log's span and state */
    RECORD_KEYFRAME = 'K',
    RECORD_TRAIL = 'P', /* a segment's section 0 alone */
    RECORD_SEGMENT = 'S',
    RECORD_TRUNCATIONS = 'T', /* only in a log's first page */
};

enum record_flags {
    RECORD_OPTIONAL = 1,  /* a reader that does not know the kind may skip it */
    RECORD_RESTART = 2,   /* a segment that predicts from the world alone */
    RECORD_KEY_NOTES = 4, /* its notes give the hashes of its keys */
};

struct record_header {
    char magic[4];
    uint16_t version;
    uint8_t kind;
    uint8_t flags;
    uint32_t section_count;
    uint32_t tick_count;
    uint32_t size;       /* of the whole record */
    uint32_t generation; /* how often the log had been truncated when this was written */
    uint64_t first_tick;
    uint64_t last_tick;
    uint64_t ordinal;  /* how many ticks were recorded before first_tick */
    uint64_t previous; /* the checksum of the segment before; 0 at a log's origin */
    uint64_t checksum;
};

struct record_entry {
    uint32_t section;
    uint32_t size;
    uint64_t checksum;
};

/* What the next segment must name as `previous` to follow this segment or keyframe. */
static inline bool record_is_codebook(const struct record_header *header) {
    return header->kind == RECORD_CODEBOOK || header->kind == RECORD_ADDITION;
}

static inline uint64_t record_link(const struct record_header *header) {
    return header->kind == RECORD_SEGMENT ? header->checksum : header->previous;
}

/* Where the sections begin. */
static inline size_t record_body_at(const struct record_header *header) {
    return sizeof *header + header->section_count * sizeof(struct record_entry);
}

static inline struct record_entry *record_entries(const struct record_header *header) {
    return (struct record_entry *)(header + 1);
}

/* A list of records has a struct buffer for each. */
static inline size_t records_count(const struct buffer *list) {
    return list->size / sizeof(struct buffer);
}

static inline struct buffer *records_at(const struct buffer *list, size_t index) {
    return (struct buffer *)list->data + index;
}

void lc_records_free(struct buffer *list);

/* Whether this version knows the record's kind and flags. */
bool lc_record_is_known(const struct record_header *header);

/* Building: begin, then append each section's bytes to `out` and name it, then seal. */
logctl_status lc_record_begin(struct buffer *out, struct record_header header);
logctl_status lc_record_name_section(struct buffer *out, size_t index, uint32_t section,
                                     size_t start);
void lc_record_seal(struct record_header *header);

/* Builds a record whose one section is these bytes. */
logctl_status lc_record_wrap(struct buffer *out, struct record_header header, const void *data,
                             size_t size);

/* Checking: the header alone, to learn that the directory may be read; then the header with its
 * directory behind it; then each section. */
logctl_status lc_record_check_header(const struct record_header *header);
logctl_status lc_record_check_directory(const struct record_header *header);
logctl_status lc_record_check_section(const struct record_entry *entry, const void *data);

/* Checks all the sections of a whole record whose directory has been checked. */
logctl_status lc_record_check_sections(const struct record_header *header);

/* The checked first section of a whole record whose directory has been checked. */
logctl_status lc_record_unwrap(const struct record_header *header, logctl_str *contents);

#endif
