/* Reads LMDB's B-tree with pread, checking every page that it touches.
 *
 * LMDB's own reader trusts the file, so one flipped bit can crash it, and it needs a writable lock
 * file whose stale entries bloat the log. This one takes no lock. LMDB never overwrites a page that
 * the two meta pages can reach, so a walk is sound if its meta page is unchanged afterwards; if the
 * writer has moved on, the walk is repeated. */
#ifndef STORE_LMDB_READ_H
#define STORE_LMDB_READ_H

#include "buffer.h"
#include "held.h"
#include "os.h"

#define LMDB_MAGIC 0xBEEFC0DEU

enum { KEY_BYTES = 9, MIN_PAGE = 4096, PAGE_HEADER_BYTES = 16, MAX_DEPTH = 16 };
enum { PAGE_BRANCH = 1, PAGE_LEAF = 2, PAGE_OVERFLOW = 4, PAGE_META = 8 };

/* These three are LMDB's data format 1 on a 64-bit machine. */
struct page_header {
    uint64_t number;
    uint16_t unused, flags;
    uint16_t lower, upper; /* the free gap; in an overflow page, the two halves of a page count */
};

struct tree_root {
    uint32_t page_size; /* in the first of the two */
    uint16_t flags, depth;
    uint64_t branch_pages, leaf_pages, overflow_pages, entries, page;
};

struct meta_page {
    struct page_header header;
    uint32_t magic, version;
    uint64_t address, map_size;
    struct tree_root free, main;
    uint64_t last_page, transaction;
};

struct lmdb_reader {
    int fd;
    bool is_shared;   /* see lc_os_is_shared */
    unsigned version; /* the format of the head that was last read */
    struct meta_page meta;
    struct buffer pages; /* one for each level */
    struct {
        uint64_t number, transaction;
    } held[MAX_DEPTH];             /* which they are: a page does not change within a snapshot */
    struct held_records in_memory; /* lc_logfile_fetch looks here first */
};

/* A value's place in the file. A record's key is its kind, then a big-endian tick. */
struct place {
    uint64_t tick;
    uint64_t offset;
    size_t size;
};

struct node {
    const uint8_t *key;
    size_t key_size;
    size_t bytes;   /* that it takes in its page */
    uint64_t child; /* a branch's child, or a large value's first page; else 0 */
    struct place value;
};

static inline void key_make(uint8_t key[KEY_BYTES], uint8_t kind, uint64_t tick) {
    key[0] = kind;
    tick = bytes_reversed(tick);
    memcpy(key + 1, &tick, sizeof tick);
}

static inline uint64_t key_tick(const uint8_t key[KEY_BYTES]) {
    uint64_t tick;
    memcpy(&tick, key + 1, sizeof tick);
    return bytes_reversed(tick);
}

/* Reads exactly `size` bytes; a file that ends early is damaged. */
logctl_status lc_read_at(int fd, void *data, size_t size, uint64_t offset);

logctl_status lc_file_size(int fd, uint64_t *size);

/* Reads both meta pages, the newest first. LOGCTL_E_FORMAT if the file is not LMDB's at all. */
logctl_status lc_lmdb_metas(int fd, struct meta_page metas[2]);

/* On a shared disk, this machine may have kept pages that the writer has used again since. So this
 * is called between reading a meta page and the pages that it leads to, and before looking for a
 * newer one. */
static inline void lc_lmdb_catch_up(const struct lmdb_reader *tree) {
    if (tree->is_shared) {
        lc_os_forget_cached(tree->fd);
    }
}

/* Moves to the newest transaction. */
logctl_status lc_lmdb_snapshot(struct lmdb_reader *tree);

/* Whether all that was read since the snapshot can be trusted to belong to it. */
bool lc_lmdb_is_current(const struct lmdb_reader *tree);

/* Finds the record of that kind with the nearest tick at or after `tick`, or at or before it if
 * `direction` is negative. LOGCTL_END if there is none. */
logctl_status lc_lmdb_find(struct lmdb_reader *tree, uint8_t kind, uint64_t tick, int direction,
                           struct place *place);

/* Reads a branch or leaf page into its level's buffer, and one node of it. */
logctl_status lc_lmdb_page(struct lmdb_reader *tree, const struct tree_root *root, uint64_t number,
                           unsigned level, const struct page_header **page, size_t *node_count);
logctl_status lc_lmdb_node(const struct lmdb_reader *tree, const struct page_header *page,
                           size_t index, struct node *node);

/* Checks every page that the snapshot reaches, as LMDB needs before it may be trusted to write. */
logctl_status lc_lmdb_check(struct lmdb_reader *tree);

/* The same, but instead of matching keys to records, appends where each begins as a uint64_t. */
logctl_status lc_lmdb_list(struct lmdb_reader *tree, struct buffer *offsets);

#endif
