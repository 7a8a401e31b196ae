/* Runs the pieces of C in release 2's manual that are not whole programs.
 *     fragments A B   prints the verdict on two logs
 *     fragments LOG   records tick 7, and aborts */
#include <inttypes.h>
#include <logctl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "durability.inc"

static void print_verdict(logctl_log *a, logctl_log *b) {
#include "bisect.inc"
}

int main(int argc, char **argv) {
    logctl_writer *writer = NULL;
    if (argc == 2 && logctl_writer_open(argv[1], NULL, &writer) == LOGCTL_OK) {
        guard(writer);
        logctl_end_tick(writer, 7);
        abort();
    }
    logctl_log *a = NULL;
    logctl_log *b = NULL;
    if (argc == 3 && logctl_open(argv[1], &a) == LOGCTL_OK &&
        logctl_open(argv[2], &b) == LOGCTL_OK) {
        print_verdict(a, b);
    }
    logctl_close(a);
    logctl_close(b);
    return 0;
}
