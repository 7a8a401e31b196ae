/* Copying and searching text, where not every C library has a call for it. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdbool.h>
#include <string.h>

/* Gives the end of the copy. */
static inline char *put_bytes(void *to, const void *data, size_t size) {
    return (char *)memcpy(to, data, size) + size;
}

/* Gives the end of the copy, where it puts a NUL. */
static inline char *put_text(char *to, const char *text) {
    return put_bytes(to, text, strlen(text) + 1) - 1;
}

/* NULL if the character is not there. */
static inline const char *find_last(const char *data, char c, size_t size) {
    while (size > 0 && data[size - 1] != c) {
        size--;
    }
    return size > 0 ? data + size - 1 : NULL;
}

/* Ends *rest at its first `separator`, and gives that part. *rest becomes what follows, or NULL. */
static inline char *cut_at(char **rest, char separator) {
    char *part = *rest;
    *rest = strchr(part, separator);
    if (*rest != NULL) {
        *(*rest)++ = '\0';
    }
    return part;
}

#endif
