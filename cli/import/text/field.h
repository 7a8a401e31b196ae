/* A field is a piece of a line of input: one name or one value, as text. */
#ifndef CLI_FIELD_H
#define CLI_FIELD_H

#include "allocate.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

struct field {
    const char *data;
    uint32_t size;
    uint32_t quoted; /* not a bool, because padding would slow the copy of a field just stored */
};

struct field_list {
    struct field *at;
    size_t count;
    size_t capacity;
};

/* The arguments of "%.*s" for a field, cut to a length that suits a message. */
#define FIELD_TEXT(field) (int)((field).size < 60 ? (field).size : 60), (field).data

static inline struct field field_of(const char *text) {
    return (struct field){text, (uint32_t)strlen(text), false};
}

static inline bool field_is(struct field field, const char *text) {
    return field.size == strlen(text) && memcmp(field.data, text, field.size) == 0;
}

static inline bool field_starts_with(struct field field, const char *text) {
    return field.size >= strlen(text) && memcmp(field.data, text, strlen(text)) == 0;
}

static inline bool field_contains(struct field field, const char *text) {
    const char *const end = field.data + field.size;
    const char *at = memchr(field.data, *text, field.size);
    while (at && !field_starts_with((struct field){at, (uint32_t)(end - at), false}, text)) {
        at = memchr(at + 1, *text, (size_t)(end - at - 1));
    }
    return at != NULL;
}

static inline bool field_is_any_case(struct field field, const char *text) {
    return field.size == strlen(text) && strncasecmp(field.data, text, field.size) == 0;
}

/* `names` ends with NULL, and case is ignored. */
static inline bool field_is_among(struct field field, const char *const *names) {
    while (*names && !field_is_any_case(field, *names)) {
        names++;
    }
    return *names != NULL;
}

static inline void field_list_add(struct field_list *list, struct field field) {
    RESERVE(list->at, list->capacity, list->count + 1);
    list->at[list->count++] = field;
}

/* Drops empty fields from the end, but keeps at least `least`. Returns how many are left. */
static inline size_t field_list_trim(struct field_list *list, size_t least) {
    while (list->count > least && list->at[list->count - 1].size == 0) {
        list->count--;
    }
    return list->count;
}

#endif
