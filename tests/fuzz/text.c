/* logctl append, held to the text format that the build names FORMAT. Whatever it accepts or
 * refuses, the log that it leaves must be sound. */
#include "cli.h"
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char log[64];
    snprintf(log, sizeof log, "/dev/shm/logctl-fuzz-%ld.log", (long)getpid());
    char *input = fuzz_file(data, size);
    char *argv[] = {"append", log, input, "--format", FORMAT, "--dt", "0.5", NULL};
    append_command(size % 4 == 0 ? 7 : 5, argv);
    if (logctl_verify(log, NULL) == LOGCTL_E_DAMAGED) {
        abort();
    }
    unlink(log);
    return 0;
}
