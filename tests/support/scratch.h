/* What every suite needs: files that vanish with the test, and assertions on a logctl_status. */
#ifndef TESTS_SCRATCH_H
#define TESTS_SCRATCH_H

#include <criterion/criterion.h>
#include <logctl.h>
#include <string.h>

/* The path of `name` in a directory of the test's own; valid until scratch_remove. A suite that
 * uses it says: TestSuite(name, .fini = scratch_remove); */
const char *scratch_path(const char *name);
void scratch_remove(void);

/* The whole of a file, for the caller to free. */
char *scratch_read(const char *path, size_t *size);
void scratch_write(const char *path, const void *data, size_t size);

void scratch_check_status(logctl_status found, logctl_status expected, const char *words,
                          const char *call, const char *file, int line);

/* On a mismatch these end the test, and print the call and logctl_error(). */
#define assert_status(call, expected)                                                              \
    scratch_check_status(call, expected, NULL, #call, __FILE__, __LINE__)
#define assert_ok(call) scratch_check_status(call, LOGCTL_OK, NULL, #call, __FILE__, __LINE__)

/* The message must also contain `words`. */
#define assert_error(call, expected, words)                                                        \
    scratch_check_status(call, expected, words, #call, __FILE__, __LINE__)

#endif
