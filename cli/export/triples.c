/* The net change of each tick, as tick,rid,key,val. Each table has two windows, one a tick behind
 * the other, and their rows are merged by rid. So the change is that of the rows and ticks which
 * the request selects, and nothing is copied. */
#include "cell.h"
#include "csv.h"
#include "formats.h"
#include "number_text.h"
#include "quote.h"

#include <stdio.h>
#include <stdlib.h>

#define NO_ROW SIZE_MAX

struct track {
    struct export_table *table;
    struct export_table behind; /* borrows the table's keys; an event table needs no window here */
    const logctl_batch *before; /* NULL where the table was empty */
    bool declared;
};

struct triples {
    const struct export_request *request;
    struct output *output;
    bool *typed; /* by key: its type has been written */
    uint64_t tick;
    bool tick_written;
};

static void write_tick(struct triples *triples) {
    triples->output->end = u64_text(output_room(triples->output, NUMBER_TEXT_BYTES), triples->tick);
    triples->tick_written = true;
}

static void write_line(struct triples *triples, logctl_value rid, const char *name,
                       const char *suffix, const char *type, logctl_value value) {
    char key[LOGCTL_MAX_NAME_BYTES + sizeof ".*:event"];
    char *end = stpcpy(stpcpy(key, name), suffix);
    if (type != NULL) {
        stpcpy(stpcpy(end, ":"), type);
    }
    write_tick(triples);
    csv_value(triples->output, rid, triples->request->spreadsheet);
    csv_string(triples->output, str_of(key), triples->request->spreadsheet);
    csv_value(triples->output, value, triples->request->spreadsheet);
    output_char(triples->output, '\n');
}

static void write_cell(struct triples *triples, struct track *track, logctl_value rid,
                       logctl_key key, logctl_value value) {
    const logctl_table_info *table = track->table->info;
    if (!track->declared && table->flags != 0) {
        write_line(triples, (logctl_value){0}, table->name, ".*",
                   table->flags & LOGCTL_EVENTS ? "event" : "str", (logctl_value){0});
    }
    track->declared = true;
    const logctl_key_info *info = logctl_key_at(logctl_log_codebook(triples->request->log), key);
    /* The end of a name with a colon could be taken for a type, unless the real one follows. */
    bool plain = triples->typed[key] && strchr(info->name, ':') == NULL;
    triples->typed[key] = true;
    write_line(triples, rid, info->name, "", plain ? NULL : logctl_type_name(info->type), value);
}

/* For two present values of one type: by bits, or bytewise. */
static int order(logctl_value a, logctl_value b) {
    if (a.type != LOGCTL_STR) {
        return (a.as.bits > b.as.bits) - (a.as.bits < b.as.bits);
    }
    size_t common = a.as.str.size < b.as.str.size ? a.as.str.size : b.as.str.size;
    int bytes = common > 0 ? memcmp(a.as.str.data, b.as.str.data, common) : 0;
    return bytes != 0 ? bytes : (a.as.str.size > common) - (b.as.str.size > common);
}

/* `old` is the row's place in the tick before, or NO_ROW. */
static void write_row(struct triples *triples, struct track *track, size_t old,
                      const logctl_batch *now, size_t row) {
    for (size_t i = 0; i < now->column_count; i++) {
        logctl_value value = logctl_column_value(now->columns[i], row);
        logctl_value was =
            old == NO_ROW ? (logctl_value){0} : logctl_column_value(track->before->columns[i], old);
        if (value.present != was.present || (value.present && order(value, was) != 0)) {
            write_cell(triples, track, cell_at(now, FIELD_RID, row), now->columns[i]->key, value);
        }
    }
}

static void write_delete(struct triples *triples, const struct track *track, size_t old) {
    /* A row with none of the chosen cells was never written. */
    for (size_t i = 0; i < track->before->column_count; i++) {
        if (logctl_mask_get(track->before->columns[i]->mask, old)) {
            write_line(triples, cell_at(track->before, FIELD_RID, old), track->table->info->name,
                       ".*", NULL, (logctl_value){0});
            return;
        }
    }
}

static void write_change(struct triples *triples, struct track *track, const logctl_batch *now) {
    size_t old_count = track->before != NULL ? track->before->rows->count : 0;
    size_t old = 0;
    for (size_t row = 0; row < now->rows->count; row++) {
        logctl_value rid = cell_at(now, FIELD_RID, row);
        int side = 1;
        while (old < old_count && (side = order(cell_at(track->before, FIELD_RID, old), rid)) < 0) {
            write_delete(triples, track, old++);
        }
        write_row(triples, track, side == 0 ? old++ : NO_ROW, now, row);
    }
    while (old < old_count) {
        write_delete(triples, track, old++);
    }
}

/* All windows give the same ticks, so they end together. */
static int write_ticks(struct triples *triples, struct track *tracks, size_t count) {
    output_text(triples->output, "tick,rid,key,val\n");
    for (;;) {
        triples->tick_written = false;
        for (struct track *track = tracks; track < tracks + count; track++) {
            const logctl_batch *now = NULL;
            int code = export_next_batch(triples->request, track->table, triples->output, &now);
            if (code != EXIT_OK || now == NULL) {
                return code;
            }
            triples->tick = now->ticks[0];
            write_change(triples, track, now);
            if (track->behind.window != NULL &&
                logctl_window_next(track->behind.window, &track->before) < 0) {
                return cli_fail_library();
            }
        }
        if (!triples->tick_written) {
            write_tick(triples);
            output_char(triples->output, '\n');
        }
    }
}

static int write_tables(const struct export_request *request, struct export_table *tables,
                        size_t count, struct output *output) {
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    uint32_t key_count = logctl_key_count(codebook);
    struct triples triples = {request, output, .typed = calloc(key_count + 1, sizeof(bool))};
    struct track *tracks = calloc(count, sizeof *tracks);
    int code = triples.typed == NULL || tracks == NULL ? cli_fail("out of memory") : EXIT_OK;
    for (size_t i = 0; i < count && code == EXIT_OK; i++) {
        tracks[i] = (struct track){.table = &tables[i], .behind = tables[i]};
        code = export_open_window(request, &tables[i]);
        if (code == EXIT_OK && !(tables[i].info->flags & LOGCTL_EVENTS)) {
            code = export_open_window(request, &tracks[i].behind);
        }
    }
    code = code == EXIT_OK ? write_ticks(&triples, tracks, count) : code;
    if (logctl_key_count(codebook) > key_count && request->table == NULL) {
        cli_note("keys were declared while following, and this output leaves them out");
    }
    for (size_t i = 0; tracks != NULL && i < count; i++) {
        export_close_window(&tracks[i].behind);
    }
    free(tracks);
    free(triples.typed);
    return code;
}

int export_triples(const struct export_request *request, struct output *output) {
    struct export_request by_tick = *request;
    by_tick.by_tick = true;
    struct export_table *tables = NULL;
    size_t count = 0;
    int code = export_choose_tables(&by_tick, &tables, &count);
    code = code == EXIT_OK ? write_tables(&by_tick, tables, count, output) : code;
    export_close_tables(tables, count);
    return code;
}
