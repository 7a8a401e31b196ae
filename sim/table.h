/* A table as a struct of arrays, with rows in slots 0 to count - 1. It never grows.
 *
 * An entity's rid is generation << 32 | id, and stays with it when it moves. Ids are recycled, each
 * time with the next generation, so the log never takes a newborn for the row that died. In the
 * other tables a row's rid is its slot.
 */
#ifndef ECOSIM_TABLE_H
#define ECOSIM_TABLE_H

#include <logctl.h>

enum { TABLE_MAX_COLUMNS = 12, SLOT_COLUMN = 0 };
#define NO_SLOT SIZE_MAX
#define ALL_COLUMNS UINT32_MAX

typedef enum table_kind { PLAIN, ENTITIES, EVENTS } table_kind;

/* The entities that are in some state. No result may depend on their order, which is not logged. */
typedef struct subset {
    size_t count;
    uint32_t *ids;
    uint32_t *place; /* by id: its index in `ids` + 1, or 0 */
} subset;

/* A DENSE column is logged whole whenever its system has run; a SPARSE one where it is touched. */
typedef enum density { SPARSE, DENSE } density;

typedef struct eco_column {
    const char *name;
    logctl_type type;
    size_t size;
    unsigned system; /* the one that writes it */
    density density;
    void *values; /* for a tag, a subset */
} column;

typedef struct touch {
    uint64_t rid;
    uint32_t columns; /* a bit each */
} touch;

typedef struct eco_table {
    const char *name;
    table_kind kind;
    size_t count;
    size_t capacity;
    column columns[TABLE_MAX_COLUMNS];
    size_t column_count;

    /* This tick's sparse changes. */
    touch *touches;
    size_t touch_count;
    uint32_t rewritten; /* columns touched in every row */

    /* Entities only. */
    uint64_t *rids;
    uint32_t *slot_of;           /* by id */
    struct eco_table *free_list; /* a stack of rids, each already of its next generation */
    uint32_t *next_id;           /* the first never used */
} table;

void table_init(table *t, const char *name, table_kind kind, size_t capacity);
void table_free(table *t);

/* Returns the column's array, which never moves. An entity table's first is its u32 slot. */
void *table_add_column(table *t, const char *name, logctl_type type, unsigned system, density how);

/* The bit, for table_touch, of the column with this array. */
uint32_t table_bit(const table *t, const void *values);
void table_touch(table *t, uint64_t rid, uint32_t columns);

/* A row's slot, or NO_SLOT. */
size_t table_find(const table *t, uint64_t rid);

/* The rest is for entities. Insert takes a reserved rid, and the caller sets the new slot's cells.
 * There must be room. Remove moves the last row into the gap. */
uint64_t table_reserve(table *t);
size_t table_insert(table *t, uint64_t rid);
void table_remove(table *t, uint64_t rid);

/* Moves the row in slot order[i] to slot i. `scratch` holds 8 bytes a row. */
void table_permute(table *t, const uint32_t *order, void *scratch);

/* Adds or removes an id, and tells whether that changed anything. */
bool subset_put(subset *s, uint32_t id, bool present);

#endif
