/* The net change of each tick, as tick,rid,key,val. One cursor says which cells changed between the
 * ticks that the request selects, and only the rows of those cells are visited. */
#include "csv.h"
#include "export_formats.h"
#include "text.h"

/* A key's changes, as they are merged by rid with those of other keys. */
struct strand {
    const logctl_key_changes *changes;
    size_t at;
    bool here; /* its row `at` is the one being written */
};

struct track {
    struct export_table *table;
    logctl_key *conditions; /* the keys of --with, and then those of --without */
    logctl_value *rids;     /* of --rids, sorted */
    struct strand *strands; /* of its chosen keys that changed, and then of its conditions */
    size_t strand_count;
    const logctl_rows *deleted;
    bool declared;
};

struct triple_writer {
    const struct export_request *request;
    struct output *output;
    logctl_cursor *cursor;
    struct track *tracks; /* by table; `table` is NULL in those left out */
    logctl_table table_count;
    size_t condition_count;
    logctl_table *due, *always; /* the tables to write at this tick, and at every tick */
    size_t always_count;
    bool *chosen;      /* by key */
    bool *typed;       /* by key: its type has been written */
    logctl_str *names; /* by key, once it is typed: its name, if that is written just as it is */
    char start[2 * NUMBER_TEXT_BYTES]; /* the tick, and then a comma and the latest numeric rid */
    size_t tick_size, start_size;
    uint64_t rid;
    bool tick_written;
    bool failed;
};

/* A line's tick and rid. */
static inline void write_start(struct triple_writer *writer, const logctl_value *rid) {
    bool is_number = rid->present && rid->type != LOGCTL_STR;
    if (is_number && (writer->start_size == 0 || rid->as.bits != writer->rid)) {
        writer->rid = rid->as.bits;
        char *end = lc_u64_text(writer->start + writer->tick_size + 1, writer->rid);
        writer->start_size = (size_t)(end - writer->start);
    }
    memcpy(output_room(writer->output, sizeof writer->start), writer->start, sizeof writer->start);
    writer->output->end += is_number ? writer->start_size : writer->tick_size;
    if (!is_number) {
        csv_value(writer->request, *rid);
    }
    writer->tick_written = true;
}

static void write_key(struct triple_writer *writer, const char *name, const char *suffix,
                      const char *type) {
    char key[LOGCTL_MAX_NAME_BYTES + sizeof ".*:event"];
    char *end = put_text(put_text(key, name), suffix);
    if (type != NULL) {
        put_text(put_text(end, ":"), type);
    }
    csv_string(writer->request, str_of(key));
}

static void write_table_line(struct triple_writer *writer, const struct track *track,
                             logctl_value rid, const char *type) {
    write_start(writer, &rid);
    write_key(writer, track->table->info->name, ".*", type);
    output_text(writer->output, ",\n");
}

/* All of a cell's line that comes before its value. */
static inline void begin_cell(struct triple_writer *writer, struct track *track,
                              const logctl_value *rid, logctl_key key) {
    const logctl_table_info *table = track->table->info;
    if (!track->declared && table->flags != 0) {
        write_table_line(writer, track, (logctl_value){0},
                         table->flags & LOGCTL_EVENTS ? "event" : "str");
    }
    track->declared = true;
    write_start(writer, rid);
    if (writer->names[key].size > 0) {
        output_char(writer->output, ',');
        output_bytes(writer->output, writer->names[key].data, writer->names[key].size);
        return;
    }
    const logctl_key_info *info = logctl_key_at(logctl_log_codebook(writer->request->log), key);
    /* A name with a colon always gets its type, or append could take the name's end for one. */
    bool has_colon = strchr(info->name, ':') != NULL;
    write_key(writer, info->name, "",
              writer->typed[key] && !has_colon ? NULL : logctl_type_name(info->type));
    writer->typed[key] = true;
    if (!has_colon && csv_is_plain(writer->request, str_of(info->name))) {
        writer->names[key] = str_of(info->name);
    }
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

static int by_rid(const void *a, const void *b) {
    return order(*(const logctl_value *)a, *(const logctl_value *)b);
}

static int by_table(const void *a, const void *b) {
    return order(cell_u64(*(const logctl_table *)a), cell_u64(*(const logctl_table *)b));
}

static int by_key(const void *key, const void *changes) {
    return order(cell_u64(*(const logctl_key *)key),
                 cell_u64(((const logctl_key_changes *)changes)->after.key));
}

static logctl_value cell_now(struct triple_writer *writer, logctl_key key, logctl_value rid) {
    logctl_value cell = {0};
    writer->failed |= !library_ok(logctl_cursor_cell(writer->cursor, key, rid, &cell));
    return cell;
}

/* Whether --rids, --with and --without select the row: at this tick, or at the one before. */
static bool is_selected(struct triple_writer *writer, const struct track *track, logctl_value rid,
                        bool before) {
    size_t count = writer->request->rids.count;
    bool selected = count == 0 || bsearch(&rid, track->rids, count, sizeof rid, by_rid) != NULL;
    for (size_t i = 0; selected && i < writer->condition_count; i++) {
        const struct strand *strand = &track->strands[track->strand_count + i];
        bool has = before && strand->here
                       ? logctl_mask_get(strand->changes->before.mask, strand->at)
                       : cell_now(writer, track->conditions[i], rid).present;
        selected = has == (i < writer->request->with.count);
    }
    return selected;
}

static void write_whole_row(struct triple_writer *writer, struct track *track, logctl_value rid) {
    for (size_t i = 0; i < track->table->key_count; i++) {
        logctl_value cell = cell_now(writer, track->table->keys[i], rid);
        if (cell.present) {
            begin_cell(writer, track, &rid, track->table->keys[i]);
            csv_value(writer->request, cell);
            output_char(writer->output, '\n');
        }
    }
}

/* A row that had none of the chosen cells was never written. */
static void write_delete(struct triple_writer *writer, const struct track *track, logctl_value rid,
                         bool is_live) {
    ptrdiff_t had = 0;
    for (size_t i = 0; is_live && i < track->table->key_count; i++) {
        had += cell_now(writer, track->table->keys[i], rid).present;
    }
    for (const struct strand *at = track->strands; at < track->strands + track->strand_count;
         at++) {
        if (at->here) {
            had += logctl_mask_get(at->changes->before.mask, at->at) -
                   logctl_mask_get(at->changes->after.mask, at->at);
        }
    }
    if (had > 0) {
        write_table_line(writer, track, rid, NULL);
    }
}

static void write_row(struct triple_writer *writer, struct track *track, const logctl_value *rid,
                      bool is_live) {
    bool takes_all = writer->request->rids.count + writer->condition_count == 0;
    bool was = takes_all || is_selected(writer, track, *rid, true);
    bool now = is_live && (takes_all || is_selected(writer, track, *rid, false));
    if (was != now) {
        was ? write_delete(writer, track, *rid, is_live) : write_whole_row(writer, track, *rid);
    }
    for (size_t i = 0; was && now && i < track->strand_count; i++) {
        const struct strand *strand = &track->strands[i];
        if (strand->here) {
            begin_cell(writer, track, rid, strand->changes->after.key);
            csv_cell(writer->request, &strand->changes->after, strand->at);
            output_char(writer->output, '\n');
        }
    }
}

static inline int order_row(const logctl_rows *rows, size_t row, const logctl_value *rid) {
    return rows->names != NULL
               ? order(logctl_row_rid(rows, row), *rid)
               : (rows->rids[row] > rid->as.bits) - (rows->rids[row] < rid->as.bits);
}

/* Moves the strands on to the next rid that any has. False after the last. */
static bool next_rid(struct strand *strands, size_t count, logctl_value *least) {
    bool found = false;
    struct strand *first = strands;
    for (struct strand *strand = strands; strand < strands + count; strand++) {
        strand->at += strand->here;
        strand->here = false;
        if (strand->changes != NULL && strand->at < strand->changes->rows.count) {
            int side = found ? order_row(&strand->changes->rows, strand->at, least) : -1;
            for (; side < 0 && first < strand; first++) {
                first->here = false;
            }
            if (side < 0) {
                *least = logctl_row_rid(&strand->changes->rows, strand->at);
            }
            strand->here = side <= 0;
            found = true;
        }
    }
    return found;
}

static void write_changes(struct triple_writer *writer, struct track *track,
                          const logctl_changes *changes) {
    for (size_t i = 0; i < writer->condition_count; i++) {
        track->strands[track->strand_count + i] =
            (struct strand){.changes = bsearch(&track->conditions[i], changes->keys,
                                               changes->key_count, sizeof *changes->keys, by_key)};
    }
    size_t count = track->strand_count + writer->condition_count;
    size_t at = 0;
    for (logctl_value rid; next_rid(track->strands, count, &rid);) {
        int side = 1;
        while (track->deleted != NULL && at < track->deleted->count &&
               (side = order_row(track->deleted, at, &rid)) < 0) {
            at++;
        }
        write_row(writer, track, &rid, side != 0);
    }
}

static void write_events(struct triple_writer *writer, struct track *track) {
    const logctl_rows *rows = NULL;
    writer->failed |= !library_ok(logctl_cursor_rows(writer->cursor, track->table->number, &rows));
    for (size_t row = 0; !writer->failed && row < rows->count; row++) {
        if (is_selected(writer, track, logctl_row_rid(rows, row), false)) {
            write_whole_row(writer, track, logctl_row_rid(rows, row));
        }
    }
}

static bool is_always_due(const struct triple_writer *writer, const struct track *track) {
    return writer->condition_count > 0 || (track->table->info->flags & LOGCTL_EVENTS);
}

static void write_tables(struct triple_writer *writer, const logctl_changes *changes) {
    const logctl_codebook *codebook = logctl_log_codebook(writer->request->log);
    size_t count = writer->always_count;
    memcpy(writer->due, writer->always, count * sizeof *writer->due);
    for (const logctl_key_changes *key = changes->keys; key < changes->keys + changes->key_count;
         key++) {
        logctl_table table = logctl_key_at(codebook, key->after.key)->table;
        struct track *track = &writer->tracks[table];
        if (writer->chosen[key->after.key]) {
            if (track->strand_count == 0 && !is_always_due(writer, track)) {
                writer->due[count++] = table;
            }
            track->strands[track->strand_count++] = (struct strand){.changes = key};
        }
    }
    for (size_t i = 0; i < changes->table_count; i++) {
        logctl_table table = changes->tables[i].table;
        struct track *track = table < writer->table_count ? &writer->tracks[table] : NULL;
        if (track && track->table && (track->strand_count > 0 || is_always_due(writer, track))) {
            track->deleted = &changes->tables[i].deleted;
        }
    }
    qsort(writer->due, count, sizeof *writer->due, by_table);
    for (size_t i = 0; i < count; i++) {
        struct track *track = &writer->tracks[writer->due[i]];
        if (track->table->info->flags & LOGCTL_EVENTS) {
            write_events(writer, track);
        } else {
            write_changes(writer, track, changes);
        }
        track->strand_count = 0;
        track->deleted = NULL;
    }
}

/* `clock` gives the ticks. */
static bool write_ticks(struct triple_writer *writer, struct export_table *clock) {
    output_text(writer->output, "tick,rid,key,val\n");
    for (const logctl_batch *batch; !writer->failed && (batch = export_next(clock)) != NULL;) {
        const logctl_changes *changes;
        char *comma = lc_u64_text(writer->start, batch->ticks[0]);
        *comma = ',';
        writer->tick_size = (size_t)(comma - writer->start);
        writer->start_size = 0;
        writer->tick_written = false;
        if (!library_ok(logctl_cursor_seek(writer->cursor, batch->ticks[0])) ||
            !library_ok(logctl_cursor_changes(writer->cursor, &changes))) {
            return false;
        }
        write_tables(writer, changes);
        if (!writer->tick_written) {
            output_bytes(writer->output, writer->start, writer->tick_size);
            output_char(writer->output, '\n');
        }
    }
    return !writer->failed;
}

static bool add_track(struct triple_writer *writer, struct export_table *table) {
    const struct cli_list *rids = &writer->request->rids;
    struct track *track = &writer->tracks[table->number];
    *track = (struct track){
        .table = table,
        .conditions = allocate(writer->condition_count, sizeof *track->conditions),
        .rids = allocate(rids->count, sizeof *track->rids),
        .strands = allocate(table->key_count + writer->condition_count, sizeof *track->strands)};
    bool ok = export_find_conditions(table, track->conditions);
    for (size_t i = 0; ok && i < rids->count; i++) {
        ok = cli_parse_rid("--rids", table->info, rids->items[i], &track->rids[i]);
    }
    qsort(track->rids, ok ? rids->count : 0, sizeof *track->rids, by_rid);
    for (size_t i = 0; i < table->key_count; i++) {
        writer->chosen[table->keys[i]] = true;
    }
    if (is_always_due(writer, track)) {
        writer->always[writer->always_count++] = table->number;
    }
    return ok;
}

static bool open_cursor(struct triple_writer *writer, const struct export_table *tables) {
    size_t count = 0;
    for (const struct export_table *table = tables; table->info; table++) {
        count += table->key_count + writer->condition_count;
    }
    logctl_key *keys = allocate(count, sizeof *keys);
    for (logctl_key *end = keys; tables->info; tables++) {
        memcpy(end, tables->keys, tables->key_count * sizeof *keys);
        end += tables->key_count;
        memcpy(end, writer->tracks[tables->number].conditions,
               writer->condition_count * sizeof *keys);
        end += writer->condition_count;
    }
    logctl_cursor_options options = {.size = sizeof options, .keys = keys, .key_count = count};
    bool ok = library_ok(logctl_cursor_open(writer->request->log, &options, &writer->cursor));
    free(keys);
    return ok;
}

bool export_triples(struct export_table *tables) {
    const struct export_request *request = tables->request;
    const logctl_codebook *codebook = logctl_log_codebook(request->log);
    const uint32_t key_count = logctl_key_count(codebook);
    const uint32_t table_count = logctl_table_count(codebook);
    struct triple_writer writer = {request,
                                   request->output,
                                   .tracks = allocate(table_count, sizeof(struct track)),
                                   .table_count = table_count,
                                   .condition_count = request->with.count + request->without.count,
                                   .due = allocate(table_count, sizeof(logctl_table)),
                                   .always = allocate(table_count, sizeof(logctl_table)),
                                   .chosen = allocate(key_count, sizeof(bool)),
                                   .typed = allocate(key_count, sizeof(bool)),
                                   .names = allocate(key_count, sizeof(logctl_str))};
    bool ok = true;
    for (size_t i = 0; ok && tables[i].info; i++) {
        ok = add_track(&writer, &tables[i]);
    }
    tables->ticks_only = true;
    ok = ok && export_open(tables) && open_cursor(&writer, tables) && write_ticks(&writer, tables);
    if (logctl_key_count(codebook) > key_count && request->table == NULL) {
        cli_note("keys were declared while following, and this output leaves them out");
    }
    for (struct track *track = writer.tracks; track < writer.tracks + table_count; track++) {
        free(track->conditions);
        free(track->rids);
        free(track->strands);
    }
    logctl_cursor_close(writer.cursor);
    free(writer.tracks);
    free(writer.due);
    free(writer.always);
    free(writer.chosen);
    free(writer.typed);
    free(writer.names);
    return ok;
}
