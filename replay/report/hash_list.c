#include "run_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 2 * LIST_GLOB_BYTES + 32, FIELD_BYTES = 128, HASH_DIGITS = 16 };

/* A pipe, or a file that begins with text, cannot be a log, so it is read as hashes. */
static bool holds_hashes(const char *path) {
    struct system_file about;
    if (!system_describe_path(path, &about)) {
        return false;
    }
    if (about.kind != FILE_REGULAR) {
        return about.kind == FILE_PIPE;
    }
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return false;
    }
    int first = getc(file);
    fclose(file);
    return isprint(first) || isspace(first);
}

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
    return line[end] == '\0' && strlen(hex) == HASH_DIGITS && cli_parse_u64(digits, tick);
}

/* The array's capacity is the next power of two. */
static void append(const uint64_t **array, size_t count, uint64_t value) {
    uint64_t *items = (uint64_t *)*array;
    if ((count & (count - 1)) == 0) {
        items = allocated(realloc(items, (count ? 2 * count : 1) * sizeof *items));
    }
    items[count] = value;
    *array = items;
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
 * line.
 */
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

static void add_glob(const char *const **globs, size_t *count, const char *glob) {
    char **items = (char **)allocated(realloc((void *)*globs, (*count + 1) * sizeof *items));
    items[(*count)++] = allocated(strdup(glob));
    *globs = (const char *const *)items;
}

static void free_globs(const char *const *globs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        free((void *)globs[i]);
    }
    free((void *)globs);
}

static int read_hashes(logctl_run *run, FILE *file) {
    char line[LINE_BYTES];
    for (size_t number = 1; fgets(line, sizeof line, file) != NULL; number++) {
        uint64_t tick = 0;
        uint64_t hash = 0;
        if (line[0] != '\0' && line[strspn(line, "[] \r\n")] == '\0') {
            continue;
        }
        const char *kept = run->count == 0 ? parse_glob(line, "keys") : NULL;
        const char *ignored = run->count == 0 && !kept ? parse_glob(line, "ignore") : NULL;
        if (kept != NULL) {
            add_glob(&run->keys, &run->key_count, kept);
            continue;
        }
        if (ignored != NULL) {
            add_glob(&run->ignore, &run->ignore_count, ignored);
            continue;
        }
        if (!parse_line(line, &tick, &hash)) {
            return cli_fail("%s:%zu: this is not a log, nor a tick,hash line from logctl hash; "
                            "logctl append makes a log from other data",
                            run->name, number);
        }
        append(&run->ticks, run->count, tick);
        append(&run->hashes, run->count, hash);
        run->count++;
    }
    return ferror(file) ? cli_fail("%s: %s", run->name, strerror(errno)) : EXIT_OK;
}

int run_file_open(logctl_run *run, const char *path) {
    run->size = sizeof *run;
    run->name = path;
    if (strcmp(path, "-") == 0) {
        run->name = "stdin";
        return read_hashes(run, stdin);
    }
    if (!holds_hashes(path)) {
        return logctl_open(path, &run->log) < 0 ? cli_fail_library() : EXIT_OK;
    }
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return cli_fail("%s: %s", path, strerror(errno));
    }
    int code = read_hashes(run, file);
    fclose(file);
    return code;
}

void run_file_close(logctl_run *run) {
    logctl_close(run->log);
    free((void *)run->ticks);
    free((void *)run->hashes);
    free_globs(run->keys, run->key_count);
    free_globs(run->ignore, run->ignore_count);
}
