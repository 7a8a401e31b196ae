/* From the rids of a column call to slots. */
#ifndef CODEC_ROW_LISTS_H
#define CODEC_ROW_LISTS_H

#include "ops.h"
#include "row_sequence.h"
#include "table.h"

/* The rows of one column call. It is compared with the list at the same point of the tick before,
 * since most simulations repeat nearly the same order. */
struct row_list {
    size_t count;
    uint32_t first;        /* if the rows are the slots from this one on; else NOT_FOUND */
    uint32_t latest_first; /* the first row's slot, in either case */
    struct buffer rids;
    struct slots slots;
    struct buffer groups;
    size_t misplaced;      /* of its rows, in those groups */
    uint64_t renumberings; /* the table's, when the groups and the sequence were made */
    const struct op *rows;
    struct row_sequence sequence; /* once it is needed */
    bool has_sums;
};

/* One table's lists in this tick. */
struct row_lists {
    struct buffer lists;      /* struct row_list */
    size_t count, last_count; /* in this tick, and in the last */
    struct slots of_step;     /* those that this step uses, in its order */
    uint64_t
        shift; /* from the rids that a lane was given for events to their numbers in the tick */
    size_t listed, misplaced, looked_up; /* of their rows */
    size_t replaced, shifts; /* places where rows took others' places, and where they moved them */
    size_t unavoidable;      /* misplaced even after a compaction */
    size_t idle_keys;        /* of the table, which have no cell */
    struct buffer covered;   /* a bit for each slot that is in one of */
    struct slots covering;   /* these lists */
};

/* What all tables share. */
struct row_finder {
    struct buffer names; /* the current lane's OP_NAME ops */
    struct buffer rids;
    struct slots unresolved;
};

static inline struct row_list *row_list_at(const struct row_lists *lists, size_t i) {
    return (struct row_list *)lists->lists.data + i;
}

static inline uint32_t row_list_slot(const struct row_list *list, size_t i) {
    return list->first != NOT_FOUND ? list->first + (uint32_t)i : slots_data(&list->slots)[i];
}

/* The slot of the row that an op names, as lc_table_find. */
logctl_status lc_row_find(const struct row_finder *finder, struct table *table,
                          const struct row_lists *lists, uint64_t rid, bool add, uint32_t *slot);

/* Adds a list for an OP_RANGE or OP_RIDS. */
logctl_status lc_row_list_add(struct row_finder *finder, struct table *table,
                              struct row_lists *lists, const struct op *rows);

/* Follows the table through a compaction, which gave each old slot a new one or NOT_FOUND. */
void lc_row_lists_move(struct row_lists *lists, const struct table *table,
                       const uint32_t *new_slots);

/* Gives a list's slots the bits of `mask`, or sets them if that is NULL. The bitmap needs a spare
 * word. */
void lc_row_list_mark(const struct row_list *list, const uint64_t *mask, uint64_t *by_slot);

/* Whether any of its slots is marked in a bitmap of so many words. */
bool lc_row_list_meets(const struct row_list *list, const uint64_t *by_slot, size_t words);

/* Makes `covered` that of the step's lists. */
logctl_status lc_row_lists_cover(struct row_lists *lists, size_t slot_count);
void lc_row_lists_free(struct row_lists *lists);

#endif
