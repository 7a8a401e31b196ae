/* write-scenario SEED: one scenario as a stream on stdout, for tests that need another process. */
#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: write-scenario SEED\n", stderr);
        return 2;
    }
    uint64_t seed = strtoull(argv[1], NULL, 10);
    logctl_writer_options options = scenario_options(seed);
    logctl_writer *writer = NULL;
    logctl_status status = logctl_writer_open_stream(STDOUT_FILENO, &options, &writer);
    if (status == LOGCTL_OK) {
        scenario *s = scenario_new((scenario_shape)(seed % SCENARIO_SHAPES), seed);
        scenario_run(s, writer, 50);
        scenario_free(s);
        status = logctl_writer_close(writer);
    }
    if (status != LOGCTL_OK) {
        fprintf(stderr, "write-scenario: %s\n", logctl_error());
        return 2;
    }
    return 0;
}
