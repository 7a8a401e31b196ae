/* As much of Criterion as the model tests use, for builds on which it cannot run: it starts each
 * test by executing its own program again, which fails under qemu. runner.c is the main program. */
#ifndef TESTS_CRITERION_H
#define TESTS_CRITERION_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

struct runner_suite {
    void (*fini)(void);
};

void runner_add(const char *name, void (*run)(void), const struct runner_suite *suite);

#define TestSuite(suite, ...) static const struct runner_suite suite##_suite = {__VA_ARGS__}

#define Test(suite, name)                                                                          \
    static void suite##_##name(void);                                                              \
    __attribute__((constructor)) static void add_##suite##_##name(void) {                          \
        runner_add(#suite "/" #name, suite##_##name, &suite##_suite);                              \
    }                                                                                              \
    static void suite##_##name(void)

/* The first failure ends the program. Any further arguments are a format and its values. */
#define cr_assert(condition, ...)                                                                  \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s is false", __FILE__, __LINE__, #condition),         \
                    fprintf(stderr, "\n" __VA_ARGS__), fputs("\n", stderr), exit(1)))
#define cr_assert_fail(...) cr_assert(false, __VA_ARGS__)
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b), __VA_ARGS__)
#define cr_assert_not_null(pointer, ...) cr_assert((pointer) != NULL, __VA_ARGS__)
#define cr_log_info(...) ((void)0)

#endif
