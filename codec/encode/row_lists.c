#include "row_lists.h"

#include "workers.h"

enum { GUESSES = 3 };

static logctl_str name_of(const struct row_finder *finder, uint64_t rid) {
    const struct op *const *names = finder->names.data;
    const struct op *name = names[rid - names[0]->a];
    return (logctl_str){(const char *)(name + 1), name->b};
}

logctl_status lc_row_find(const struct row_finder *finder, struct table *table,
                          const struct row_lists *lists, uint64_t rid, bool add, uint32_t *slot) {
    return table_has_names(table) ? lc_table_find_name(table, name_of(finder, rid), add, slot)
                                  : lc_table_find(table, rid + lists->shift, add, slot);
}

static bool slot_has_name(const struct table *table, size_t slot, logctl_str name) {
    return slot < table->slot_count && str_equal(pool_at(&table->names, slot), name);
}

/* A row that is not where it was is mostly just after the row before it, past any holes. */
static logctl_status resolve_names(struct row_finder *finder, struct table *table,
                                   struct row_lists *lists, struct row_list *list,
                                   const uint64_t *rids, size_t known) {
    uint32_t *slots = slots_data(&list->slots);
    for (size_t i = 0, next = 0; i < list->count; next = slots[i++] + 1) {
        logctl_str name = name_of(finder, rids[i]);
        for (size_t skipped = 0; skipped < GUESSES && !table_is_live(table, next); skipped++) {
            next++;
        }
        if (slot_has_name(table, next, name)) {
            slots[i] = (uint32_t)next;
        } else if (i >= known || !slot_has_name(table, slots[i], name)) {
            size_t count = table->slot_count;
            TRY(lc_table_find_name(table, name, true, &slots[i]));
            lists->looked_up += slots[i] < count;
        }
    }
    return LOGCTL_OK;
}

/* The slots of the rows at those places of a list, of which there are MOST_GUESSED at most. */
static logctl_status look_up(struct table *table, struct row_lists *lists, uint32_t *slots,
                             const uint64_t *rids, const uint32_t *places, size_t count) {
    uint64_t wanted[MOST_GUESSED];
    uint32_t found[MOST_GUESSED];
    size_t old_count = table->slot_count;
    size_t looked_up = 0;
    kernels_for(8)->gather(wanted, rids, places, count);
    lc_table_guess(table, wanted, count, found);
    for (size_t n = 0; n < count; n++) {
        size_t i = places[n];
        TRY(found[n] == NOT_FOUND ? lc_table_find(table, wanted[n], true, &found[n]) : LOGCTL_OK);
        slots[i] = found[n];
        looked_up += (found[n] < old_count) & (found[n] - slots[i - (i > 0)] - 1 >= GUESSES);
    }
    lists->looked_up += looked_up;
    return LOGCTL_OK;
}

static logctl_status resolve_numbers(struct table *table, struct row_lists *lists,
                                     struct row_list *list, const uint64_t *rids,
                                     const struct slots *unresolved) {
    uint32_t *slots = slots_data(&list->slots);
    const uint32_t *places = slots_data(unresolved);
    size_t count = slots_count(unresolved);
    for (size_t n = 0; n < count; n++) {
        ((uint64_t *)list->rids.data)[places[n]] = rids[places[n]];
    }
    for (size_t n = 0; n < count;) {
        size_t i = places[n];
        size_t guess = i == 0 ? 0 : slots[i - 1] + 1;
        size_t end = min_size(guess + GUESSES, table->slot_count);
        while (guess < end && table_rid(table, guess) != rids[i]) {
            guess++;
        }
        size_t done = guess < end ? 1 : min_size(count - n, MOST_GUESSED);
        slots[i] = (uint32_t)guess;
        TRY(guess < end ? LOGCTL_OK : look_up(table, lists, slots, rids, places + n, done));
        n += done;
    }
    return LOGCTL_OK;
}

/* In a table whose rids are consecutive, a slot is found by subtraction. */
static bool resolve_directly(const struct table *table, struct row_lists *lists,
                             struct row_list *list, const uint64_t *rids) {
    if (table->direct == 0 || table->direct < table->slot_count) {
        return false;
    }
    uint32_t *restrict slots = slots_data(&list->slots);
    uint64_t first = table_rid(table, 0);
    uint64_t limit = table->direct;
    uint64_t outside = 0;
    for (size_t i = 0, count = list->count; i < count; i++) {
        outside |= (rids[i] - first) | (limit - 1 - (rids[i] - first));
        slots[i] = (uint32_t)(rids[i] - first);
    }
    list->rids.size = 0;
    lists->looked_up += list->count; /* no order of the slots would be quicker to find */
    return outside >> 63 == 0;
}

/* How two lists come to agree again: after so many rows of each. */
struct list_detour {
    size_t added, left_out;
};

static struct list_detour find_detour(const uint64_t *rids, size_t count, const uint64_t *old,
                                      size_t old_count) {
    for (size_t added = 0; added <= GUESSES && added < count; added++) {
        for (size_t left_out = 0; left_out <= GUESSES && left_out < old_count; left_out++) {
            if (rids[added] == old[left_out]) {
                return (struct list_detour){added, left_out};
            }
        }
    }
    return (struct list_detour){0, 0};
}

/* Moves the remembered rows from `from` to `end` further back by `room`. */
static logctl_status move_back(struct row_list *list, size_t from, size_t end, size_t room) {
    TRY(buffer_reserve(&list->rids, (end + room) * sizeof(uint64_t)));
    TRY(buffer_reserve(&list->slots.buffer, (end + room) * sizeof(uint32_t)));
    uint64_t *rids = (uint64_t *)list->rids.data + from;
    uint32_t *slots = slots_data(&list->slots) + from;
    memmove(rids + room, rids, (end - from) * sizeof *rids);
    memmove(slots + room, slots, (end - from) * sizeof *slots);
    return LOGCTL_OK;
}

/* Most lists are the last tick's with a few rows replaced, added or left out. The remembered rids
 * and slots are brought up to date where they lie, and those not yet reached lie `shift` ahead. */
static logctl_status resolve_changes(struct row_finder *finder, struct table *table,
                                     struct row_lists *lists, struct row_list *list,
                                     const uint64_t *rids, bool *is_same) {
    size_t known = list->rids.size / sizeof *rids;
    *is_same = known == list->count;
    TRY(buffer_reserve(&list->rids, list->count * sizeof *rids));
    list->rids.size = list->count * sizeof *rids;
    struct slots *unresolved = &finder->unresolved;
    unresolved->buffer.size = 0;
    TRY(slots_reserve(unresolved, CHUNK + 64));
    uint32_t *end = slots_data(unresolved);
    for (size_t i = 0, shift = 0; i < list->count;) {
        const uint64_t *old = (const uint64_t *)list->rids.data + i;
        size_t size = min_size(list->count - i, 64);
        size_t ahead = known - min_size(i + shift, known);
        size_t common = min_size(ahead, size);
        uint64_t differs = 0;
        kernels_for(8)->differ(&differs, rids + i, old + (common > 0 ? shift : 0), common);
        differs |= bits_below(size) & ~bits_below(common);
        /* After a row that is added or left out, all the others differ. */
        uint64_t agrees = ~differs & bits_below(size);
        size_t last = agrees == 0 ? 0 : bits_highest(agrees) + 1;
        struct list_detour detour = last < common ? find_detour(rids + i + last, size - last,
                                                                old + shift + last, ahead - last)
                                                  : (struct list_detour){0, 0};
        size = detour.added != detour.left_out ? last + detour.added : size;
        differs &= bits_below(size);
        lists->replaced += (differs & bits_below(common)) != 0;
        size_t room = detour.added > shift + detour.left_out ? list->count / 16 + GUESSES : 0;
        TRY(room > 0 ? move_back(list, i + last + shift + detour.left_out, known, room)
                     : LOGCTL_OK);
        if (shift > 0 && common > 0) {
            uint32_t *slots = slots_data(&list->slots) + i;
            memmove(slots, slots + shift, min_size(size, common) * sizeof *slots);
            memcpy((uint64_t *)list->rids.data + i, rids + i, size * sizeof *rids);
        }
        end = bits_list_few(end, differs, i);
        known += room;
        i += size;
        shift += room + detour.left_out - detour.added;
        lists->shifts += detour.added != detour.left_out;
        *is_same &= (differs | shift) == 0;
        if (end - slots_data(unresolved) >= CHUNK || i == list->count) {
            slots_end(unresolved, end);
            TRY(resolve_numbers(table, lists, list, rids, unresolved));
            end = slots_data(unresolved);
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

static logctl_status find_groups(struct row_list *list) {
    list->misplaced = 0;
    TRY(buffer_reserve(&list->groups, words_for(list->count) * sizeof(struct row_group)));
    struct row_group *groups = list->groups.data;
    const uint32_t *slots = slots_data(&list->slots);
    for (size_t at = 0; at < list->count; at += 64) {
        size_t count = min_size(list->count - at, 64);
        struct row_group *group = &groups[at / 64];
        *group = find_group(slots + at, count,
                            at > 0 && group[-1].in_place != 0 ? group[-1].base + 64 : slots[at]);
        list->misplaced += count - bits_count(group->in_place);
    }
    return LOGCTL_OK;
}

/* Gives the table the rids from `first` on, if it has consecutive rids and these carry on from
 * them. */
static logctl_status extend_directly(struct table *table, uint64_t first, size_t count) {
    uint64_t start = table->slot_count > 0 ? first - table_rid(table, 0) : 0;
    if (table->direct < table->slot_count || start > table->slot_count ||
        start + count <= table->slot_count) {
        return LOGCTL_OK;
    }
    return lc_table_add_run(table, first - start + table->slot_count,
                            start + count - table->slot_count);
}

/* An op's rids, shifted. */
static logctl_status spell_rids(struct row_finder *finder, const struct op *rows, uint64_t shift,
                                const uint64_t **rids) {
    const uint64_t *given = *rids = (const uint64_t *)(rows + 1);
    size_t count = op_row_count(rows);
    if (rows->kind == OP_RANGE || shift != 0) {
        TRY(buffer_reserve(&finder->rids, count * sizeof shift));
        uint64_t *spelt = finder->rids.data;
        for (size_t i = 0; i < count; i++) {
            spelt[i] = (rows->kind == OP_RANGE ? rows->a + i : given[i]) + shift;
        }
        *rids = spelt;
    }
    return LOGCTL_OK;
}

/* Gives the rids as numbers, unless they turn out to be a run of slots: then it gives NULL. */
static logctl_status find_run(struct row_finder *finder, struct table *table, uint64_t shift,
                              struct row_list *list, const uint64_t **rids) {
    const struct op *rows = list->rows;
    bool is_range = rows->kind == OP_RANGE;
    uint64_t first_rid = (is_range ? rows->a : *(const uint64_t *)(rows + 1)) + shift;
    uint32_t first = list->latest_first;
    TRY(is_range ? extend_directly(table, first_rid, list->count) : LOGCTL_OK);
    if (first >= table->slot_count || table_rid(table, first) != first_rid) {
        TRY(lc_table_find(table, first_rid, true, &first));
    }
    list->latest_first = first;
    *rids = NULL;
    if (!is_range || first + list->count > table->direct) {
        TRY(spell_rids(finder, rows, shift, rids));
        bool is_run = first + list->count <= table->slot_count &&
                      table->direct < table->slot_count &&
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

static struct row_group group_at(const struct row_list *list, size_t at) {
    return list->first != NOT_FOUND
               ? (struct row_group){bits_below(list->count - at), list->first + (uint32_t)at}
               : ((const struct row_group *)list->groups.data)[at / 64];
}

static uint64_t word_from(const uint64_t *by_slot, size_t words, size_t slot) {
    uint64_t low = slot / 64 < words ? by_slot[slot / 64] : 0;
    uint64_t high = slot / 64 + 1 < words ? by_slot[slot / 64 + 1] : 0;
    return low >> slot % 64 | high << 1 << (63 - slot % 64);
}

bool lc_row_list_meets(const struct row_list *list, const uint64_t *by_slot, size_t words) {
    uint64_t met = 0;
    for (size_t at = 0; at < list->count; at += 64) {
        struct row_group group = group_at(list, at);
        met |= word_from(by_slot, words, group.base) & group.in_place;
        for (uint64_t others = bits_below(list->count - at) & ~group.in_place; others != 0;
             others &= others - 1) {
            met |=
                word_from(by_slot, words, slots_data(&list->slots)[at + bits_lowest(others)]) & 1;
        }
    }
    return met != 0;
}

void lc_row_list_mark(const struct row_list *list, const uint64_t *mask, uint64_t *by_slot) {
    const uint32_t *slots = slots_data(&list->slots);
    for (size_t at = 0; at < list->count; at += 64) {
        uint64_t all = bits_below(list->count - at);
        uint64_t bits = mask != NULL ? mask[at / 64] : UINT64_MAX;
        struct row_group group = group_at(list, at);
        put_bits(by_slot, group.base, group.in_place, bits);
        for (uint64_t others = all & ~group.in_place; others != 0; others &= others - 1) {
            size_t i = bits_lowest(others);
            if (mask == NULL) {
                bit_set(by_slot, slots[at + i]);
            } else {
                bit_put(by_slot, slots[at + i], bits >> i & 1);
            }
        }
    }
}

logctl_status lc_row_lists_cover(struct row_lists *lists, size_t slot_count) {
    bool is_known = slots_equal(&lists->covering, &lists->of_step);
    lists->covered.size = is_known ? lists->covered.size : 0;
    TRY(buffer_resize(&lists->covered, (words_for(slot_count) + 1) * sizeof(uint64_t)));
    if (is_known) {
        return LOGCTL_OK;
    }
    for (size_t n = 0; n < slots_count(&lists->of_step); n++) {
        lc_row_list_mark(row_list_at(lists, slots_data(&lists->of_step)[n]), NULL,
                         lists->covered.data);
    }
    lists->covering.buffer.size = 0;
    return slots_add_all(&lists->covering, &lists->of_step);
}

static void row_list_free(struct row_list *list) {
    lc_buffer_free(&list->rids);
    lc_buffer_free(&list->slots.buffer);
    lc_buffer_free(&list->groups);
}

static bool is_like(const struct row_list *list, const struct op *rows) {
    size_t at = min_size(list->rids.size / sizeof(uint64_t), op_row_count(rows)) / 2;
    return at > 0 && ((const uint64_t *)list->rids.data)[at] == ((const uint64_t *)(rows + 1))[at];
}

/* The next list. If the last tick ended with these rows, as after a sort, it takes their place. */
static logctl_status next_list(struct row_lists *lists, const struct op *rows,
                               struct row_list **next) {
    size_t size = (lists->count + 1) * sizeof(struct row_list);
    TRY(buffer_resize(&lists->lists, max_size(size, lists->lists.size)));
    struct row_list *list = *next = row_list_at(lists, lists->count++);
    if (lists->count == 1 && lists->last_count > 1 && rows->kind == OP_RIDS) {
        struct row_list *last = row_list_at(lists, lists->last_count - 1);
        if (!is_like(list, rows) && is_like(last, rows)) {
            struct row_list other = *list;
            *list = *last;
            *last = other;
        }
    }
    return LOGCTL_OK;
}

static logctl_status resolve(struct row_finder *finder, struct table *table,
                             struct row_lists *lists, struct row_list *list, const uint64_t *rids,
                             bool *is_same) {
    size_t known = slots_count(&list->slots);
    *is_same = false;
    TRY(buffer_reserve(&list->slots.buffer, list->count * sizeof(uint32_t)));
    list->slots.buffer.size = list->count * sizeof(uint32_t);
    if (table_has_names(table)) {
        TRY(resolve_names(finder, table, lists, list, rids, known));
    } else if (!resolve_directly(table, lists, list, rids)) {
        TRY(resolve_changes(finder, table, lists, list, rids, is_same));
    }
    *is_same &= list->renumberings == table->renumberings;
    TRY(*is_same ? LOGCTL_OK : find_groups(list));
    lists->misplaced += list->misplaced;
    return LOGCTL_OK;
}

logctl_status lc_row_list_add(struct row_finder *finder, struct table *table,
                              struct row_lists *lists, const struct op *rows) {
    struct row_list *list;
    TRY(next_list(lists, rows, &list));
    const uint64_t *rids;
    uint32_t old_first = list->first;
    bool is_same = list->count == op_row_count(rows) && list->renumberings == table->renumberings;
    list->count = op_row_count(rows);
    list->first = NOT_FOUND;
    list->rows = rows;
    lists->listed += list->count;
    TRY(table_has_names(table) ? spell_rids(finder, rows, 0, &rids)
                               : find_run(finder, table, lists->shift, list, &rids));
    if (rids != NULL) {
        TRY(resolve(finder, table, lists, list, rids, &is_same));
    } else if (list->count > SHARED_WORK * 16) { /* it is too large to keep just in case */
        row_list_free(list);
    } else {
        list->rids.size = 0;
    }
    list->renumberings = table->renumberings;
    if (!is_same || list->first != old_first) {
        list->sequence.count = list->has_sums = false;
    }
    return LOGCTL_OK;
}

void lc_row_lists_move(struct row_lists *lists, const struct table *table,
                       const uint32_t *new_slots) {
    for (size_t n = 0; n < lists->lists.size / sizeof(struct row_list); n++) {
        struct row_list *list = row_list_at(lists, n);
        uint64_t *rids = list->rids.data;
        uint32_t *slots = slots_data(&list->slots);
        list->rids.size = table->slot_count > 0 && n < lists->count ? list->rids.size : 0;
        for (size_t i = 0; i < list->rids.size / sizeof *rids; i++) {
            slots[i] = new_slots[slots[i]];
            if (slots[i] == NOT_FOUND) { /* any row with its slot will do in place of a dead one */
                slots[i] = 0;
                rids[i] = table_rid(table, 0);
            }
        }
    }
}

void lc_row_lists_free(struct row_lists *lists) {
    for (size_t n = 0; n < lists->lists.size / sizeof(struct row_list); n++) {
        row_list_free(row_list_at(lists, n));
    }
    FREE_BUFFERS(&lists->lists, &lists->covered, &lists->of_step.buffer, &lists->covering.buffer);
}
