/* write-scenario SEED: one scenario as a stream on stdout, for tests that need another process.
 * With --kernels instead, it prints which set of kernels the library has chosen. */
#define LOGCTL_BUILD NULL /* so that every build writes the same bytes */
#include "kernels.h"
#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static scenario *run(uint64_t seed, logctl_writer *writer) {
    scenario *s = scenario_new((scenario_shape)(seed % SCENARIO_SHAPES), seed);
    scenario_run(s, writer, 50);
    return s;
}

/* A late declaration is stored with whichever segment the flusher has in hand, which depends on
 * timing. Declaring all that a dry run declared makes the bytes repeatable. */
static logctl_status declare_ahead(uint64_t seed, logctl_writer *writer) {
    scenario *dry = run(seed, NULL);
    const model *m = scenario_model(dry);
    logctl_status status = LOGCTL_OK;
    for (uint32_t i = 0; i < m->table_count && status == LOGCTL_OK; i++) {
        status = logctl_declare_table(writer, m->tables[i].name, m->tables[i].flags, NULL);
    }
    for (uint32_t i = 0; i < m->key_count && status == LOGCTL_OK; i++) {
        status = logctl_declare_key(writer, m->keys[i].name, m->keys[i].type, NULL);
    }
    for (size_t i = 0; i < SCENARIO_SYSTEMS && status == LOGCTL_OK; i++) {
        status = logctl_end_phase(writer, scenario_systems[i]);
    }
    logctl_discard_tick(writer);
    scenario_free(dry);
    return status;
}

static void must(logctl_status status) {
    if (status != LOGCTL_OK) {
        fprintf(stderr, "write-scenario: %s\n", logctl_error());
        exit(2);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: write-scenario SEED\n", stderr);
        return 2;
    }
    if (strcmp(argv[1], "--kernels") == 0) {
        return puts(kernel_set()->name) < 0;
    }
    uint64_t seed = strtoull(argv[1], NULL, 10);
    logctl_writer_options options = scenario_options(seed);
    logctl_writer *writer = NULL;
    must(logctl_writer_open_stream(STDOUT_FILENO, &options, &writer));
    must(declare_ahead(seed, writer));
    scenario_free(run(seed, writer));
    must(logctl_writer_close(writer));
    return 0;
}
