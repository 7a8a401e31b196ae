/* The reader of what logctl hash writes, through bisect. */
#include "cli.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *input = fuzz_file(data, size);
    bisect_command(3, (char *[]){"bisect", input, input, NULL});
    return 0;
}
