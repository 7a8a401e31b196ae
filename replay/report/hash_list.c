/* Reads what logctl hash writes.
 *
 * Before its tick,hash lines, a list has a line for each glob that it was made with, such as "#
 * ignore render.*", and "# events sorted" if it is of a folder. It takes 16 bytes a tick. */
#include "compare.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* A line has room for the longest glob that logctl hash takes, with every byte escaped. */
enum { LINE_BYTES = 2048, FIELD_BYTES = 128, HASH_DIGITS = 16, READ_BYTES = 16 << 10 };

struct hash_list {
    struct buffer ticks, hashes; /* uint64_t */
    struct buffer keys, ignore;  /* char *, owned */
    bool events_sorted;
};

/* Either form of a line: 7,00000000000000ff or {"tick": 7, "hash": "00000000000000ff"}. */
static bool parse_line(const char *line, uint64_t *tick, uint64_t *hash) {
    char digits[FIELD_BYTES];
    char hex[FIELD_BYTES];
    int end = 0;
    if (sscanf(line, " %127[0-9],%127[0-9a-fA-F] %n", digits, hex, &end) != 2 &&
        sscanf(line, " {\"tick\": %127[0-9], \"hash\": \"%127[0-9a-fA-F]\"%*[},] %n", digits, hex,
               &end) != 2) {
        return false;
    }
    *hash = strtoull(hex, NULL, 16);
    errno = 0;
    *tick = strtoull(digits, NULL, 10);
    return line[end] == '\0' && strlen(hex) == HASH_DIGITS && errno == 0;
}

/* Ends a JSON string at its closing quote, in place. False if it has an escape that stands for
 * another character than the one after the backslash. */
static bool unquote(char *text) {
    char *to = text;
    for (; *text != '"'; *to++ = *text++) {
        if (*text == '\0' || (*text == '\\' && *++text != '"' && *text != '\\')) {
            return false;
        }
    }
    *to = '\0';
    return true;
}

/* The glob in either form of a line of the header: # keys x or {"keys": "x"}. NULL for another
 * line. */
static char *parse_glob(char *line, const char *option) {
    char name[FIELD_BYTES];
    int at = 0;
    if (sscanf(line, "# %127[a-z]%n", name, &at) == 1 && strcmp(name, option) == 0 &&
        line[at] == ' ') {
        line[strcspn(line, "\r\n")] = '\0';
        return line + at + 1;
    }
    at = 0;
    if (sscanf(line, " {\"%127[a-z]\": \"%n", name, &at) == 1 && at > 0 &&
        strcmp(name, option) == 0 && unquote(line + at)) {
        return line + at;
    }
    return NULL;
}

static logctl_status add_glob(struct buffer *globs, const char *glob) {
    TRY(buffer_resize(globs, globs->size + sizeof glob));
    char **added = (char **)buffer_end(globs) - 1;
    *added = strdup(glob);
    return *added != NULL ? LOGCTL_OK : FAIL_MEMORY();
}

/* LOGCTL_E_FORMAT, with no message, if it is no line of a list. */
static logctl_status take_line(struct hash_list *list, char *line) {
    if (line[0] != '\0' && line[strspn(line, "[] \r\n")] == '\0') {
        return LOGCTL_OK;
    }
    const char *kept = list->ticks.size == 0 ? parse_glob(line, "keys") : NULL;
    const char *ignored = list->ticks.size == 0 && !kept ? parse_glob(line, "ignore") : NULL;
    if (kept != NULL || ignored != NULL) {
        return kept ? add_glob(&list->keys, kept) : add_glob(&list->ignore, ignored);
    }
    const char *order = list->ticks.size == 0 ? parse_glob(line, "events") : NULL;
    if (order != NULL) {
        list->events_sorted = strcmp(order, "sorted") == 0;
        return list->events_sorted ? LOGCTL_OK : LOGCTL_E_FORMAT;
    }
    uint64_t tick = 0;
    uint64_t hash = 0;
    TRY(parse_line(line, &tick, &hash) ? buffer_append(&list->ticks, &tick, sizeof tick)
                                       : LOGCTL_E_FORMAT);
    return buffer_append(&list->hashes, &hash, sizeof hash);
}

/* *number counts the lines that were taken. */
static logctl_status take_lines(struct hash_list *list, logctl_read read, void *source,
                                size_t *number) {
    char block[READ_BYTES];
    char line[LINE_BYTES];
    size_t size = 0;
    for (ptrdiff_t count; (count = read(source, block, sizeof block)) != 0;) {
        TRY(count < 0 ? FAIL(LOGCTL_E_IO, "%s", strerror(errno)) : LOGCTL_OK);
        for (ptrdiff_t i = 0; i < count; i++) {
            TRY(size < LINE_BYTES - 1 ? LOGCTL_OK : LOGCTL_E_FORMAT);
            line[size++] = block[i];
            if (block[i] == '\n') {
                line[size] = '\0';
                TRY(take_line(list, line));
                size = 0;
                ++*number;
            }
        }
    }
    line[size] = '\0';
    return size > 0 ? take_line(list, line) : LOGCTL_OK;
}

logctl_status logctl_hash_list_read(logctl_read read, void *source, logctl_run *run) {
    struct hash_list list = {0};
    size_t number = 0;
    const logctl_status status = take_lines(&list, read, source, &number);
    run->count = list.hashes.size / sizeof *run->hashes;
    run->ticks = list.ticks.data;
    run->hashes = list.hashes.data;
    run->keys = (const char *const *)list.keys.data;
    run->key_count = list.keys.size / sizeof *run->keys;
    run->ignore = (const char *const *)list.ignore.data;
    run->ignore_count = list.ignore.size / sizeof *run->ignore;
    if (run->size > offsetof(logctl_run, events_sorted)) {
        run->events_sorted = list.events_sorted;
    }
    if (status == LOGCTL_E_FORMAT) {
        return FAIL(status,
                    "%s:%zu: this is not a log, nor a tick,hash line from logctl hash; "
                    "logctl append makes a log from other data",
                    run_name(run), number + 1);
    }
    return status < 0 ? FAIL_AT(status, "%s", run_name(run)) : LOGCTL_OK;
}

static void free_globs(const char *const *globs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free((void *)globs[i]);
    }
    free((void *)globs);
}

void logctl_hash_list_free(logctl_run *run) {
    free((void *)run->ticks);
    free((void *)run->hashes);
    free_globs(run->keys, run->key_count);
    free_globs(run->ignore, run->ignore_count);
}
