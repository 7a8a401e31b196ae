#include "write_order.h"

#include "hash.h"

/* The ids of a list's rows from `at` on, in `room` unless they lie somewhere already. */
static const uint64_t *ids_of(const struct table *table, const struct row_list *list, size_t at,
                              size_t count, uint64_t *room) {
    if (table_has_names(table)) {
        return lc_table_row_hashes(table, slots_data(&list->slots) + at, 0, count, room);
    }
    if (list->rows->kind == OP_RIDS) {
        return (const uint64_t *)(list->rows + 1) + at;
    }
    for (size_t i = 0; i < count; i++) {
        room[i] = list->rows->a + at + i;
    }
    return room;
}

/* All but the sums, which rows in increasing order do not need. */
static struct row_sequence outline(const struct table *table, const struct row_list *list) {
    uint64_t room;
    struct row_sequence rows = {.count = list->count, .is_unsorted = table_has_names(table)};
    rows.first = *ids_of(table, list, 0, 1, &room);
    rows.last = *ids_of(table, list, list->count - 1, 1, &room);
    bool is_known = rows.is_unsorted || list->rows->kind == OP_RANGE ||
                    (list->first != NOT_FOUND && list->first + list->count <= table->sorted);
    const uint64_t *rids = (const uint64_t *)(list->rows + 1);
    for (size_t at = 0; !is_known && !rows.is_unsorted && at + 1 < list->count; at += 32) {
        uint64_t falls = 0;
        for (size_t i = at, end = min_size(at + 32, list->count - 1); i < end; i++) {
            falls += rids[i] >= rids[i + 1];
        }
        rows.is_unsorted = falls > 0;
    }
    return rows;
}

static void add_sums(const struct table *table, struct row_list *list) {
    struct row_sequence all = {0};
    for (size_t at = 0; at < list->count; at += CHUNK) {
        uint64_t room[CHUNK];
        struct row_sequence part = {.count = min_size(list->count - at, CHUNK)};
        part.sums = kernel_set()->order_sums(ids_of(table, list, at, part.count, room), part.count);
        sequence_append(&all, &part);
    }
    list->sequence.sums = all.sums;
    list->has_sums = true;
}

/* The step's column calls, and then its single cells. */
static struct row_sequence join(const struct table *table, const struct table_staging *staging,
                                bool with_sums) {
    struct row_sequence rows = {0};
    const struct slots *used = &staging->lists.of_step;
    for (size_t n = 0; n < slots_count(used); n++) {
        struct row_list *list = row_list_at(&staging->lists, slots_data(used)[n]);
        if (list->sequence.count == 0) {
            list->sequence = outline(table, list);
        }
        if (with_sums && !list->has_sums) {
            add_sums(table, list);
        }
        sequence_append(&rows, &list->sequence);
    }
    sequence_append(&rows, &staging->singles);
    return rows;
}

static uint32_t order_of_step(const struct table *table, const struct table_staging *staging) {
    if (staging->given_order != NOT_FOUND || (table->flags & LOGCTL_EVENTS)) {
        return (table->flags & LOGCTL_EVENTS) ? table->write_order : staging->given_order;
    }
    struct row_sequence rows = join(table, staging, false);
    if (rows.count < 2) {
        return table->write_order;
    }
    if (!rows.is_unsorted && !table_has_names(table)) {
        return ORDER_INCREASING;
    }
    uint64_t hash = hash_mix(join(table, staging, true).sums.weighted);
    return (uint32_t)(ORDER_UNKNOWN + 1 + hash % (ORDER_LIMIT - ORDER_UNKNOWN - 1));
}

logctl_status lc_write_order_note(struct staging *staging, logctl_table number,
                                  struct segment *segment) {
    struct table *table = world_table(&staging->world, number);
    uint32_t order = order_of_step(table, table_staging(staging, number));
    if (order == table->write_order) {
        return LOGCTL_OK;
    }
    table->write_order = order;
    return lc_segment_note(segment, segment->step_count + 1, table_section(number), order);
}

logctl_status lc_write_order_restate(const struct world *world, struct segment *segment) {
    for (logctl_table number = 0; number < world->table_count; number++) {
        uint32_t order = world_table(world, number)->write_order;
        TRY(lc_segment_note(segment, 0, table_section(number), order));
    }
    return LOGCTL_OK;
}
