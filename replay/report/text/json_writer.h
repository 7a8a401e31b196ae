/* The one writer of JSON. Each call adds a member called `name` to the object that is open. With a
 * NULL name it adds an element to the array that is open, or begins the document.
 *
 *     struct json json = {.output = output};
 *     json_object(&json, NULL);
 *     json_uint(&json, "tick", 7);
 *     lc_json_close(&json);
 *
 * Each member of the document has a line, and so has each object in an array. */
#ifndef REPLAY_JSON_WRITER_H
#define REPLAY_JSON_WRITER_H

#include "value_text.h"

/* Starts as zeros but for the first three. It nests up to 64 deep. */
struct json {
    struct output *output;
    bool compact; /* no spaces or line breaks */
    bool typed;   /* as the report's option of that name */
    unsigned depth;
    uint64_t arrays; /* a bit for each that is open, the innermost lowest */
    bool follows;    /* the innermost has a member already */
};

/* Begins a member whose value the caller then writes to the output that this returns. */
struct output *lc_json_member(struct json *json, const char *name);

void lc_json_open(struct json *json, const char *name, bool is_array);
void lc_json_close(struct json *json);

static inline void json_object(struct json *json, const char *name) {
    lc_json_open(json, name, false);
}

static inline void json_array(struct json *json, const char *name) {
    lc_json_open(json, name, true);
}

/* Closes all that is open, if anything is. */
static inline void json_end(struct json *json) {
    while (json->depth > 0) {
        lc_json_close(json);
    }
}

/* Writes null unless the member is `known`, and returns `known`. */
static inline bool lc_json_null_unless(struct json *json, const char *name, bool known) {
    if (!known) {
        output_text(lc_json_member(json, name), "null");
    }
    return known;
}

/* Begins an object if it is `known`, and else writes null. Returns `known`. */
static inline bool json_object_if(struct json *json, const char *name, bool known) {
    return lc_json_null_unless(json, name, known) && (json_object(json, name), true);
}

static inline void json_flag(struct json *json, const char *name, bool value) {
    output_scalar(lc_json_member(json, name), LOGCTL_BOOL, value);
}

static inline void json_uint(struct json *json, const char *name, uint64_t value) {
    output_scalar(lc_json_member(json, name), LOGCTL_U64, value);
}

/* These write null for a value that is not known, not finite, or NULL. */
void lc_json_uint_if(struct json *json, const char *name, bool known, uint64_t value);
void lc_json_real_if(struct json *json, const char *name, bool known, double value);
void lc_json_text(struct json *json, const char *name, const char *text);

/* {"from": FROM, "to": TO}, or null. */
void lc_json_range_if(struct json *json, const char *name, bool known, uint64_t from, uint64_t to);

/* A string of 16 hex digits. */
void lc_json_hash(struct json *json, const char *name, uint64_t hash);

/* A string even for a number, so that u64 and NaN survive; null if absent. */
void lc_json_value(struct json *json, const char *name, const logctl_value *value);

/* That, and the member NAME_text for a label, bytes or a fixed-point value. */
void lc_json_cell(struct json *json, const char *name, const logctl_key_info *key,
                  const logctl_value *value);

/* The member first_differing_byte, if both values are bytes. */
void lc_json_offset(struct json *json, const logctl_key_info *key, const logctl_value *a,
                    const logctl_value *b);

/* The members key, before and after, with those that go with them. */
void lc_json_change(struct json *json, const logctl_key_info *key, const logctl_change *change);

/* The member rid; and coordinates and rid_hex, where they apply. */
void lc_json_rid(struct json *json, const logctl_table_info *table, logctl_value rid);

#endif
