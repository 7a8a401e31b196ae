#include "cell_tree.h"

enum { FAN_BITS = 3, FAN = 1 << FAN_BITS, MAX_HEIGHT = 32 / FAN_BITS + 1 };

struct cell_node {
    uint64_t bits;     /* a leaf's cells, or which children have any */
    uint64_t first;    /* the spot with the lowest rid */
    uint32_t children; /* where they start, or 0 */
    struct errors errors;
};

/* Numbers come before strings. */
static bool is_before(struct table *const tables[SIDES], uint64_t left, uint64_t right) {
    const struct table *a = tables[spot_side(left)];
    const struct table *b = tables[spot_side(right)];
    uint32_t i = spot_slot(left);
    uint32_t j = spot_slot(right);
    if (a == b && i < a->sorted && j < a->sorted) {
        return i < j;
    }
    if (table_has_names(a) && table_has_names(b)) {
        return str_order(pool_at(&a->names, i), pool_at(&b->names, j)) < 0;
    }
    return !table_has_names(a) && (table_has_names(b) || table_rid(a, i) < table_rid(b, j));
}

static uint64_t first_in_leaf(struct table *const tables[SIDES], uint64_t leaf, uint64_t bits) {
    uint64_t base = leaf * LEAF_SLOTS;
    uint64_t first = base + bits_lowest(bits);
    if (spot_slot(base + bits_highest(bits)) < tables[spot_side(base)]->sorted) {
        return first;
    }
    for (bits &= bits - 1; bits != 0; bits &= bits - 1) {
        uint64_t spot = base + bits_lowest(bits);
        first = is_before(tables, spot, first) ? spot : first;
    }
    return first;
}

static void sum_children(struct cell_node *nodes, struct cell_node *parent,
                         struct table *const tables[SIDES]) {
    *parent = (struct cell_node){.children = parent->children};
    for (unsigned i = 0; i < FAN; i++) {
        const struct cell_node *child = &nodes[parent->children + i];
        if (child->bits == 0) {
            continue;
        }
        if (parent->bits == 0 || is_before(tables, child->first, parent->first)) {
            parent->first = child->first;
        }
        errors_merge(&parent->errors, &child->errors);
        parent->bits |= 1U << i;
    }
}

static struct cell_node *node_at(const struct cell_tree *tree, size_t index) {
    return (struct cell_node *)tree->nodes.data + index;
}

static logctl_status add_children(struct cell_tree *tree, size_t parent) {
    size_t count = tree->nodes.size / sizeof(struct cell_node);
    TRY(buffer_resize(&tree->nodes, (count + FAN) * sizeof(struct cell_node)));
    node_at(tree, parent)->children = (uint32_t)count;
    return LOGCTL_OK;
}

static bool reaches(const struct cell_tree *tree, uint64_t leaf) {
    return tree->nodes.size > 0 && leaf >> (FAN_BITS * tree->height) == 0;
}

static logctl_status grow_to(struct cell_tree *tree, uint32_t leaf) {
    TRY(buffer_resize(&tree->nodes, max_size(tree->nodes.size, sizeof(struct cell_node))));
    for (; !reaches(tree, leaf); tree->height++) {
        struct cell_node old = *node_at(tree, 0);
        TRY(add_children(tree, 0));
        *node_at(tree, node_at(tree, 0)->children) = old;
        node_at(tree, 0)->bits = old.bits != 0;
    }
    return LOGCTL_OK;
}

/* Whether the listing holds although these cells of a leaf come or go: it does if they are after
 * its end, and so is some other cell. */
static bool listing_holds(const struct cell_tree *tree, struct table *const tables[SIDES],
                          uint32_t leaf, uint64_t toggled) {
    size_t listed = tree->listing.size / sizeof(uint64_t);
    return listed > 0 && listed < tree->count &&
           is_before(tables, ((const uint64_t *)tree->listing.data)[listed - 1],
                     first_in_leaf(tables, leaf, toggled));
}

logctl_status lc_cell_tree_put(struct cell_tree *tree, struct table *const tables[SIDES],
                               uint32_t leaf, uint64_t bits, struct errors errors, uint64_t *was) {
    *was = 0;
    if (bits == 0 && (tree->count == 0 || !reaches(tree, leaf))) {
        return LOGCTL_OK;
    }
    TRY(grow_to(tree, leaf));
    uint32_t path[MAX_HEIGHT + 1];
    path[tree->height] = 0;
    for (unsigned level = tree->height; level > 0; level--) {
        if (bits == 0 && node_at(tree, path[level])->bits == 0) {
            return LOGCTL_OK;
        }
        TRY(node_at(tree, path[level])->children ? LOGCTL_OK : add_children(tree, path[level]));
        path[level - 1] =
            node_at(tree, path[level])->children + (leaf >> (FAN_BITS * (level - 1))) % FAN;
    }
    struct cell_node *node = node_at(tree, path[0]);
    *was = node->bits;
    node->errors = errors;
    if (bits != *was) {
        tree->is_listed = tree->is_listed && listing_holds(tree, tables, leaf, bits ^ *was);
        tree->count = tree->count + bits_count(bits) - bits_count(*was);
        node->bits = bits;
        node->first = bits != 0 ? first_in_leaf(tables, leaf, bits) : 0;
    }
    for (unsigned level = 1; level <= tree->height; level++) {
        sum_children(tree->nodes.data, node_at(tree, path[level]), tables);
    }
    tree->errors = node_at(tree, 0)->errors;
    return LOGCTL_OK;
}

bool lc_cell_tree_next(const struct cell_tree *tree, size_t *at, uint64_t *base, uint64_t *bits) {
    while (*at < tree->nodes.size / sizeof(struct cell_node)) {
        const struct cell_node *node = node_at(tree, (*at)++);
        if (node->children == 0 && node->bits != 0) {
            *base = node->first - node->first % LEAF_SLOTS;
            *bits = node->bits;
            return true;
        }
    }
    return false;
}

void lc_cell_tree_leaves(const struct cell_tree *tree, struct slot_set *leaves) {
    uint64_t base = 0;
    uint64_t bits = 0;
    for (size_t at = 0; lc_cell_tree_next(tree, &at, &base, &bits);) {
        slot_set_add(leaves, (uint32_t)(base / LEAF_SLOTS));
    }
}

/* The heap holds copies of nodes, with the lowest rid on top. */
static logctl_status heap_push(struct buffer *heap, struct table *const tables[SIDES],
                               const struct cell_node *node) {
    size_t at = heap->size / sizeof *node;
    TRY(buffer_append(heap, node, sizeof *node));
    struct cell_node *nodes = heap->data;
    for (; at > 0 && is_before(tables, node->first, nodes[(at - 1) / 2].first); at = (at - 1) / 2) {
        nodes[at] = nodes[(at - 1) / 2];
    }
    nodes[at] = *node;
    return LOGCTL_OK;
}

static void heap_replace_top(struct buffer *heap, struct table *const tables[SIDES],
                             struct cell_node node) {
    struct cell_node *nodes = heap->data;
    size_t count = heap->size / sizeof node;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_before(tables, nodes[child + 1].first, nodes[child].first);
        if (!is_before(tables, nodes[child].first, node.first)) {
            break;
        }
        nodes[at] = nodes[child];
    }
    nodes[at] = node;
}

/* Lists the first cell of the top node if that is a leaf, and else replaces it by its children. */
static logctl_status open_top(struct cell_tree *tree, struct table *const tables[SIDES],
                              struct buffer *heap) {
    struct cell_node top = *(struct cell_node *)heap->data;
    if (top.children == 0) {
        TRY(buffer_append(&tree->listing, &top.first, sizeof top.first));
        top.bits &= ~(UINT64_C(1) << top.first % LEAF_SLOTS);
        if (top.bits != 0) {
            top.first = first_in_leaf(tables, top.first / LEAF_SLOTS, top.bits);
            heap_replace_top(heap, tables, top);
            return LOGCTL_OK;
        }
    }
    heap->size -= sizeof top;
    heap_replace_top(heap, tables, *(struct cell_node *)buffer_end(heap));
    for (; top.bits != 0; top.bits &= top.bits - 1) {
        TRY(heap_push(heap, tables, node_at(tree, top.children + bits_lowest(top.bits))));
    }
    return LOGCTL_OK;
}

logctl_status lc_cell_tree_list(struct cell_tree *tree, struct table *const tables[SIDES],
                                size_t limit, struct buffer *heap) {
    if (tree->is_listed) {
        return LOGCTL_OK;
    }
    tree->listing.size = heap->size = 0;
    TRY(tree->count > 0 ? heap_push(heap, tables, node_at(tree, 0)) : LOGCTL_OK);
    while (heap->size > 0 && tree->listing.size / sizeof(uint64_t) < limit) {
        TRY(open_top(tree, tables, heap));
    }
    tree->is_listed = true;
    return LOGCTL_OK;
}

void lc_cell_tree_free(struct cell_tree *tree) {
    lc_buffer_free(&tree->nodes);
    lc_buffer_free(&tree->listing);
    *tree = (struct cell_tree){0};
}
