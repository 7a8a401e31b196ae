/* usage: suite [SUITE/TEST]
 *
 * Runs that test, or else lists them all. */
#include "doom.h"

#include <criterion/criterion.h>
#include <io.h>
#include <stdarg.h>

static struct runner_entry *entries;

void runner_add(struct runner_entry *entry) {
    entry->next = entries;
    entries = entry;
}

void runner_fail(const char *file, int line, const char *format, ...) {
    va_list values;
    va_start(values, format);
    fprintf(stderr, "%s:%d: failed: ", file, line);
    vfprintf(stderr, format, values);
    va_end(values);
    fflush(NULL);
    _Exit(1);
}

char *mkdtemp(char *path) {
    return _mktemp(path) != NULL && mkdir(path) == 0 ? path : NULL;
}

static void run(const struct runner_entry *test) {
    const struct runner_entry *suite = entries;
    while (suite != NULL && (suite->run != NULL || strcmp(suite->suite, test->suite) != 0)) {
        suite = suite->next;
    }
    if (suite != NULL && suite->init != NULL) {
        suite->init();
    }
    test->run();
    if (suite != NULL && suite->fini != NULL) {
        suite->fini();
    }
}

int main(int argc, char **argv) {
    doom_live_if_child();
    for (const struct runner_entry *test = entries; test != NULL; test = test->next) {
        if (test->run == NULL) {
            continue;
        }
        char name[256];
        snprintf(name, sizeof name, "%s/%s", test->suite, test->name);
        if (argc == 1) {
            puts(name);
        } else if (strcmp(name, argv[1]) == 0) {
            run(test);
            return 0;
        }
    }
    return argc == 1 ? 0 : 2;
}
