#include "copy.h"

#include "cursor.h"

#include <inttypes.h>

logctl_status lc_copier_declare(struct copier *copier) {
    const logctl_codebook *codebook = copier->codebook;
    if (copier->revision == codebook->revision + 1) {
        return LOGCTL_OK;
    }
    /* A new table replaces the writer's of that name, which takes a frame. */
    copier->in_step &= copier->tables.size == logctl_table_count(codebook) * sizeof(logctl_table);
    TRY(buffer_resize(&copier->tables, logctl_table_count(codebook) * sizeof(logctl_table)));
    TRY(buffer_resize(&copier->keys, logctl_key_count(codebook) * sizeof(logctl_key)));
    for (logctl_table table = 0; table < logctl_table_count(codebook); table++) {
        const logctl_table_info *info = logctl_table_at(codebook, table);
        TRY(logctl_declare_table(copier->writer, info->name, info->flags,
                                 (logctl_table *)copier->tables.data + table));
    }
    for (logctl_key key = 0; key < logctl_key_count(codebook); key++) {
        const logctl_key_info *info = logctl_key_at(codebook, key);
        logctl_key *target = (logctl_key *)copier->keys.data + key;
        TRY(logctl_declare_key(copier->writer, info->name, info->type, target));
        if (info->system != NULL) {
            TRY(logctl_declare_system(copier->writer, *target, info->system, info->system_order));
        }
    }
    const char *name;
    for (uint32_t i = 0; (name = logctl_meta_name(codebook, i)) != NULL; i++) {
        TRY(logctl_set_meta(copier->writer, name, logctl_meta(codebook, name)));
    }
    copier->revision = codebook->revision + 1;
    return LOGCTL_OK;
}

static logctl_key target_key(const struct copier *copier, logctl_key key) {
    return ((const logctl_key *)copier->keys.data)[key];
}

/* Fills copier->rids with the writer's rids for these slots, or for the first `count` if NULL. */
static logctl_status translate_rids(struct copier *copier, const struct table *table,
                                    const uint32_t *slots, size_t count, uint64_t first_event) {
    TRY(buffer_reserve(&copier->rids, count * sizeof(uint64_t)));
    uint64_t *rids = copier->rids.data;
    for (size_t i = 0; i < count; i++) {
        size_t slot = slots == NULL ? i : slots[i];
        if (table->flags & LOGCTL_STRING_RIDS) {
            logctl_str name = pool_at(&table->names, slot);
            TRY(logctl_string_rid(copier->writer, name.data, name.size, &rids[i]));
        } else {
            rids[i] = ((const uint64_t *)table->rids.data)[slot] + first_event;
        }
    }
    return LOGCTL_OK;
}

static logctl_status copy_cells(struct copier *copier, const struct world *world, logctl_key key,
                                const struct slots *list) {
    const struct column *column = world_column(world, key);
    const uint32_t *slots = slots_data(list);
    size_t count = slots_count(list);
    TRY(translate_rids(copier, world_table(world, column->table), slots, count, 0));
    TRY(buffer_reserve(&copier->values, count * logctl_type_size(column->type)));
    TRY(buffer_reserve(&copier->mask, words_for(count) * 8));
    if (column->type == LOGCTL_STR) {
        lc_view_strings(copier->values.data, column, slots, count);
    } else if (column->width > 0) {
        kernels_for(column->width)
            ->gather(copier->values.data, column->levels[0].data, slots, count);
    }
    lc_bits_gather(copier->mask.data, column->present.data, slots, count);
    return logctl_set_column(copier->writer, target_key(copier, key), copier->rids.data,
                             copier->values.data, copier->mask.data, count);
}

/* Writes the columns that changed throughout or, as a frame, all of them. */
static logctl_status copy_columns(struct copier *copier, struct world *world, struct view *view,
                                  logctl_table number, bool frame) {
    struct table *table = world_table(world, number);
    logctl_table target = ((const logctl_table *)copier->tables.data)[number];
    TRY(frame ? logctl_clear(copier->writer, target) : LOGCTL_OK);
    bool translated = false;
    for (size_t i = 0; i < table_key_count(table) && table->live_count > 0; i++) {
        const struct column *column = world_column(world, table_key(table, i));
        if (column->present_count == 0 || (!frame && column->update != UPDATE_ALL)) {
            continue;
        }
        if (!translated) {
            uint64_t first_event = 0;
            TRY(lc_table_order(table));
            const uint32_t *order = table->order.data;
            if (table->flags & LOGCTL_EVENTS) {
                uint64_t last = ((const uint64_t *)table->rids.data)[order[table->live_count - 1]];
                TRY(logctl_emit(copier->writer, target, min_size(last, LOGCTL_MAX_ROWS) + 1,
                                &first_event));
            }
            TRY(translate_rids(copier, table, order, table->live_count, first_event));
            translated = true;
        }
        const logctl_column *cells;
        TRY(lc_view_column(view, world, table_key(table, i), false, &cells));
        TRY(logctl_set_column(copier->writer, target_key(copier, cells->key), copier->rids.data,
                              cells->values, cells->mask, cells->count));
    }
    return LOGCTL_OK;
}

static logctl_status copy_table(struct copier *copier, struct world *world, struct view *view,
                                logctl_table number) {
    const struct table *table = world_table(world, number);
    bool frame = !copier->in_step || (table->flags & LOGCTL_EVENTS);
    TRY(copy_columns(copier, world, view, number, frame));
    for (size_t i = 0; !frame && i < table_key_count(table); i++) {
        const struct column *column = world_column(world, table_key(table, i));
        if (column->update == UPDATE_SELECTED) {
            TRY(copy_cells(copier, world, table_key(table, i), &table->selected));
        }
        const struct slots *toggles = column_toggles(column, table);
        if (slots_count(toggles) > 0) {
            TRY(copy_cells(copier, world, table_key(table, i), toggles));
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_copier_tick(struct copier *copier, struct world *world, struct view *view,
                             uint64_t tick) {
    uint64_t last;
    if (logctl_writer_last_tick(copier->writer, &last) && tick <= last) {
        copier->in_step = false;
        return copier->options.resume
                   ? LOGCTL_OK
                   : FAIL(LOGCTL_E_INVALID,
                          "tick %" PRIu64 " is not after the log's last tick, %" PRIu64
                          "; to skip such ticks, resume (--resume)",
                          tick, last);
    }
    logctl_status status = lc_copier_declare(copier);
    for (logctl_table table = 0; status == LOGCTL_OK && table < world->table_count; table++) {
        status = copy_table(copier, world, view, table);
    }
    status = status < 0 ? status : logctl_end_tick(copier->writer, tick);
    if (status < 0) {
        logctl_discard_tick(copier->writer);
        return status;
    }
    copier->in_step = true;
    if (copier->options.progress && !copier->options.progress(copier->options.context, tick)) {
        return FAIL(LOGCTL_E_STOPPED, "stopped after tick %" PRIu64, tick);
    }
    return LOGCTL_OK;
}

void lc_copier_free(struct copier *copier) {
    lc_buffer_free(&copier->tables);
    lc_buffer_free(&copier->keys);
    lc_buffer_free(&copier->rids);
    lc_buffer_free(&copier->values);
    lc_buffer_free(&copier->mask);
}

static logctl_status copy_window(struct copier *copier, logctl_cursor *cursor, uint64_t from,
                                 uint64_t to) {
    const logctl_hashes *first;
    cursor->horizon = to;
    uint64_t last;
    if (copier->options.resume && logctl_writer_last_tick(copier->writer, &last) && last >= from) {
        from = last;
    }
    logctl_status status = logctl_read_hashes(cursor->log, from, &first);
    if (status != LOGCTL_OK || first->ticks[0] > to) {
        return status < 0 ? status : LOGCTL_OK;
    }
    status = logctl_cursor_seek(cursor, first->ticks[0]);
    while (status == LOGCTL_OK && cursor->tick <= to) {
        TRY(lc_copier_tick(copier, &cursor->world, &cursor->view, cursor->tick));
        status = cursor->tick == to ? LOGCTL_END : logctl_cursor_step(cursor);
    }
    return status < 0 ? status : LOGCTL_OK;
}

logctl_status logctl_copy(logctl_log *log, uint64_t from, uint64_t to, logctl_writer *writer,
                          const logctl_copy_options *options) {
    struct copier copier = {.writer = writer, .codebook = &log->codebook};
    logctl_cursor *cursor;
    TRY(lc_options_read(&copier.options, sizeof copier.options, options));
    TRY(logctl_cursor_open(log, NULL, &cursor));
    logctl_status status = copy_window(&copier, cursor, from, to);
    logctl_cursor_close(cursor);
    status = status < 0 ? status : lc_copier_declare(&copier);
    lc_copier_free(&copier);
    return status;
}
