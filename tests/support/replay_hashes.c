/* replay-hashes LOG MODE: verifies a log, which replays every tick to its recorded hash, and then
 * prints the hashes as `logctl hash` does. It does both in a MODE of float_mode.h, and fails if the
 * library changes the mode. */
#include "float_mode.h"

#include <inttypes.h>
#include <logctl.h>
#include <stdio.h>

static logctl_status print_hashes(const char *path) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    logctl_status status = logctl_verify(path, NULL);
    status = status < 0 ? status : logctl_open(path, &log);
    status = status < 0 ? status : logctl_cursor_open(log, NULL, &cursor);
    while (status == LOGCTL_OK && (status = logctl_cursor_step(cursor)) == LOGCTL_OK) {
        printf("%" PRIu64 ",%016" PRIx64 "\n", logctl_cursor_tick(cursor),
               logctl_cursor_hash(cursor));
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: replay-hashes LOG MODE\n", stderr);
        return 2;
    }
    float_mode_set(argv[2]);
    int rounding = fegetround();
    bool flushes = flushes_to_zero();
    if (print_hashes(argv[1]) < 0) {
        fprintf(stderr, "replay-hashes: %s\n", logctl_error());
        return 1;
    }
    if (fegetround() != rounding || flushes_to_zero() != flushes) {
        fputs("replay-hashes: the library changed the floating-point mode\n", stderr);
        return 1;
    }
    return 0;
}
