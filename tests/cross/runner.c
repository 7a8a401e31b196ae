/* Runs the tests that were compiled with the criterion.h beside this file, one after another. */
#include "criterion/criterion.h"

enum { MOST_TESTS = 64 };

static struct test {
    const char *name;
    void (*run)(void);
    const struct runner_suite *suite;
} tests[MOST_TESTS];
static int count;

void runner_add(const char *name, void (*run)(void), const struct runner_suite *suite) {
    cr_assert(count < MOST_TESTS);
    tests[count++] = (struct test){name, run, suite};
}

int main(void) {
    cr_assert_gt(count, 0);
    for (const struct test *test = tests; test < tests + count; test++) {
        fprintf(stderr, "%s\n", test->name);
        test->run();
        test->suite->fini();
    }
    fprintf(stderr, "%d passed\n", count);
    return 0;
}
