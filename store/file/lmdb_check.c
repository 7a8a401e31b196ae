/* The whole-tree walk: page flags, node bounds, key order, counts, extents, and that every page has
 * exactly one owner, be it a tree or the free list. */
#include "bits.h"
#include "lmdb_read.h"
#include "piece.h"

#include <inttypes.h>

enum { INTEGER_KEYS = 8, TREE_FLAGS = 0x7f };

struct walk {
    struct lmdb_reader *tree;
    const struct tree_root *root;
    struct tree_root seen;
    uint8_t last_key[KEY_BYTES];
    bool after_branch_key; /* so the next key may equal last_key */
    uint64_t file_pages;
    uint64_t owned_count;
    struct buffer owned;     /* a bit per page in the file */
    struct buffer free_list; /* one value of the free tree */
    struct buffer *offsets;  /* or NULL */
};

static logctl_status damaged(const char *what, uint64_t page) {
    return FAIL(LOGCTL_E_DAMAGED, "the index is damaged at page %" PRIu64 ": %s", page, what);
}

/* Free pages may lie beyond the end of a healthy file. */
static logctl_status claim(struct walk *walk, uint64_t first, uint64_t count, bool is_free) {
    uint64_t limit = walk->tree->meta.last_page + 1;
    if (!is_free && walk->file_pages < limit) {
        limit = walk->file_pages;
    }
    if (first < 2 || first >= limit || count > limit - first) {
        return damaged("it lies outside the file", first);
    }
    for (uint64_t page = first; page < first + count && page < walk->file_pages; page++) {
        if (bit_get(walk->owned.data, page)) {
            return damaged("it has two owners", page);
        }
        bit_set(walk->owned.data, page);
    }
    walk->owned_count += count;
    return LOGCTL_OK;
}

static logctl_status check_key(struct walk *walk, const struct node *node, bool is_branch,
                               uint64_t page) {
    bool is_free = walk->root == &walk->tree->meta.free;
    if (node->key_size != (is_free ? sizeof(uint64_t) : KEY_BYTES)) {
        return damaged("a key has the wrong size", page);
    }
    uint8_t key[KEY_BYTES];
    if (is_free) {
        uint64_t transaction;
        memcpy(&transaction, node->key, sizeof transaction);
        if (transaction > walk->tree->meta.transaction) {
            return damaged("pages were freed in the future", page);
        }
        key_make(key, 1, transaction);
    } else {
        memcpy(key, node->key, KEY_BYTES);
    }
    if (memcmp(key, walk->last_key, KEY_BYTES) < (walk->after_branch_key ? 0 : 1)) {
        return damaged("keys are out of order", page);
    }
    memcpy(walk->last_key, key, KEY_BYTES);
    walk->after_branch_key = is_branch;
    return LOGCTL_OK;
}

static logctl_status check_free_list(struct walk *walk, const struct place *value, uint64_t page) {
    TRY(buffer_reserve(&walk->free_list, value->size));
    TRY(lc_read_at(walk->tree->fd, walk->free_list.data, value->size, value->offset));
    const uint64_t *numbers = walk->free_list.data;
    if (value->size < 8 || numbers[0] > value->size / 8 - 1) {
        return damaged("a list of free pages has the wrong length", page);
    }
    for (size_t i = 1; i <= numbers[0]; i++) {
        if (i > 1 && numbers[i] >= numbers[i - 1]) {
            return damaged("free pages are out of order", page);
        }
        TRY(claim(walk, numbers[i], 1, true));
    }
    return LOGCTL_OK;
}

/* Keys have no checksum, and a damaged one that is still in order would misplace a cut. */
static logctl_status check_record_key(const struct walk *walk, const struct node *node,
                                      uint64_t page) {
    struct record_header header;
    TRY(lc_read_at(walk->tree->fd, &header, sizeof header, node->value.offset));
    bool has_ticks = header.kind == RECORD_SEGMENT || header.kind == RECORD_KEYFRAME ||
                     header.kind == RECORD_TRAIL || is_piece(&header);
    return header.kind == node->key[0] && (!has_ticks || header.last_tick == key_tick(node->key))
               ? LOGCTL_OK
               : damaged("a key does not match its record", page);
}

static logctl_status check_value(struct walk *walk, const struct node *node, uint64_t page) {
    size_t page_size = walk->tree->meta.free.page_size;
    walk->seen.entries++;
    if (node->child != 0) {
        struct page_header first;
        TRY(lc_read_at(walk->tree->fd, &first, sizeof first, node->child * page_size));
        uint64_t count = first.lower | (uint64_t)first.upper << 16;
        if (first.number != node->child || first.flags != PAGE_OVERFLOW ||
            count * page_size < node->value.size + PAGE_HEADER_BYTES) {
            return damaged("a record's pages do not fit it", node->child);
        }
        TRY(claim(walk, node->child, count, false));
        walk->seen.overflow_pages += count;
    }
    if (walk->root == &walk->tree->meta.free) {
        return check_free_list(walk, &node->value, page);
    }
    return walk->offsets == NULL
               ? check_record_key(walk, node, page)
               : buffer_append(walk->offsets, &node->value.offset, sizeof node->value.offset);
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep
static logctl_status check_page(struct walk *walk, uint64_t number, unsigned level) {
    const struct page_header *page;
    size_t count;
    TRY(lc_lmdb_page(walk->tree, walk->root, number, level, &page, &count));
    TRY(claim(walk, number, 1, false));
    bool is_branch = page->flags == PAGE_BRANCH;
    walk->seen.branch_pages += is_branch;
    walk->seen.leaf_pages += !is_branch;
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        struct node node;
        TRY(lc_lmdb_node(walk->tree, page, i, &node));
        used += node.bytes + node.bytes % 2;
        if (!is_branch || i > 0) {
            TRY(check_key(walk, &node, is_branch, number));
        }
        TRY(is_branch ? check_page(walk, node.child, level + 1) : check_value(walk, &node, number));
    }
    return page->upper + used == walk->tree->meta.free.page_size
               ? LOGCTL_OK
               : damaged("its nodes do not fill it", number);
}

static logctl_status check_root(struct walk *walk, const struct tree_root *root) {
    walk->root = root;
    walk->seen = (struct tree_root){0};
    memset(walk->last_key, 0, KEY_BYTES);
    if (root->page != UINT64_MAX || root->depth != 0) {
        TRY(check_page(walk, root->page, 0));
    }
    if (walk->seen.entries != root->entries || walk->seen.leaf_pages != root->leaf_pages ||
        walk->seen.branch_pages != root->branch_pages ||
        walk->seen.overflow_pages != root->overflow_pages) {
        return damaged("its counts do not match its pages", root->page);
    }
    return LOGCTL_OK;
}

static logctl_status check_roots(struct walk *walk) {
    const struct meta_page *meta = &walk->tree->meta;
    uint64_t size;
    TRY(lc_file_size(walk->tree->fd, &size));
    walk->file_pages = size / meta->free.page_size;
    TRY(buffer_resize(&walk->owned, words_for(walk->file_pages) * 8));
    TRY(check_root(walk, &meta->main));
    TRY(check_root(walk, &meta->free));
    if ((meta->free.flags & TREE_FLAGS) != INTEGER_KEYS || meta->address != 0 ||
        walk->owned_count + 2 != meta->last_page + 1) {
        return damaged("it does not match the pages in use", meta->header.number);
    }
    return LOGCTL_OK;
}

logctl_status lc_lmdb_check(struct lmdb_reader *tree) {
    return lc_lmdb_list(tree, NULL);
}

logctl_status lc_lmdb_list(struct lmdb_reader *tree, struct buffer *offsets) {
    struct walk walk = {.tree = tree, .offsets = offsets};
    logctl_status status = check_roots(&walk);
    lc_buffer_free(&walk.owned);
    lc_buffer_free(&walk.free_list);
    return status;
}
