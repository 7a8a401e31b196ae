/* What a segment holds for one table or key: a few lists of numbers, each stored as byte planes so
 * that like bytes compress together. The control list says what each step takes from the others. A
 * step is a tick, or one phase of a tick. docs/format.md specifies all this. */
#ifndef CODEC_SECTION_H
#define CODEC_SECTION_H

#include "column.h"
#include "kernels.h"
#include "record.h"

enum list_id {
    LIST_CONTROL,   /* u32 */
    LIST_SLOTS,     /* u32: gaps between slots */
    LIST_LENGTHS,   /* u32: of new strings */
    LIST_TEXT,      /* bytes: new strings */
    LIST_NONZERO,   /* bytes: a bit per updated cell, set where its residual is not zero */
    LIST_FRESH,     /* values: zigzagged steps between new rids, or between arriving cells */
    LIST_RESIDUALS, /* values: zigzagged */
    LIST_FIXES,     /* values: what to add where a decimal did not round-trip */
    FORMAT_1_LISTS,
    LIST_MEMBERS = FORMAT_1_LISTS, /* bytes: a bit per selected slot, set where the key changes */
    LIST_JUMPS,                    /* u32: gaps between fixes; or a table's new order */
    LIST_COUNT
};

static inline size_t list_width(enum list_id list, size_t value_width) {
    if (list >= LIST_FRESH && list <= LIST_FIXES) {
        return value_width;
    }
    return list == LIST_TEXT || list == LIST_NONZERO || list == LIST_MEMBERS ? 1 : 4;
}

/* In place of a part's count of planes: it has a grade and some bits for each number. */
enum { PART_IS_GRADED = 64 };

/* What is stored before its plane of pairs of grades. Its words follow that. */
struct graded_head {
    struct grades grades;
    uint8_t used[STRANDS];
};

/* Zeros complete its last row. */
static inline size_t graded_count(size_t count) {
    return (count + GRADED_ROW - 1) / GRADED_ROW * GRADED_ROW;
}

/* Section 0 holds the ticks in LIST_FRESH and their world hashes in LIST_TEXT. Its LIST_CONTROL
 * has a number for each step, which is 0 once the list has ended. Three more lists have a number
 * for each note: a hash that a table or key has from some step on. */
enum { SECTION_TICKS = 0 };
/* Another has three for some keys: the key, and the extremes of the values that the record gives
 * it. */
enum { EXTREMES = LIST_RESIDUALS };
enum { NOTE_STEPS = LIST_SLOTS, NOTE_SECTIONS = LIST_LENGTHS, NOTE_HASHES = LIST_JUMPS };
/* A note has 16 bits. One whose section has this bit gives 16 more, and comes only between ticks.
 */
enum { NOTE_BITS = 16, NOTE_MASK = 0xffff, NOTE_HIGH = 1 << 18 };

static inline uint32_t noted_hash(const struct slots *hashes, size_t section) {
    return section < slots_count(hashes) ? slots_data(hashes)[section] : 0;
}

static inline logctl_status note_hash(struct slots *hashes, size_t section, uint32_t hash) {
    if (section >= slots_count(hashes)) {
        TRY(buffer_resize(&hashes->buffer, (section + 1) * sizeof hash));
    }
    slots_data(hashes)[section] = hash;
    return LOGCTL_OK;
}

enum {
    STEP_GOES_ON = 1,     /* the next step is of the same tick */
    STEP_PHASE_SHIFT = 1, /* the other bits: its phase + 1, or 0 for none */
};

static inline uint32_t table_section(logctl_table table) {
    return 1 + 2 * table;
}

static inline uint32_t key_section(logctl_key key) {
    return 2 + 2 * key;
}

/* An entry that has values for all of a large column may put each tile's in a section of its own,
 * which can be made, read or skipped by itself. */
enum { TILE_SHIFT = 18 };

static inline uint32_t tile_section(logctl_key key, size_t tile) {
    return key_section(key) | (uint32_t)(tile + 1) << TILE_SHIFT;
}

static inline bool section_is_tile(uint32_t section) {
    return section >> TILE_SHIFT != 0;
}

static inline uint32_t section_tile(uint32_t section) {
    return (section >> TILE_SHIFT) - 1;
}

static inline bool section_is_table(uint32_t section) {
    return section % 2 == 1 && !section_is_tile(section);
}

/* The table or key that a section other than 0 is for. */
static inline uint32_t section_owner(uint32_t section) {
    return (section % (1 << TILE_SHIFT) - 1) / 2;
}

/* The mode of a table's entry: whether to compact it first, and into what order. */
enum compaction { COMPACT_NOT, COMPACT_BY_RID, COMPACT_BY_SLOT, COMPACT_AS_LISTED };

enum {
    TABLE_COMPACTION = 3,
    TABLE_RUN = 1 << 2,      /* the new rids are consecutive, and only the first is given */
    TABLE_ALL_LIVE = 1 << 3, /* every slot becomes live before the listed ones flip */
    TABLE_MODES = 1 << 4,
};

/* Which cells a key's entry updates. */
enum update { UPDATE_NONE, UPDATE_SELECTED, UPDATE_ALL, UPDATE_LISTED };

/* The mode of a key's entry. */
enum {
    MODE_TOGGLES_FLIPS = 1 << 0, /* cells toggle in exactly the rows that flipped */
    MODE_TOGGLES_LISTED = 1 << 1,
    MODE_UPDATE_SHIFT = 2, /* 2 bits: enum update */
    MODE_STRINGS = 1 << 4, /* new strings follow */
    MODE_SWEEP = 1 << 5,
    MODE_LINEAR = 1 << 6,
    MODE_WEIGHTS = 1 << 7, /* the linear predictor's source and weights follow */
    MODE_ORDER_SHIFT = 8,  /* 3 bits: order - 1 */
    MODE_SCALE_SHIFT = 11, /* 5 bits */
    MODE_STAGE_SHIFT = 16, /* 3 bits: within a step, entries apply by stage */
    STAGE_COUNT = 8,
    MODE_FILL = 1 << 19,  /* the column has no cell, and one arrives in each live slot */
    MODE_TILED = 1 << 20, /* the values of that, or of an update of all, are in tiles' sections */
    KEY_MODES = 1 << 21,
};

/* The replay work of opening a segment, and of a tick or step with no changes, in cells. */
enum { SEGMENT_WORK = 20000, TICK_WORK = 32, STEP_WORK = 8 };

#endif
