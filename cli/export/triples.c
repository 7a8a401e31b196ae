/* The net change of each tick, as tick,rid,key,val. Each table has two windows, one a tick behind
 * the other, and their rows are merged by rid. That gives the change between just those rows and
 * ticks which the request selects, without a copy of the world. */
#include "csv.h"
#include "export_formats.h"

#define NO_ROW SIZE_MAX

struct track {
    struct export_table *table;
    struct export_table behind; /* borrows the table's keys; an event table needs no window here */
    const logctl_batch *before; /* NULL where the table was empty */
    bool declared;
};

struct triple_writer {
    const struct export_request *request;
    struct output *output;
    bool *typed; /* by key: its type has been written */
    uint64_t tick;
    bool tick_written;
};

static void write_tick(struct triple_writer *writer) {
    output_scalar(writer->output, LOGCTL_U64, writer->tick);
    writer->tick_written = true;
}

static void write_line(struct triple_writer *writer, logctl_value rid, const char *name,
                       const char *suffix, const char *type, logctl_value value) {
    char key[LOGCTL_MAX_NAME_BYTES + sizeof ".*:event"];
    char *end = stpcpy(stpcpy(key, name), suffix);
    if (type != NULL) {
        stpcpy(stpcpy(end, ":"), type);
    }
    write_tick(writer);
    csv_value(writer->output, rid, writer->request->spreadsheet);
    csv_string(writer->output, str_of(key), writer->request->spreadsheet);
    csv_value(writer->output, value, writer->request->spreadsheet);
    output_char(writer->output, '\n');
}

static void write_cell(struct triple_writer *writer, struct track *track, logctl_value rid,
                       logctl_key key, logctl_value value) {
    const logctl_table_info *table = track->table->info;
    if (!track->declared && table->flags != 0) {
        write_line(writer, (logctl_value){0}, table->name, ".*",
                   table->flags & LOGCTL_EVENTS ? "event" : "str", (logctl_value){0});
    }
    track->declared = true;
    const logctl_key_info *info = logctl_key_at(logctl_log_codebook(writer->request->log), key);
    /* A name with a colon always gets its type, or append could take the name's end for one. */
    bool plain = writer->typed[key] && strchr(info->name, ':') == NULL;
    writer->typed[key] = true;
    write_line(writer, rid, info->name, "", plain ? NULL : logctl_type_name(info->type), value);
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
static void write_row(struct triple_writer *writer, struct track *track, size_t old,
                      const logctl_batch *now, size_t row) {
    for (size_t i = 0; i < now->column_count; i++) {
        logctl_value value = logctl_column_value(now->columns[i], row);
        logctl_value was =
            old == NO_ROW ? (logctl_value){0} : logctl_column_value(track->before->columns[i], old);
        if (value.present != was.present || (value.present && order(value, was) != 0)) {
            write_cell(writer, track, cell_at(now, FIELD_RID, row), now->columns[i]->key, value);
        }
    }
}

static void write_delete(struct triple_writer *writer, const struct track *track, size_t old) {
    /* A row with none of the chosen cells was never written. */
    for (size_t i = 0; i < track->before->column_count; i++) {
        if (logctl_mask_get(track->before->columns[i]->mask, old)) {
            write_line(writer, cell_at(track->before, FIELD_RID, old), track->table->info->name,
                       ".*", NULL, (logctl_value){0});
            return;
        }
    }
}

static void write_change(struct triple_writer *writer, struct track *track,
                         const logctl_batch *now) {
    size_t old_count = track->before != NULL ? track->before->rows->count : 0;
    size_t old = 0;
    for (size_t row = 0; row < now->rows->count; row++) {
        logctl_value rid = cell_at(now, FIELD_RID, row);
        int side = 1;
        while (old < old_count && (side = order(cell_at(track->before, FIELD_RID, old), rid)) < 0) {
            write_delete(writer, track, old++);
        }
        write_row(writer, track, side == 0 ? old++ : NO_ROW, now, row);
    }
    while (old < old_count) {
        write_delete(writer, track, old++);
    }
}

/* All windows give the same ticks, so they end together. */
static bool write_ticks(struct triple_writer *writer, struct track *tracks) {
    output_text(writer->output, "tick,rid,key,val\n");
    for (;;) {
        writer->tick_written = false;
        for (struct track *track = tracks; track->table; track++) {
            const logctl_batch *now = export_next(track->table);
            if (now == NULL) {
                return true;
            }
            writer->tick = now->ticks[0];
            write_change(writer, track, now);
            if (track->behind.window != NULL &&
                !library_ok(logctl_window_next(track->behind.window, &track->before))) {
                return false;
            }
        }
        if (!writer->tick_written) {
            write_tick(writer);
            output_char(writer->output, '\n');
        }
    }
}

bool export_triples(struct export_table *tables) {
    const struct export_request *request = tables->request;
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const uint32_t key_count = logctl_key_count(codebook);
    struct triple_writer writer = {request, request->output,
                                   .typed = allocate(key_count, sizeof(bool))};
    struct track *tracks = allocate(logctl_table_count(codebook) + 1, sizeof *tracks);
    bool ok = true;
    for (size_t i = 0; ok && tables[i].info; i++) {
        tables[i].by_tick = true;
        tracks[i] = (struct track){.table = &tables[i], .behind = tables[i]};
        ok = export_open(&tables[i]) &&
             ((tables[i].info->flags & LOGCTL_EVENTS) || export_open(&tracks[i].behind));
    }
    ok = ok && write_ticks(&writer, tracks);
    if (logctl_key_count(codebook) > key_count && request->table == NULL) {
        cli_note("keys were declared while following, and this output leaves them out");
    }
    for (struct track *track = tracks; track->table; track++) {
        export_close(&track->behind);
    }
    free(tracks);
    free(writer.typed);
    return ok;
}
