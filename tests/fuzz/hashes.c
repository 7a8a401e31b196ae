/* The reader of what logctl hash writes, and bisect on what it accepts. bisect would take any other
 * file for an input of append, whose readers have targets of their own. */
#include "cli.h"
#include "fuzz.h"
#include "run_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *input = fuzz_file(data, size);
    logctl_run run = {.size = sizeof run, .name = input};
    if (run_file_read_hashes(&run, input) == LOGCTL_OK) {
        bisect_command(3, (char *[]){"bisect", input, input, NULL});
    }
    run_file_close(&run);
    return 0;
}
