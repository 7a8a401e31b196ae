/* usage: suite [--list | SUITE/TEST]
 *
 * Runs one test, or else all of them in this one process. The first failure ends it. */
#include "criterion/criterion.h"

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
    fputc('\n', stderr);
    fflush(NULL);
    _Exit(1);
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
    int count = 0;
    for (const struct runner_entry *test = entries; test != NULL; test = test->next) {
        if (test->run == NULL) {
            continue;
        }
        char name[256];
        snprintf(name, sizeof name, "%s/%s", test->suite, test->name);
        if (argc > 1 && strcmp(argv[1], "--list") == 0) {
            puts(name);
            count++;
        } else if (argc == 1 || strcmp(argv[1], name) == 0) {
            fprintf(stderr, "%s\n", name);
            run(test);
            count++;
        }
    }
    cr_assert_gt(count, 0, "there is no such test");
    return 0;
}
