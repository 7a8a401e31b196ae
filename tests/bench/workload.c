/* Loads the flat arrays that workloads.py describes. They stay until the program ends. */
#include "driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATH_BYTES 4096

static void join(char path[PATH_BYTES], const char *folder, const char *name, const char *suffix) {
    if (snprintf(path, PATH_BYTES, "%s/%s%s", folder, name, suffix) >= PATH_BYTES) {
        fail("%s: the path is too long", folder);
    }
}

static bool has_file(const char *folder, const char *name) {
    char path[PATH_BYTES];
    struct stat status;
    join(path, folder, name, "");
    return stat(path, &status) == 0 && status.st_size > 0;
}

/* A private, populated mapping: no page fault is left for the timed region. */
void *load_path(const char *path, size_t *size) {
    int fd = open(path, O_RDONLY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        fail("%s: %s", path, strerror(errno));
    }
    *size = (size_t)status.st_size;
    void *bytes = mmap(NULL, *size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (bytes == MAP_FAILED || mprotect(bytes, *size, PROT_READ | PROT_WRITE) != 0) {
        fail("%s: %s", path, strerror(errno));
    }
    close(fd);
    /* A virtual machine may have to fetch them again, which whoever ran first would pay for. */
    for (size_t at = 0; at < *size; at += 4096) {
        (void)((const volatile char *)bytes)[at];
    }
    return bytes;
}

static void *load_file(const char *folder, const char *name, const char *suffix, size_t *size) {
    char path[PATH_BYTES];
    join(path, folder, name, suffix);
    return load_path(path, size);
}

static FILE *open_text(const char *folder, const char *name) {
    char path[PATH_BYTES];
    join(path, folder, name, "");
    FILE *text = fopen(path, "r");
    if (!text) {
        fail("%s is not a workload; ./dev bench makes them", folder);
    }
    return text;
}

static void *load_values(const char *folder, const char *name, logctl_type type) {
    size_t size = 0;
    char *bytes = load_file(folder, name, ".values", &size);
    if (type != LOGCTL_STR) {
        return bytes;
    }
    const int32_t *offsets = load_file(folder, name, ".offsets", &size);
    size_t count = size / sizeof *offsets - 1;
    logctl_str *strings = allocate(count, sizeof *strings);
    for (size_t i = 0; i < count; i++) {
        strings[i] = (logctl_str){bytes + offsets[i], (size_t)(offsets[i + 1] - offsets[i])};
    }
    return strings;
}

static table_mode read_mode(FILE *schema, const char *folder) {
    static const char *const modes[] = {
        [FRAME] = "frame", [UPDATE] = "update", [DELTA] = "delta", [EVENTS] = "events"};
    char word[8];
    bool found = fscanf(schema, "%7s", word) == 1;
    for (table_mode mode = FRAME; found && mode <= EVENTS; mode++) {
        if (strcmp(word, modes[mode]) == 0) {
            return mode;
        }
    }
    fail("%s/schema does not begin with a mode", folder);
}

static void load_columns(table *self, const char *folder, logctl_key *next_key) {
    FILE *schema = open_text(folder, "schema");
    self->mode = read_mode(schema, folder);
    char name[64];
    char type_name[8];
    while (fscanf(schema, "%63s %7s", name, type_name) == 2) {
        logctl_type type = LOGCTL_TAG;
        must(logctl_type_parse(type_name, &type));
        void *values = load_values(folder, name, type);
        if (strcmp(name, "id") == 0) {
            self->names = type == LOGCTL_STR ? values : NULL;
            self->rids = type == LOGCTL_STR ? NULL : values;
        } else if (self->column_count < MAX_COLUMNS) {
            column added = {.number = (*next_key)++,
                            .type = type,
                            .width = logctl_type_size(type),
                            .values = values};
            snprintf(added.key, sizeof added.key, "%s.%s", self->name, name);
            self->columns[self->column_count++] = added;
        } else {
            fail("%s: more than %d columns", folder, MAX_COLUMNS);
        }
    }
    fclose(schema);
}

static void load_ticks(table *self, const char *folder, size_t tick_count) {
    size_t size = 0;
    self->starts = load_file(folder, "tick", ".offsets", &size);
    self->chunk_starts = has_file(folder, "chunk.offsets")
                             ? load_file(folder, "chunk", ".offsets", &size)
                             : self->starts;
    if (has_file(folder, "deleted.values")) {
        self->deleted = load_file(folder, "deleted", ".values", &size);
        self->deleted_starts = load_file(folder, "deleted", ".offsets", &size);
    }
    if (has_file(folder, "shape")) {
        self->shape = load_file(folder, "shape", "", &size);
        self->rank = size / sizeof *self->shape;
    }
    self->first_chunks = allocate(tick_count, sizeof *self->first_chunks);
    for (size_t i = 0, chunk = 0; i < tick_count; i++) {
        size_t rows = self->starts[i + 1] - self->starts[i];
        self->widest_tick = rows > self->widest_tick ? rows : self->widest_tick;
        while (self->chunk_starts[chunk] < self->starts[i]) {
            chunk++;
        }
        self->first_chunks[i] = chunk;
    }
}

void workload_load(workload *data, const char *folder) {
    FILE *names = open_text(folder, "tables");
    size_t size = 0;
    data->ticks = load_file(folder, "tick", ".values", &size);
    data->tick_count = size / sizeof *data->ticks;
    for (size_t i = 1; i < data->tick_count && data->ticks[i] == data->ticks[0]; i++) {
        data->phase_count = i + 1;
    }
    logctl_key next_key = 0;
    for (table added = {0}; fscanf(names, "%63s", added.name) == 1; added = (table){0}) {
        if (data->table_count == MAX_TABLES) {
            fail("%s: more than %d tables", folder, MAX_TABLES);
        }
        char path[PATH_BYTES];
        join(path, folder, added.name, "");
        load_columns(&added, path, &next_key);
        load_ticks(&added, path, data->tick_count);
        data->tables[data->table_count++] = added;
    }
    fclose(names);
}
