/* From the rids of a column call to slots. */
#include "encode.h"

enum { GUESSES = 3, PREFETCHED = 64 };

static logctl_str name_of(const struct encoder *encoder, uint64_t rid) {
    const struct op *const *names = encoder->names.data;
    const struct op *name = names[rid - names[0]->a];
    return (logctl_str){(const char *)(name + 1), name->b};
}

/* What turns the rids that a lane was given for its events into their numbers within the tick. */
static uint64_t event_shift(const struct table *table, const struct table_staging *staging) {
    return (table->flags & LOGCTL_EVENTS) ? staging->lane_base - staging->lane_first_rid : 0;
}

logctl_status lc_row_find(struct encoder *encoder, logctl_table number, uint64_t rid, bool add,
                          uint32_t *slot) {
    struct table *table = world_table(&encoder->world, number);
    if (table_has_names(table)) {
        return lc_table_find_name(table, name_of(encoder, rid), add, slot);
    }
    return lc_table_find(table, rid + event_shift(table, table_staging(encoder, number)), add,
                         slot);
}

static bool slot_has_name(const struct table *table, size_t slot, logctl_str name) {
    return slot < table->slot_count && str_equal(pool_at(&table->names, slot), name);
}

/* A row that is not where it was is mostly just after the row before it, past any holes. */
static logctl_status resolve_names(struct encoder *encoder, struct table *table,
                                   struct table_staging *staging, struct row_list *list,
                                   const uint64_t *rids, size_t known) {
    uint32_t *slots = slots_data(&list->slots);
    for (size_t i = 0, next = 0; i < list->count; next = slots[i++] + 1) {
        logctl_str name = name_of(encoder, rids[i]);
        for (size_t skipped = 0; skipped < GUESSES && !table_is_live(table, next); skipped++) {
            next++;
        }
        if (slot_has_name(table, next, name)) {
            slots[i] = (uint32_t)next;
        } else if (i >= known || !slot_has_name(table, slots[i], name)) {
            size_t count = table->slot_count;
            TRY(lc_table_find_name(table, name, true, &slots[i]));
            staging->looked_up += slots[i] < count;
        }
    }
    return LOGCTL_OK;
}

static logctl_status resolve_numbers(struct table *table, struct table_staging *staging,
                                     uint32_t *slots, const uint64_t *rids,
                                     const struct slots *unresolved) {
    const uint32_t *places = slots_data(unresolved);
    size_t count = slots_count(unresolved);
    for (size_t n = 0, fetched = 0; n < count; n++) {
        size_t i = places[n];
        size_t guess = i == 0 ? 0 : slots[i - 1] + 1;
        size_t end = min_size(guess + GUESSES, table->slot_count);
        while (guess < end && table_rids(table)[guess] != rids[i]) {
            guess++;
        }
        if (guess < end) {
            slots[i] = (uint32_t)guess;
            continue;
        }
        if (n >= fetched && lc_table_index_is_large(table)) {
            uint64_t next[PREFETCHED];
            size_t size = min_size(count - n, PREFETCHED);
            kernels_for(8)->gather(next, rids, places + n, size);
            lc_table_prefetch(table, next, size);
            fetched = n + size;
        }
        size_t old_count = table->slot_count;
        TRY(lc_table_find(table, rids[i], true, &slots[i]));
        staging->looked_up += slots[i] < old_count;
    }
    return LOGCTL_OK;
}

/* In a table whose rids are consecutive, a slot is found by subtraction. */
static bool resolve_directly(const struct table *table, struct table_staging *staging,
                             struct row_list *list, const uint64_t *rids) {
    if (table->direct == 0 || table->direct < table->slot_count) {
        return false;
    }
    uint32_t *restrict slots = slots_data(&list->slots);
    uint64_t first = table_rids(table)[0];
    uint64_t limit = table->direct;
    uint64_t outside = 0;
    for (size_t i = 0, count = list->count; i < count; i++) {
        outside |= (rids[i] - first) | (limit - 1 - (rids[i] - first));
        slots[i] = (uint32_t)(rids[i] - first);
    }
    list->rids.size = 0;
    staging->looked_up += list->count; /* no order of the slots would be quicker to find */
    return outside >> 63 == 0;
}

static logctl_status resolve_changes(struct encoder *encoder, struct table *table,
                                     struct table_staging *staging, struct row_list *list,
                                     const uint64_t *rids) {
    size_t known = min_size(list->rids.size / sizeof *rids, list->count);
    TRY(buffer_reserve(&list->rids, list->count * sizeof *rids));
    list->rids.size = list->count * sizeof *rids;
    uint64_t *remembered = list->rids.data;
    struct slots *unresolved = &encoder->unresolved;
    unresolved->buffer.size = 0;
    for (size_t at = 0; at < list->count; at += CHUNK) {
        uint64_t differs[CHUNK_WORDS];
        size_t count = min_size(list->count - at, CHUNK);
        bits_fill(differs, count);
        if (at < known) {
            size_t common = min_size(known - at, count);
            uint64_t beyond = differs[(common - 1) / 64] & ~bits_below((common - 1) % 64 + 1);
            kernels_for(8)->differ(differs, rids + at, remembered + at, common);
            differs[(common - 1) / 64] |= beyond;
        }
        TRY(lc_slots_add_marked(unresolved, differs, at, count));
        if (slots_count(unresolved) >= CHUNK || at + count == list->count) {
            TRY(resolve_numbers(table, staging, slots_data(&list->slots), rids, unresolved));
            for (size_t n = 0; n < slots_count(unresolved); n++) {
                remembered[slots_data(unresolved)[n]] = rids[slots_data(unresolved)[n]];
            }
            unresolved->buffer.size = 0;
        }
    }
    return LOGCTL_OK;
}

static struct row_group find_group(const uint32_t *slots, size_t count, uint32_t expected) {
    const struct kernels *kernels = kernels_for(sizeof *slots);
    struct row_group best = {kernels->in_sequence(slots, expected, count), expected};
    for (size_t i = count / 8; i < count && bits_count(best.in_place) <= count / 2;
         i += count / 3 + 1) {
        uint32_t base = slots[i] - (uint32_t)i;
        uint64_t in_place = slots[i] >= i ? kernels->in_sequence(slots, base, count) : 0;
        best = bits_count(in_place) > bits_count(best.in_place) ? (struct row_group){in_place, base}
                                                                : best;
    }
    if (bits_count(best.in_place) <= count / 8) {
        return (struct row_group){0, 0};
    }
    /* The others are written last, which is wrong if one of them repeats a row that is in place. */
    uint64_t repeats = 0;
    for (uint64_t others = ~best.in_place & bits_below(count); others != 0; others &= others - 1) {
        uint32_t place = slots[bits_lowest(others)] - best.base;
        repeats |= place < 64 ? best.in_place >> place : 0;
    }
    return repeats & 1 ? (struct row_group){0, 0} : best;
}

static logctl_status find_groups(struct table_staging *staging, struct row_list *list) {
    TRY(buffer_reserve(&list->groups, words_for(list->count) * sizeof(struct row_group)));
    struct row_group *groups = list->groups.data;
    const uint32_t *slots = slots_data(&list->slots);
    for (size_t at = 0; at < list->count; at += 64) {
        size_t count = min_size(list->count - at, 64);
        struct row_group *group = &groups[at / 64];
        *group = find_group(slots + at, count,
                            at > 0 && group[-1].in_place != 0 ? group[-1].base + 64 : slots[at]);
        staging->misplaced += count - bits_count(group->in_place);
    }
    return LOGCTL_OK;
}

/* Gives the table the rids from `first` on, if it has consecutive rids and these carry on from
 * them. */
static logctl_status extend_directly(struct table *table, uint64_t first, size_t count) {
    uint64_t start = table->slot_count > 0 ? first - table_rids(table)[0] : 0;
    if (table->direct < table->slot_count || start > table->slot_count ||
        start + count <= table->slot_count) {
        return LOGCTL_OK;
    }
    TRY(buffer_reserve(&table->rids, (start + count) * sizeof first));
    for (size_t slot = table->slot_count; slot < start + count; slot++) {
        table_rids(table)[slot] = first - start + slot;
    }
    table->rids.size = (start + count) * sizeof first;
    return lc_table_extend(table);
}

/* Gives the rids as numbers, unless they turn out to be a run of slots: then it gives NULL. */
static logctl_status find_run(struct encoder *encoder, logctl_table number, const struct op *rows,
                              struct row_list *list, const uint64_t **rids) {
    struct table *table = world_table(&encoder->world, number);
    uint64_t shift = event_shift(table, table_staging(encoder, number));
    bool is_range = rows->kind == OP_RANGE;
    uint64_t first_rid = (is_range ? rows->a : *(const uint64_t *)(rows + 1)) + shift;
    uint32_t first;
    TRY(is_range ? extend_directly(table, first_rid, list->count) : LOGCTL_OK);
    TRY(lc_table_find(table, first_rid, true, &first));
    *rids = NULL;
    if (!is_range || first + list->count > table->direct) {
        *rids = (const uint64_t *)(rows + 1);
        if (is_range || shift != 0) {
            TRY(buffer_reserve(&encoder->rids, list->count * sizeof shift));
            for (size_t i = 0; i < list->count; i++) {
                ((uint64_t *)encoder->rids.data)[i] = is_range ? first_rid + i : (*rids)[i] + shift;
            }
            *rids = encoder->rids.data;
        }
        bool is_run = first + list->count <= table->slot_count &&
                      memcmp(table_rids(table) + first, *rids, list->count * sizeof shift) == 0;
        *rids = is_run ? NULL : *rids;
    }
    list->first = *rids == NULL ? first : NOT_FOUND;
    return LOGCTL_OK;
}

/* Gives the marked ones of the 64 bits from `base` on the values that they have in `bits`. */
static inline void put_bits(uint64_t *words, size_t base, uint64_t marks, uint64_t bits) {
    size_t shift = base % 64;
    words += base / 64;
    bits &= marks;
    words[0] = (words[0] & ~(marks << shift)) | bits << shift;
    words[1] = (words[1] & ~(marks >> 1 >> (63 - shift))) | bits >> 1 >> (63 - shift);
}

void lc_row_list_mark(const struct row_list *list, const uint64_t *mask, uint64_t *by_slot) {
    for (size_t at = 0; at < list->count; at += 64) {
        uint64_t all = bits_below(list->count - at);
        uint64_t bits = mask != NULL ? mask[at / 64] : UINT64_MAX;
        struct row_group group = list->first != NOT_FOUND
                                     ? (struct row_group){all, list->first + (uint32_t)at}
                                     : ((const struct row_group *)list->groups.data)[at / 64];
        put_bits(by_slot, group.base, group.in_place, bits);
        for (uint64_t others = all & ~group.in_place; others != 0; others &= others - 1) {
            size_t i = bits_lowest(others);
            bit_put(by_slot, slots_data(&list->slots)[at + i], bits >> i & 1);
        }
    }
}

logctl_status lc_row_lists_cover(struct table_staging *staging, size_t slot_count) {
    TRY(buffer_resize(&staging->covered, (words_for(slot_count) + 1) * sizeof(uint64_t)));
    while (staging->covered_lists < staging->list_count) {
        lc_row_list_mark(row_list_at(staging, staging->covered_lists++), NULL,
                         staging->covered.data);
    }
    return LOGCTL_OK;
}

static void row_list_free(struct row_list *list) {
    lc_buffer_free(&list->rids);
    lc_buffer_free(&list->slots.buffer);
    lc_buffer_free(&list->groups);
}

logctl_status lc_row_list_add(struct encoder *encoder, logctl_table number, const struct op *rows) {
    struct table *table = world_table(&encoder->world, number);
    struct table_staging *staging = table_staging(encoder, number);
    size_t size = (staging->list_count + 1) * sizeof(struct row_list);
    TRY(buffer_resize(&staging->lists, max_size(size, staging->lists.size)));
    struct row_list *list = row_list_at(staging, staging->list_count++);
    const uint64_t *rids = (const uint64_t *)(rows + 1);
    list->count = op_row_count(rows);
    list->first = NOT_FOUND;
    list->rows = rows;
    list->sequence.count = list->has_sums = false;
    staging->listed += list->count;
    TRY(table_has_names(table) ? LOGCTL_OK : find_run(encoder, number, rows, list, &rids));
    if (rids == NULL) {
        list->rids.size = 0;
        if (list->count > SHARED_WORK * 16) { /* it is too large to keep just in case */
            row_list_free(list);
        }
        return LOGCTL_OK;
    }
    size_t known = slots_count(&list->slots);
    TRY(buffer_reserve(&list->slots.buffer, list->count * sizeof(uint32_t)));
    list->slots.buffer.size = list->count * sizeof(uint32_t);
    if (table_has_names(table)) {
        if (rows->kind == OP_RANGE) {
            TRY(buffer_reserve(&encoder->rids, list->count * sizeof *rids));
            for (size_t i = 0; i < list->count; i++) {
                ((uint64_t *)encoder->rids.data)[i] = rows->a + i;
            }
            rids = encoder->rids.data;
        }
        TRY(resolve_names(encoder, table, staging, list, rids, known));
    } else if (!resolve_directly(table, staging, list, rids)) {
        TRY(resolve_changes(encoder, table, staging, list, rids));
    }
    return find_groups(staging, list);
}

void lc_row_lists_free(struct table_staging *staging) {
    for (size_t n = 0; n < staging->lists.size / sizeof(struct row_list); n++) {
        row_list_free(row_list_at(staging, n));
    }
    lc_buffer_free(&staging->lists);
    lc_buffer_free(&staging->covered);
}
