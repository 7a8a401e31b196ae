#include "scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Criterion gives each test a process, so this state is the test's own. */
static char *directory;
static char **paths;
static size_t path_count;

static void make_directory(void) {
    const char *parent = getenv("TMPDIR");
    cr_assert_gt(asprintf(&directory, "%s/logctl-test-XXXXXX", parent ? parent : "/tmp"), 0);
    cr_assert_not_null(mkdtemp(directory), "cannot make %s", directory);
}

const char *scratch_path(const char *name) {
    if (!directory) {
        make_directory();
    }
    char *path = NULL;
    cr_assert_gt(asprintf(&path, "%s/%s", directory, name), 0);
    char **grown = realloc(paths, (path_count + 1) * sizeof *paths);
    if (!grown) {
        abort();
    }
    paths = grown;
    paths[path_count++] = path;
    return path;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info;
    (void)walk;
    return kind == FTW_DP ? rmdir(path) : remove(path); /* which on Windows leaves folders */
}

void scratch_remove(void) {
    if (directory) {
        nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    }
    while (path_count > 0) {
        free(paths[--path_count]);
    }
    free(paths);
    free(directory);
    paths = NULL;
    directory = NULL;
}

char *scratch_read(const char *path, size_t *size) {
    struct stat info;
    cr_assert_eq(stat(path, &info), 0, "cannot find %s", path);
    *size = (size_t)info.st_size;
    char *data = calloc(*size + 1, 1);
    FILE *file = fopen(path, "rb");
    cr_assert(data && file, "cannot read %s", path);
    cr_assert_eq(fread(data, 1, *size, file), *size);
    cr_assert_eq(fclose(file), 0);
    return data;
}

void scratch_write(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    cr_assert_not_null(file, "cannot write %s", path);
    cr_assert_eq(fwrite(data, 1, size, file), size);
    cr_assert_eq(fclose(file), 0);
}

/* A passing Criterion assertion is too slow for a call made a million times, hence the ifs. */
void scratch_check_status(logctl_status found, logctl_status expected, const char *words,
                          const char *call, const char *file, int line) {
    if (found != expected) {
        cr_assert_fail("%s:%d: %s gave %d, not %d: %s", file, line, call, found, expected,
                       found < 0 ? logctl_error() : "no error");
    }
    if (words && !strstr(logctl_error(), words)) {
        cr_assert_fail("%s:%d: \"%s\" is not in the message: %s", file, line, words,
                       logctl_error());
    }
}
