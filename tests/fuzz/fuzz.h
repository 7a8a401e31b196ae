/* libFuzzer targets. Without libFuzzer, main.c runs a target on the files that it is given. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes the sizes and checksums of the record at the start of `data` valid, so that a mutation gets
 * past them. Gives its size, or 0 if there is no room for one. `data` must be 8-byte aligned. */
size_t fuzz_reseal(void *data, size_t size);

/* The path of a file in memory with these contents, until the next call. */
char *fuzz_file(const uint8_t *data, size_t size);

#endif
