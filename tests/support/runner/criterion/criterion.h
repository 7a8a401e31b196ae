/* As much of Criterion as the suites use, for where it cannot run: there is no build of it for
 * Windows, and under qemu it cannot start its own program again. runner.c is the main program. */
#ifndef TESTS_CRITERION_H
#define TESTS_CRITERION_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A suite has no `run`. */
struct runner_entry {
    const char *suite, *name;
    void (*run)(void);
    void (*init)(void);
    void (*fini)(void);
    int timeout;
    struct runner_entry *next;
};

void runner_add(struct runner_entry *entry);
_Noreturn void runner_fail(const char *file, int line, const char *format, ...);

#define RUNNER_ENTRY(id, ...)                                                                      \
    __attribute__((constructor)) static void add_##id(void) {                                      \
        static struct runner_entry entry = {__VA_ARGS__};                                          \
        runner_add(&entry);                                                                        \
    }

#define TestSuite(group, ...) RUNNER_ENTRY(group, .suite = #group, __VA_ARGS__)
#define Test(group, test, ...)                                                                     \
    static void group##_##test(void);                                                              \
    RUNNER_ENTRY(group##_##test, .suite = #group, .name = #test, .run = group##_##test,            \
                 __VA_ARGS__)                                                                      \
    static void group##_##test(void)

#define cr_log_info(...) ((void)0)
#define cr_assert_fail(...) runner_fail(__FILE__, __LINE__, "" __VA_ARGS__)
#define cr_assert(holds, ...) ((holds) ? (void)0 : cr_assert_fail(__VA_ARGS__))
#define cr_assert_not(holds, ...) cr_assert(!(holds), __VA_ARGS__)
#define cr_assert_null(a, ...) cr_assert((a) == NULL, __VA_ARGS__)
#define cr_assert_not_null(a, ...) cr_assert((a) != NULL, __VA_ARGS__)
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_neq(a, b, ...) cr_assert((a) != (b), __VA_ARGS__)
#define cr_assert_lt(a, b, ...) cr_assert((a) < (b), __VA_ARGS__)
#define cr_assert_leq(a, b, ...) cr_assert((a) <= (b), __VA_ARGS__)
#define cr_assert_gt(a, b, ...) cr_assert((a) > (b), __VA_ARGS__)
#define cr_assert_geq(a, b, ...) cr_assert((a) >= (b), __VA_ARGS__)
#define cr_assert_str_eq(a, b, ...) cr_assert(strcmp(a, b) == 0, __VA_ARGS__)
#define cr_assert_arr_eq(a, b, size, ...) cr_assert(memcmp(a, b, size) == 0, __VA_ARGS__)
#define cr_expect cr_assert
#define cr_expect_eq cr_assert_eq
#define cr_expect_str_eq cr_assert_str_eq

/* scratch.c needs it, and MinGW 10 lacks it. */
char *mkdtemp(char *); // NOLINT(readability-redundant-declaration)

#endif
