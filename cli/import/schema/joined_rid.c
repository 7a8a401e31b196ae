/* A rid of several columns is the string of their values with commas between, as Python's pairs
 * are. If some part holds a comma, every comma and backslash in the parts gets a backslash before
 * it. Such a rid has more commas than any plain one, so no two rows can get the same. */
#include "header.h"

static struct field part_at(const struct header *header, const struct field *fields, size_t i) {
    return header->rid_parts[i] == NO_FIELD ? field_of("") : fields[header->rid_parts[i]];
}

/* 7.0 and 7.0e+00 are how a table of floats prints the id 7. */
static bool add_whole(struct bytes *rid, struct field part) {
    const bool negative = part.size > 1 && part.data[0] == '-';
    const struct field digits = {part.data + negative, part.size - negative, false};
    uint64_t number;
    if (!memchr(part.data, '.', part.size) || !value_parse_rid(digits, &number)) {
        return false;
    }
    char text[NUMBER_TEXT_BYTES];
    bytes_append(rid, "-", negative && number > 0);
    bytes_append(rid, text, (size_t)(scalar_text(text, LOGCTL_U64, number) - text));
    return true;
}

struct field header_join_rid(const struct header *header, struct feed *feed,
                             const struct field *fields) {
    bool escaped = false;
    bool empty = true;
    for (size_t i = 0; i < header->rid_part_count; i++) {
        const struct field part = part_at(header, fields, i);
        escaped |= memchr(part.data, ',', part.size) != NULL;
        empty &= part.size == 0;
    }
    if (empty) {
        return field_of("");
    }
    struct bytes *rid = &feed->joined_rid;
    RESERVE(rid->data, rid->capacity, 1);
    rid->size = 0;
    for (size_t i = 0; i < header->rid_part_count; i++) {
        const struct field part = part_at(header, fields, i);
        bytes_append(rid, ",", i > 0);
        if (add_whole(rid, part)) {
            continue;
        }
        for (const char *p = part.data; p < part.data + part.size; p++) {
            if (escaped && (*p == ',' || *p == '\\')) {
                bytes_append(rid, "\\", 1);
            }
            bytes_append(rid, p, 1);
        }
    }
    return (struct field){rid->data, (uint32_t)rid->size, false};
}
