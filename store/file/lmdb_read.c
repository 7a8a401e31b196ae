#include "lmdb_read.h"

#include <inttypes.h>

enum { NODE_HEADER_BYTES = 8, NODE_LARGE = 1, MAX_PAGE = 32768 };

logctl_status lc_read_at(int fd, void *data, size_t size, uint64_t offset) {
    size_t got;
    int error = lc_os_read_at(fd, data, size, offset, &got);
    if (error != 0) {
        return FAIL(LOGCTL_E_IO, "cannot read: %s", strerror(error));
    }
    return got == size ? LOGCTL_OK
                       : FAIL(LOGCTL_E_DAMAGED, "the file is cut short before byte %" PRIu64,
                              offset + size);
}

logctl_status lc_file_size(int fd, uint64_t *size) {
    struct os_file_info about;
    int error = lc_os_describe(fd, &about);
    *size = about.size;
    return error == 0 ? LOGCTL_OK : FAIL(LOGCTL_E_IO, "cannot read: %s", strerror(error));
}

static bool meta_is_sound(const struct meta_page *meta, uint64_t number, uint32_t page_size) {
    return meta->header.number == number && meta->header.flags == PAGE_META &&
           meta->magic == LMDB_MAGIC && meta->version == 1 && meta->free.page_size == page_size &&
           meta->main.flags == 0 && meta->last_page < INT64_MAX / 2 / page_size;
}

logctl_status lc_lmdb_metas(int fd, struct meta_page metas[2]) {
    logctl_status status = lc_read_at(fd, &metas[0], sizeof metas[0], 0);
    if (status == LOGCTL_E_IO) {
        return status;
    }
    if (status < 0 || (metas[0].magic != LMDB_MAGIC &&
                       (metas[0].header.flags != PAGE_META || metas[0].header.number != 0))) {
        return FAIL(LOGCTL_E_FORMAT, "not a logctl log");
    }
    uint32_t size = metas[0].free.page_size;
    bool sound = size >= MIN_PAGE && size <= MAX_PAGE && (size & (size - 1)) == 0;
    if (sound) {
        TRY(lc_read_at(fd, &metas[1], sizeof metas[1], size));
    }
    if (!sound || !meta_is_sound(&metas[0], 0, size) || !meta_is_sound(&metas[1], 1, size)) {
        return FAIL(LOGCTL_E_DAMAGED, "the file's first pages are damaged");
    }
    if (metas[1].transaction > metas[0].transaction) {
        struct meta_page older = metas[0];
        metas[0] = metas[1];
        metas[1] = older;
    }
    return LOGCTL_OK;
}

logctl_status lc_lmdb_snapshot(struct lmdb_reader *tree) {
    struct meta_page metas[2];
    TRY(lc_lmdb_metas(tree->fd, metas));
    tree->meta = metas[0];
    lc_lmdb_catch_up(tree);
    return LOGCTL_OK;
}

bool lc_lmdb_is_current(const struct lmdb_reader *tree) {
    struct meta_page now;
    size_t got;
    uint64_t offset = tree->meta.header.number * tree->meta.free.page_size;
    lc_lmdb_catch_up(tree);
    /* If it cannot be read, then neither would a second try be. */
    return lc_os_read_at(tree->fd, &now, sizeof now, offset, &got) != 0 || got != sizeof now ||
           memcmp(&now, &tree->meta, sizeof now) == 0;
}

static logctl_status bad_page(uint64_t number) {
    return FAIL(LOGCTL_E_DAMAGED, "index page %" PRIu64 " is damaged", number);
}

logctl_status lc_lmdb_page(struct lmdb_reader *tree, const struct tree_root *root, uint64_t number,
                           unsigned level, const struct page_header **page, size_t *node_count) {
    size_t size = tree->meta.free.page_size;
    if (number < 2 || number > tree->meta.last_page || level >= root->depth ||
        root->depth > MAX_DEPTH) {
        return bad_page(number);
    }
    TRY(buffer_reserve(&tree->pages, MAX_DEPTH * size));
    struct page_header *header = (void *)((char *)tree->pages.data + level * size);
    if (tree->held[level].number != number ||
        tree->held[level].transaction != tree->meta.transaction) {
        tree->held[level].number = 0;
        TRY(lc_read_at(tree->fd, header, size, number * size));
        tree->held[level].number = number;
        tree->held[level].transaction = tree->meta.transaction;
    }
    if (header->number != number || header->lower <= PAGE_HEADER_BYTES || header->lower % 2 != 0 ||
        header->flags != (level + 1 == root->depth ? PAGE_LEAF : PAGE_BRANCH) ||
        header->lower > header->upper || header->upper > size) {
        return bad_page(number);
    }
    *page = header;
    *node_count = (size_t)(header->lower - PAGE_HEADER_BYTES) / 2;
    return LOGCTL_OK;
}

logctl_status lc_lmdb_node(const struct lmdb_reader *tree, const struct page_header *page,
                           size_t index, struct node *node) {
    size_t page_size = tree->meta.free.page_size;
    size_t at = ((const uint16_t *)(page + 1))[index];
    if (at < page->upper || at % 2 != 0 || at + NODE_HEADER_BYTES > page_size) {
        return bad_page(page->number);
    }
    const uint8_t *bytes = (const uint8_t *)page + at;
    uint16_t fields[4]; /* low, high, flags, key size */
    memcpy(fields, bytes, sizeof fields);
    uint64_t number = fields[0] | (uint64_t)fields[1] << 16;
    size_t value_at = NODE_HEADER_BYTES + fields[3];
    *node = (struct node){.key = bytes + NODE_HEADER_BYTES, .key_size = fields[3]};
    if (page->flags == PAGE_BRANCH) {
        node->bytes = value_at;
        node->child = number | (uint64_t)fields[2] << 32;
    } else {
        node->bytes = value_at + (fields[2] == NODE_LARGE ? sizeof node->child : number);
        node->value = (struct place){0, page->number * page_size + at + value_at, number};
    }
    if (at + node->bytes > page_size || (page->flags == PAGE_LEAF && fields[2] > NODE_LARGE)) {
        return bad_page(page->number);
    }
    if (page->flags == PAGE_LEAF && fields[2] == NODE_LARGE) {
        memcpy(&node->child, bytes + value_at, sizeof node->child);
        node->value.offset = node->child * page_size + PAGE_HEADER_BYTES;
        if (node->child < 2 || node->child > tree->meta.last_page) {
            return bad_page(page->number);
        }
    }
    return LOGCTL_OK;
}

/* How many of the page's keys are less than `key`, or at most `key` if `inclusive`. A branch's
 * first node has no key, and counts as less than any. */
static logctl_status rank(const struct lmdb_reader *tree, const struct page_header *page,
                          size_t count, const uint8_t *key, bool inclusive, size_t *result) {
    size_t low = page->flags == PAGE_BRANCH;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        struct node node;
        TRY(lc_lmdb_node(tree, page, middle, &node));
        if (node.key_size != KEY_BYTES) {
            return bad_page(page->number);
        }
        if (memcmp(node.key, key, KEY_BYTES) < (int)inclusive) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    *result = low;
    return LOGCTL_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep
static logctl_status search(struct lmdb_reader *tree, uint64_t number, unsigned level,
                            const uint8_t *key, int direction, struct node *node) {
    const struct page_header *page;
    size_t count;
    size_t at = 0;
    TRY(lc_lmdb_page(tree, &tree->meta.main, number, level, &page, &count));
    bool floor = page->flags == PAGE_BRANCH || direction < 0;
    TRY(rank(tree, page, count, key, floor, &at));
    at -= floor;
    /* The answer is under the child that would hold the key, or else under its neighbour. */
    for (int tries = 0; tries < 2 && at < count; tries++, at += (size_t)direction) {
        TRY(lc_lmdb_node(tree, page, at, node));
        if (page->flags == PAGE_LEAF) {
            return node->key_size == KEY_BYTES ? LOGCTL_OK : bad_page(number);
        }
        logctl_status status = search(tree, node->child, level + 1, key, direction, node);
        if (status != LOGCTL_END) {
            return status;
        }
    }
    return LOGCTL_END;
}

logctl_status lc_lmdb_find(struct lmdb_reader *tree, uint8_t kind, uint64_t tick, int direction,
                           struct place *place) {
    if (tree->meta.main.page == UINT64_MAX) {
        return LOGCTL_END;
    }
    uint8_t key[KEY_BYTES];
    struct node node;
    key_make(key, kind, tick);
    logctl_status status = search(tree, tree->meta.main.page, 0, key, direction, &node);
    if (status != LOGCTL_OK || node.key[0] != kind) {
        return status < 0 ? status : LOGCTL_END;
    }
    *place = node.value;
    place->tick = key_tick(node.key);
    if (direction < 0 ? place->tick > tick : place->tick < tick) {
        return FAIL(LOGCTL_E_DAMAGED, "the index is out of order");
    }
    return LOGCTL_OK;
}
