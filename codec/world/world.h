/* The world: every table's rows and every key's cells at one tick. The flusher and the reader each
 * keep one, and change it through these same functions. */
#ifndef CODEC_WORLD_H
#define CODEC_WORLD_H

#include "column.h"
#include "table.h"
#include "workers.h"

struct world {
    struct buffer tables, columns;
    uint32_t table_count, key_count, cosmetic_count;
    bool hashed;           /* it keeps the world hash up to date */
    uint64_t hash;         /* the sum of the columns' hashes */
    bool is_from_format_1; /* the latest record applied to it was of that format */

    /* The tables and keys that have changed since lc_world_forget_changes. A reader keeps these. */
    struct slots changed_tables, changed_keys;
    uint64_t upheavals; /* counts the changes that those lists leave out, such as being emptied */
};

static inline struct table *world_table(const struct world *world, logctl_table table) {
    assert(table < world->table_count);
    return (struct table *)world->tables.data + table;
}

static inline struct column *world_column(const struct world *world, logctl_key key) {
    assert(key < world->key_count);
    return (struct column *)world->columns.data + key;
}

/* world.c */

/* Adds the tables and keys that the codebook has gained. */
logctl_status lc_world_declare(struct world *world, const logctl_codebook *codebook);

/* Removes every row, and keeps the declarations. */
void lc_world_empty(struct world *world);
void lc_world_free(struct world *world);

/* Makes every key forget its cells' past, which a keyframe does not hold. */
void lc_world_restart(struct world *world);

/* Lists a table or a key as changed. */
logctl_status lc_world_note_table(struct world *world, logctl_table table);
logctl_status lc_world_note_key(struct world *world, logctl_key key);
void lc_world_forget_changes(struct world *world);

/* world_copy.c */

/* Copies the rows and cells into a world with the same declarations, and reuses its memory. The
 * copy is only for reading. */
logctl_status lc_world_copy_values(struct world *to, struct world *from);

/* About how much memory such a copy takes. */
size_t lc_world_value_bytes(const struct world *world);

/* compaction.c */

/* Drops a table's holes, and moves the row in slot order[i] to slot i. `order` must list each live
 * slot once; anything else is damage. Fills `new_slots` with each old slot's new one, or NOT_FOUND.
 */
logctl_status lc_table_compact(struct world *world, struct table *table, const struct slots *order,
                               struct slots *new_slots, struct workers *workers);

/* Drops the strings that no cell uses, and numbers the rest by their first slot. */
logctl_status lc_column_sweep(struct column *column);

/* world_hash.c */

/* Computes the hash from the cells, and keeps it up to date from here on. */
void lc_world_start_hashing(struct world *world);

/* The sum of the terms of a column's present cells: of one block, or of the listed slots. It is 0
 * in a world that is not hashed. */
uint64_t lc_block_hash(const struct world *world, const struct column *column, size_t block);
uint64_t lc_column_hash(const struct world *world, const struct column *column,
                        const struct slots *slots);

/* The same for the marked ones of up to CHUNK stored values, in rows with these hashes. */
uint64_t lc_values_hash(const struct column *column, const void *values, const uint64_t *row_hashes,
                        const uint64_t *bits, size_t count);

#endif
