/* The cells of one key that differ between two worlds. They are bits in the leaves of a tree, whose
 * nodes know the errors and the first row below them. So a change costs one path, a listing
 * costs its length, and a key with few differences takes little memory. */
#ifndef REPLAY_CELL_TREE_H
#define REPLAY_CELL_TREE_H

#include "table.h"

enum { SIDE_A, SIDE_B, SIDES };

/* A leaf holds 64 slots of one side, and the sides' leaves alternate. A spot is a leaf's number
 * times 64, plus a bit's. */
enum { LEAF_SLOTS = 64 };

static inline uint32_t leaf_of(int side, size_t slot) {
    return (uint32_t)(slot / LEAF_SLOTS * SIDES + (size_t)side);
}

static inline int spot_side(uint64_t spot) {
    return (int)(spot / LEAF_SLOTS % SIDES);
}

static inline uint32_t spot_slot(uint64_t spot) {
    return (uint32_t)(spot / LEAF_SLOTS / SIDES * LEAF_SLOTS + spot % LEAF_SLOTS);
}

/* Of some cells that differ. All but the last are of those whose error is finite. */
struct errors {
    double largest;
    double relative; /* the largest of |a - b| / max(|a|, |b|) */
    double size;     /* the largest |a| or |b| */
    double sum, squares;
    uint32_t unsized; /* logctl_unsized_flags */
};

static inline void errors_merge(struct errors *errors, const struct errors *more) {
    errors->largest = more->largest > errors->largest ? more->largest : errors->largest;
    errors->relative = more->relative > errors->relative ? more->relative : errors->relative;
    errors->size = more->size > errors->size ? more->size : errors->size;
    errors->sum += more->sum;
    errors->squares += more->squares;
    errors->unsized |= more->unsized;
}

/* Takes in a finite error above zero, between values of which the larger has this size. */
static inline void errors_take(struct errors *errors, double error, double size) {
    errors_merge(errors, &(struct errors){error, error / size, size, error, error * error, 0});
}

struct cell_tree {
    struct buffer nodes; /* the root, then groups of siblings */
    unsigned height;
    uint64_t count;
    struct errors errors;
    struct buffer listing; /* the spots of the first cells in rid order, if is_listed */
    bool is_listed;
};

/* Replaces a leaf's cells by `bits`, which have these errors, and gives the old in `was`.
 * The tables say which rid a spot has. */
logctl_status lc_cell_tree_put(struct cell_tree *tree, struct table *const tables[SIDES],
                               uint32_t leaf, uint64_t bits, struct errors errors, uint64_t *was);

/* Adds the numbers of the leaves that have cells. */
void lc_cell_tree_leaves(const struct cell_tree *tree, struct slot_set *leaves);

/* Gives a leaf that has cells, as its lowest spot and its bits, in no order. `at` starts at 0 and
 * keeps the place. False after the last. */
bool lc_cell_tree_next(const struct cell_tree *tree, size_t *at, uint64_t *base, uint64_t *bits);

/* Brings the listing up to date. `limit` must be the same at each call; `heap` is scratch. */
logctl_status lc_cell_tree_list(struct cell_tree *tree, struct table *const tables[SIDES],
                                size_t limit, struct buffer *heap);
void lc_cell_tree_free(struct cell_tree *tree);

#endif
