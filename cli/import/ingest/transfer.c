#include "transfer.h"

static bool is_chosen(const struct import_schema *only, const logctl_table_info *table) {
    return !only || name_index_find(&only->index, field_of(table->name));
}

static bool declare_table(const logctl_table_info *table, logctl_writer *writer) {
    logctl_table number;
    return library_ok(logctl_declare_table(writer, table->name, table->flags, &number)) &&
           (table->rank == 0 ||
            library_ok(logctl_declare_grid(writer, number, table->shape, table->rank)));
}

static bool declare_key(const logctl_key_info *key, logctl_writer *writer) {
    logctl_key number;
    return (!key->vector || key->component > 0 ||
            library_ok(logctl_declare_vector(writer, key->vector, key->type, key->shape, key->rank,
                                             NULL))) &&
           library_ok(logctl_declare_key(writer, key->name, key->type, &number)) &&
           (!key->is_cosmetic || library_ok(logctl_declare_cosmetic(writer, number))) &&
           (!key->is_reference ||
            library_ok(logctl_declare_reference(writer, number, key->refers_to))) &&
           (key->scale == 0 || library_ok(logctl_declare_fixed(writer, number, key->scale))) &&
           (key->precision == 0 ||
            library_ok(logctl_declare_precision(writer, number, key->precision)));
}

bool transfer_codebook(const logctl_codebook *codebook, const struct import_schema *only,
                       logctl_writer *writer) {
    bool ok = true;
    const logctl_table_info *table;
    for (logctl_table i = 0; ok && (table = logctl_table_at(codebook, i)); i++) {
        ok = !is_chosen(only, table) || declare_table(table, writer);
    }
    const logctl_key_info *key;
    for (logctl_key i = 0; ok && (key = logctl_key_at(codebook, i)); i++) {
        ok = !is_chosen(only, logctl_table_at(codebook, key->table)) || declare_key(key, writer);
    }
    const char *name;
    for (uint32_t i = 0; ok && (name = logctl_meta_name(codebook, i)); i++) {
        ok = library_ok(logctl_set_meta(writer, name, logctl_meta(codebook, name)));
    }
    return ok;
}

/* ---- Cells ---------------------------------------------------------------------------------- */

struct stream_transfer {
    const logctl_codebook *codebook; /* the source's */
    logctl_cursor *cursor;
    logctl_writer *writer;
    uint64_t *rids;
    size_t rid_capacity;
};

/* `first` is added to each rid. A key that the writer lacks is left out. */
static bool write_cells(struct stream_transfer *transfer, const logctl_rows *rows,
                        const logctl_column *cells, uint64_t first) {
    logctl_writer *writer = transfer->writer;
    const char *name = logctl_key_at(transfer->codebook, cells->key)->name;
    logctl_key key;
    if (logctl_find_key(logctl_writer_codebook(writer), name, &key) != LOGCTL_OK) {
        return true;
    }
    RESERVE(transfer->rids, transfer->rid_capacity, rows->count);
    uint64_t *rids = allocated(transfer->rids);
    for (size_t row = 0; row < rows->count; row++) {
        if (!rows->names) {
            rids[row] = first + rows->rids[row];
        } else if (!library_ok(logctl_string_rid(writer, rows->names[row].data,
                                                 rows->names[row].size, &rids[row]))) {
            return false;
        }
    }
    return library_ok(
        logctl_set_column(writer, key, rids, cells->values, cells->mask, rows->count));
}

static bool write_changes(struct stream_transfer *transfer) {
    const logctl_changes *changes;
    bool ok = library_ok(logctl_cursor_changes(transfer->cursor, &changes));
    for (size_t i = 0; ok && i < changes->key_count; i++) {
        const logctl_key_changes *change = &changes->keys[i];
        const logctl_table table = logctl_key_at(transfer->codebook, change->after.key)->table;
        ok = (logctl_table_at(transfer->codebook, table)->flags & LOGCTL_EVENTS) ||
             write_cells(transfer, &change->rows, &change->after, 0);
    }
    return ok;
}

static bool write_events(struct stream_transfer *transfer, logctl_table source) {
    const logctl_table_info *info = logctl_table_at(transfer->codebook, source);
    logctl_table table;
    if (!(info->flags & LOGCTL_EVENTS) ||
        logctl_find_table(logctl_writer_codebook(transfer->writer), info->name, &table) !=
            LOGCTL_OK) {
        return true;
    }
    const logctl_rows *rows;
    uint64_t first = 0;
    bool ok =
        library_ok(logctl_cursor_rows(transfer->cursor, source, &rows)) &&
        (rows->count == 0 ||
         library_ok(logctl_emit(transfer->writer, table, rows->rids[rows->count - 1] + 1, &first)));
    for (size_t i = 0; ok && rows->count > 0 && i < info->key_count; i++) {
        const logctl_column *cells;
        ok = library_ok(logctl_cursor_column(transfer->cursor, info->keys[i], &cells)) &&
             write_cells(transfer, rows, cells, first);
    }
    return ok;
}

static bool write_tick(struct stream_transfer *transfer, const logctl_log_info *info) {
    logctl_writer *writer = transfer->writer;
    const uint64_t tick = logctl_cursor_tick(transfer->cursor);
    bool ok = write_changes(transfer);
    for (logctl_table table = 0; ok && table < logctl_table_count(transfer->codebook); table++) {
        ok = write_events(transfer, table);
    }
    logctl_cut cut;
    const bool may_be_cut = logctl_find_cut(transfer->codebook, tick, &cut) && cut.tick == tick;
    const bool is_unconfirmed = info->first_unconfirmed <= tick && tick <= info->last_unconfirmed;
    return ok && (!may_be_cut || library_ok(logctl_mark_cut(writer, &cut))) &&
           library_ok(logctl_end_tick(writer, tick)) &&
           (is_unconfirmed || library_ok(logctl_confirm(writer, tick)));
}

bool transfer_world_before(logctl_log *log, uint64_t tick, logctl_writer *writer) {
    if (tick <= logctl_info(log)->first_tick) {
        return true;
    }
    struct stream_transfer transfer = {logctl_log_codebook(log), .writer = writer};
    const bool ok = library_ok(logctl_cursor_open(log, NULL, &transfer.cursor)) &&
                    library_ok(logctl_cursor_seek(transfer.cursor, tick - 1)) &&
                    write_changes(&transfer);
    logctl_cursor_close(transfer.cursor);
    free(transfer.rids);
    return ok;
}

bool transfer_ticks(logctl_log *log, logctl_writer *writer) {
    struct stream_transfer transfer = {logctl_log_codebook(log), .writer = writer};
    bool ok = library_ok(logctl_cursor_open(log, NULL, &transfer.cursor));
    for (logctl_status status;
         ok && (status = logctl_cursor_step(transfer.cursor)) != LOGCTL_END;) {
        ok = library_ok(status) && write_tick(&transfer, logctl_info(log));
    }
    logctl_cursor_close(transfer.cursor);
    free(transfer.rids);
    return ok;
}
