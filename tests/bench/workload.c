/* Loads the flat arrays that workloads.py writes. They stay until the program ends. */
#include "driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A private, populated mapping: no page fault is left for the timed region. */
static void *load_file(const char *folder, const char *name, const char *suffix, size_t *size) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s", folder, name, suffix);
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
    return bytes;
}

static void *load_values(const char *folder, const char *name, logctl_type type) {
    size_t size = 0;
    char *bytes = load_file(folder, name, "values", &size);
    if (type != LOGCTL_STR) {
        return bytes;
    }
    const int32_t *offsets = load_file(folder, name, "offsets", &size);
    size_t count = size / sizeof *offsets - 1;
    logctl_str *strings = allocate(count, sizeof *strings);
    for (size_t i = 0; i < count; i++) {
        strings[i] = (logctl_str){bytes + offsets[i], (size_t)(offsets[i + 1] - offsets[i])};
    }
    return strings;
}

static void load_column(workload *data, const char *folder, const char *name, logctl_type type) {
    void *values = load_values(folder, name, type);
    if (strcmp(name, "id") == 0) {
        data->names = type == LOGCTL_STR ? values : NULL;
        data->rids = type == LOGCTL_STR ? NULL : values;
    } else if (data->column_count < MAX_COLUMNS) {
        column *added = &data->columns[data->column_count++];
        *added = (column){.type = type, .width = logctl_type_size(type), .values = values};
        snprintf(added->key, sizeof added->key, TABLE ".%s", name);
    } else {
        fail("%s: more than %d columns", folder, MAX_COLUMNS);
    }
}

void workload_load(workload *data, const char *folder) {
    char path[4096];
    char name[64];
    char type_name[8];
    snprintf(path, sizeof path, "%s/schema", folder);
    FILE *schema = fopen(path, "r");
    if (!schema || fscanf(schema, "%63s", name) != 1) {
        fail("%s is not a workload; ./dev bench makes them", folder);
    }
    data->frames = strcmp(name, "frame") == 0;
    while (fscanf(schema, "%63s %7s", name, type_name) == 2) {
        logctl_type type = LOGCTL_TAG;
        must(logctl_type_parse(type_name, &type));
        load_column(data, folder, name, type);
    }
    fclose(schema);

    size_t size = 0;
    data->starts = load_file(folder, "tick", "offsets", &size);
    data->ticks = load_file(folder, "tick", "values", &size);
    data->tick_count = size / sizeof *data->ticks;
    for (size_t i = 0; i < data->tick_count; i++) {
        size_t rows = data->starts[i + 1] - data->starts[i];
        data->widest_tick = rows > data->widest_tick ? rows : data->widest_tick;
    }
}
