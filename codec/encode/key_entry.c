#include "key_entry.h"

enum { STRING_WORK = 10 };

/* A tile's writer, and the hash of its cells. */
struct tile_result {
    struct value_writer writer;
    uint64_t hash;
};

struct key_task {
    struct value_writer writer;
    struct key_coder *coder;
    const struct net_change *net; /* NULL in a keyframe */
    struct key_workshop *workshop;
    struct workers *workers;
    size_t worker;
};

static struct key_task task_for(const struct staging *staging, logctl_key key,
                                struct key_coder *coder, struct key_workshop *workshop,
                                size_t worker) {
    struct column *column = world_column(&staging->world, key);
    struct section *section = coder->section;
    coder->change = (struct key_change){.hash_before = column->hash};
    return (struct key_task){.writer = {.world = &staging->world,
                                        .column = column,
                                        .section = section,
                                        .packer = &workshop->packers[worker],
                                        .extremes = section->extremes,
                                        .value_count = section->value_count},
                             .coder = coder,
                             .workshop = workshop,
                             .workers = staging->workers,
                             .worker = worker};
}

static void finish_task(const struct key_task *task) {
    task->coder->change.costs = task->writer.costs;
    task->coder->section->is_bounded = column_has_numbers(task->writer.column);
    task->coder->section->extremes = task->writer.extremes;
    task->coder->section->value_count = task->writer.value_count;
}

static logctl_status write_tile(void *context, size_t tile, size_t worker) {
    const struct key_task *task = context;
    struct value_writer writer = task->writer;
    enum list_id id = task->net == NULL || task->net->fills ? LIST_FRESH : LIST_RESIDUALS;
    size_t first = tile * TILE_BLOCKS;
    uint64_t hash;
    writer.packer = &task->workshop->packers[worker];
    writer.costs = (struct value_costs){0};
    writer.value_count = 0;
    TRY(lc_section_tile(task->writer.section, tile, &writer.section));
    TRY(lc_list_borrow(writer.section, id, writer.packer));
    TRY(lc_write_blocks(&writer, task->net, first,
                        min_size(first + TILE_BLOCKS, column_block_count(writer.column)), &hash));
    TRY(lc_list_return(writer.section, id, writer.packer));
    ((struct tile_result *)task->workshop->tiles[task->worker].data)[tile] =
        (struct tile_result){writer, hash};
    return writer.column->predictor.scale > 0
               ? list_put(writer.section, LIST_CONTROL, writer.costs.fixes)
               : LOGCTL_OK;
}

static logctl_status write_tiles(struct key_task *task, uint64_t *hash) {
    struct value_writer *whole = &task->writer;
    struct buffer *results = &task->workshop->tiles[task->worker];
    size_t count = (whole->column->slot_count + (size_t)TILE - 1) / TILE;
    TRY(lc_section_fit_tiles(whole->section, count));
    TRY(buffer_reserve(results, count * sizeof(struct tile_result)));
    TRY(workers_run_leaves(task->workers, task->worker, write_tile, task, count,
                           whole->column->slot_count));
    *hash = 0;
    for (const struct tile_result *tile = results->data; count > 0; count--, tile++) {
        const struct extremes *found = &tile->writer.extremes;
        struct extremes *all = &whole->extremes;
        *hash += tile->hash;
        whole->costs.work += tile->writer.costs.work;
        whole->costs.bytes += tile->writer.costs.bytes;
        whole->costs.fixes += tile->writer.costs.fixes;
        whole->costs.residuals.count += tile->writer.costs.residuals.count;
        whole->costs.residuals.bits += tile->writer.costs.residuals.bits;
        whole->value_count += tile->writer.value_count;
        all->least = found->least < all->least ? found->least : all->least;
        all->greatest = found->greatest > all->greatest ? found->greatest : all->greatest;
    }
    return LOGCTL_OK;
}

/* Tiles let a reader skip most of a grid, and let workers share a key. But a key with few residuals
 * compresses better in one piece. */
static logctl_status write_whole(struct key_task *task) {
    struct column *column = task->writer.column;
    struct key_coder *coder = task->coder;
    bool updates = task->net != NULL && !task->net->fills;
    uint64_t before = task->writer.costs.bytes;
    uint64_t hash;
    coder->change.is_tiled = column->slot_count > 2 * TILE && column->flat != NULL &&
                             column_has_numbers(column) &&
                             (!updates || coder->is_busy ||
                              table_is_indexed(world_table(task->writer.world, column->table)));
    TRY(coder->change.is_tiled
            ? write_tiles(task, &hash)
            : lc_write_blocks(&task->writer, task->net, 0, column_block_count(column), &hash));
    column->hash = task->net != NULL ? hash : column->hash;
    if (updates) {
        coder->is_busy = task->writer.costs.bytes - before > column->slot_count * column->width / 3;
    }
    return LOGCTL_OK;
}

static logctl_status toggle(struct key_task *task) {
    struct value_writer *writer = &task->writer;
    struct column *column = writer->column;
    const struct slots *toggles = &task->net->toggles;
    struct slots *arrived = &task->workshop->arrived[task->worker];
    column->hash -= lc_column_hash(writer->world, column, toggles);
    TRY(lc_column_toggle(column, toggles, arrived));
    TRY(lc_write_arrivals(writer, arrived, task->net->arrivals));
    column->hash += lc_column_hash(writer->world, column, arrived);
    task->coder->change.arrivals = (uint32_t)slots_count(arrived);
    writer->costs.work += 2 * slots_count(toggles);
    buffer_recycle(&arrived->buffer);
    return LOGCTL_OK;
}

static size_t pool_weight(const struct pool *pool) {
    return pool->text.size + 32 * (size_t)pool->count;
}

static logctl_status write_new_strings(struct key_task *task, size_t first) {
    const struct pool *strings = &task->writer.column->strings;
    if (first == strings->count) {
        return LOGCTL_OK;
    }
    size_t bytes =
        (size_t)((const char *)buffer_end(&strings->text) - pool_at(strings, first).data);
    task->coder->change.new_strings = (uint32_t)(strings->count - first);
    task->writer.costs.work += STRING_WORK * (strings->count - first) + bytes / 8;
    task->writer.costs.bytes += bytes;
    return lc_encode_strings(task->writer.section, strings, first, task->writer.packer);
}

logctl_status lc_encode_key(const struct staging *staging, logctl_key key, struct key_coder *coder,
                            struct key_workshop *workshop, size_t worker) {
    struct key_task task = task_for(staging, key, coder, workshop, worker);
    struct net_scratch *scratch = &workshop->net[worker];
    struct column *column = task.writer.column;
    struct net_change *net = &coder->net;
    task.net = net;
    coder->change.swept =
        key_staging(staging, key)->is_first_of_tick &&
        pool_weight(&column->strings) > 2 * coder->swept_weight + column->slot_count + (1 << 18);
    if (coder->change.swept) {
        TRY(lc_column_sweep(column));
        coder->swept_weight = pool_weight(&column->strings);
    }
    size_t old_strings = column->strings.count;
    TRY(lc_net_change(staging, key, scratch, net));
    TRY(write_new_strings(&task, old_strings));
    if (!key_has_entry(coder)) {
        return LOGCTL_OK;
    }

    lc_tuner_find_scale(&coder->tuner, column, net->fills ? net->values : net->arrivals,
                        net->fills ? (size_t)column->slot_count * column->width
                                   : scratch->arrivals.size);
    TRY(lc_column_predict(column, &coder->tuner.choice));
    TRY(net->fills ? lc_column_fill(column, NULL, column->slot_count) : LOGCTL_OK);
    TRY(net->fills || net->update == UPDATE_ALL ? write_whole(&task)
                                                : lc_write_listed_update(&task.writer, net));
    coder->change.update_fixes = task.writer.costs.fixes;
    TRY(slots_count(&net->toggles) > 0 ? toggle(&task) : LOGCTL_OK);
    buffer_recycle(&scratch->arrivals);
    finish_task(&task);
    return LOGCTL_OK;
}

logctl_status lc_encode_whole_key(const struct staging *staging, logctl_key key,
                                  struct key_coder *coder, struct key_workshop *workshop,
                                  size_t worker) {
    struct key_task task = task_for(staging, key, coder, workshop, worker);
    struct column *column = task.writer.column;
    struct net_change *net = &coder->net;
    column->predictor = (struct predictor){.order = 1, .scale = coder->tuner.choice.scale};
    net->update = UPDATE_NONE;
    const struct table *table = world_table(&staging->world, column->table);
    net->fills = column->present_count > 0 && column->present_count == table->live_count;
    TRY(write_new_strings(&task, 0));
    if (net->fills) { /* a reader expects each of the table's tiles */
        TRY(column_fit(column, table->slot_count));
        TRY(write_whole(&task));
        coder->change.update_fixes = task.writer.costs.fixes;
    } else {
        TRY(lc_column_list(column, &net->toggles));
        TRY(lc_write_arrivals(&task.writer, &net->toggles, NULL));
        coder->change.arrivals = column->present_count;
    }
    finish_task(&task);
    return LOGCTL_OK;
}

void lc_key_workshop_free(struct key_workshop *workshop) {
    for (size_t worker = 0; worker < MAX_WORKERS; worker++) {
        lc_net_scratch_free(&workshop->net[worker]);
        lc_buffer_free(&workshop->arrived[worker].buffer);
        lc_buffer_free(&workshop->tiles[worker]);
        lc_packer_free(&workshop->packers[worker]);
    }
}
