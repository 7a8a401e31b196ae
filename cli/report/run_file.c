#include "run_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LINE_BYTES = 128, HASH_DIGITS = 16 };

/* A pipe, or a file that begins with text, cannot be a log, so it is read as hashes. */
static bool holds_hashes(const char *path) {
    struct stat about;
    if (stat(path, &about) != 0) {
        return false;
    }
    if (!S_ISREG(about.st_mode)) {
        return S_ISFIFO(about.st_mode);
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
    char digits[LINE_BYTES];
    char hex[LINE_BYTES];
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
static bool append(const uint64_t **array, size_t count, uint64_t value) {
    uint64_t *items = (uint64_t *)*array;
    if ((count & (count - 1)) == 0) {
        items = realloc(items, (count ? 2 * count : 1) * sizeof *items);
        if (items == NULL) {
            return false;
        }
    }
    items[count] = value;
    *array = items;
    return true;
}

static int read_hashes(logctl_run *run, FILE *file) {
    char line[LINE_BYTES];
    for (size_t number = 1; fgets(line, sizeof line, file) != NULL; number++) {
        uint64_t tick = 0;
        uint64_t hash = 0;
        if (line[0] != '\0' && line[strspn(line, "[] \r\n")] == '\0') {
            continue;
        }
        if (!parse_line(line, &tick, &hash)) {
            return cli_fail("%s:%zu: this is not a log, nor a tick,hash line from logctl hash; "
                            "logctl append makes a log from other data",
                            run->name, number);
        }
        if (!append(&run->ticks, run->count, tick) || !append(&run->hashes, run->count, hash)) {
            return cli_fail("out of memory");
        }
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
}
