/* print-cursor LOG: what a cursor sees, as the reference for exports. Each present cell is a line
 * "tick key type rid value", with numbers as decimal bits and strings as x and hex digits. */
#include "logctl.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static logctl_status must(logctl_status status) {
    if (status < 0) {
        fprintf(stderr, "print-cursor: %s\n", logctl_error());
        exit(2);
    }
    return status;
}

static void print_string(logctl_str text) {
    fputs(" x", stdout);
    for (size_t i = 0; i < text.size; i++) {
        printf("%02x", (unsigned)(uint8_t)text.data[i]);
    }
}

static void print_key(logctl_cursor *cursor, logctl_key key, const logctl_key_info *info) {
    const logctl_rows *rows = NULL;
    const logctl_column *column = NULL;
    must(logctl_cursor_rows(cursor, info->table, &rows));
    must(logctl_cursor_column(cursor, key, &column));
    for (size_t row = 0; row < rows->count; row++) {
        logctl_value value = logctl_column_value(column, row);
        if (!value.present) {
            continue;
        }
        printf("%" PRIu64 " %s %s", logctl_cursor_tick(cursor), info->name,
               logctl_type_name(info->type));
        if (rows->names != NULL) {
            print_string(rows->names[row]);
        } else {
            printf(" %" PRIu64, rows->rids[row]);
        }
        if (value.type == LOGCTL_STR) {
            print_string(value.as.str);
        } else {
            printf(" %" PRIu64, value.type == LOGCTL_TAG ? 1 : value.as.bits);
        }
        putchar('\n');
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: print-cursor LOG\n", stderr);
        return 2;
    }
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    must(logctl_open(argv[1], &log));
    must(logctl_cursor_open(log, NULL, &cursor));
    const logctl_codebook *codebook = logctl_log_codebook(log);
    while (must(logctl_cursor_step(cursor)) == LOGCTL_OK) {
        for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
            print_key(cursor, key, logctl_key_at(codebook, key));
        }
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
    return 0;
}
