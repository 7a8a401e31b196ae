/* A JSON line with no tick describes the run, and its members become the log's metadata. They wait
 * here until the reading that records, since a survey must leave nothing in the log. */
#ifndef CLI_JSON_METADATA_H
#define CLI_JSON_METADATA_H

#include "json_flatten.h"

/* More lines without a tick than this are rows, whatever they look like. */
enum { MAX_METADATA_LINES = 1000 };

/* Hashes of a line. */
struct json_outline {
    uint64_t names, numbers;
};

struct json_metadata {
    struct json_outline outlines[MAX_METADATA_LINES];
    struct bytes waiting; /* names and values by turns, each with a NUL after it */
    size_t lines;         /* in this reading */
    bool noted;
};

bool json_metadata_add(struct json_metadata *metadata, const struct json_row *row,
                       const struct feed *feed);

/* Sets what waits, unless this is a survey. */
bool json_metadata_store(struct json_metadata *metadata, const struct feed *feed);

/* Whether an earlier line had the same members with other numbers, as lines of results have. */
bool json_metadata_recurs(const struct json_metadata *metadata, const struct json_row *row);

#endif
